package testenv

import (
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
)

// A Link forwards TCP connections to a server, and fails as networks do.
type Link struct {
	listener net.Listener
	mu       sync.Mutex
	cut      bool
	muted    bool
	wires    []*wire
}

// A wire is one forwarded connection.
type wire struct {
	client, server net.Conn
	muted          atomic.Bool
}

// StartLink forwards a new loopback port to target.
func StartLink(t testing.TB, target string) *Link {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	l := &Link{listener: listener}
	t.Cleanup(func() {
		_ = listener.Close()
		l.Cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			l.forward(client, target)
		}
	}()
	return l
}

// LinkTo starts a Link to the server of a URL, and returns the URL that goes through it.
func LinkTo(t testing.TB, address string) (*Link, string) {
	t.Helper()
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	l := StartLink(t, u.Host)
	u.Host = l.Addr()
	return l, u.String()
}

// Addr is the host and port that clients dial.
func (l *Link) Addr() string { return l.listener.Addr().String() }

// Cut closes every connection, and each new one until Restore.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, w := range l.wires {
		_ = w.client.Close()
		_ = w.server.Close()
	}
	l.cut = true
	l.wires = nil
}

// Mute drops all that the server sends and closes nothing. It lasts for good on
// the open connections, and on those made until Restore.
func (l *Link) Mute() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.muted = true
	for _, w := range l.wires {
		w.muted.Store(true)
	}
}

// Restore lets new connections work again.
func (l *Link) Restore() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = false
	l.muted = false
}

func (l *Link) forward(client net.Conn, target string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cut {
		_ = client.Close()
		return
	}
	server, err := net.Dial("tcp", target)
	if err != nil {
		_ = client.Close()
		return
	}
	w := &wire{client: client, server: server}
	w.muted.Store(l.muted)
	l.wires = append(l.wires, w)
	go pipe(server, client, new(atomic.Bool))
	go pipe(client, server, &w.muted)
}

func pipe(to, from net.Conn, muted *atomic.Bool) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if err == nil && !muted.Load() {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			return
		}
	}
}
