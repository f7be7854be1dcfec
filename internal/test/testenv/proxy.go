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
	target   string
	cut      bool
	muted    bool
	pairs    []*connPair
}

// A connPair is one forwarded connection.
type connPair struct {
	client net.Conn
	server net.Conn
	muted  atomic.Bool
}

// StartLink forwards a new loopback port to target.
func StartLink(t testing.TB, target string) *Link {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}

	l := &Link{listener: listener, target: target}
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
			go l.forward(client)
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
	for _, pair := range l.pairs {
		_ = pair.client.Close()
		_ = pair.server.Close()
	}
	l.cut = true
	l.pairs = nil
}

// Mute drops all that the server sends and closes nothing. The open connections,
// and those made before Restore, stay muted even after Restore.
func (l *Link) Mute() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.muted = true
	for _, pair := range l.pairs {
		pair.muted.Store(true)
	}
}

// Redirect sends new connections to another server and leaves the open ones, as a change in DNS does.
func (l *Link) Redirect(target string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.target = target
}

// Restore lets new connections work again.
func (l *Link) Restore() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = false
	l.muted = false
}

// forward holds no lock while it dials, so that a crowd of clients does not queue behind one.
func (l *Link) forward(client net.Conn) {
	l.mu.Lock()
	target := l.target
	l.mu.Unlock()
	server, err := net.Dial("tcp", target)
	if err != nil {
		_ = client.Close()
		return
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cut {
		_ = client.Close()
		_ = server.Close()
		return
	}
	pair := &connPair{client: client, server: server}
	pair.muted.Store(l.muted)
	l.pairs = append(l.pairs, pair)
	go pipe(server, client, new(atomic.Bool))
	go pipe(client, server, &pair.muted)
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
