package socket

import (
	"net"
	"sync"
	"time"
)

const (
	// writeTimeout ends a connection whose client has stopped reading.
	writeTimeout = 30 * time.Second
	// flushBytes is how much gathers before it is written, corked or not.
	flushBytes = 64 << 10
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// A link gathers what is written while it is corked into one system call. It
// holds a buffer only for that long.
type link struct {
	net.Conn // bound once fasthttp hands it over

	mu            sync.Mutex
	corked, ended bool
	gathered      *[]byte
	deadline      time.Time
	err           error
}

func (l *link) Write(p []byte) (int, error) { return len(p), l.send(nil, p, false) }

// send writes a header and its body with nothing between them. After the last, it writes no more.
func (l *link) send(header, body []byte, last bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended {
		return l.err
	}
	l.ended = last
	if l.gathered == nil {
		l.gathered = buffers.Get().(*[]byte)
	}
	*l.gathered = append(*l.gathered, header...)
	if len(body) > flushBytes {
		l.flush()
		l.write(body)
	} else if *l.gathered = append(*l.gathered, body...); !l.corked || last || len(*l.gathered) > flushBytes {
		l.flush()
	}
	return l.err
}

func (l *link) cork() {
	l.mu.Lock()
	l.corked = true
	l.mu.Unlock()
}

func (l *link) uncork() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.corked = false
	l.flush()
	return l.err
}

func (l *link) flush() {
	if l.gathered != nil {
		l.write(*l.gathered)
		*l.gathered = (*l.gathered)[:0]
		buffers.Put(l.gathered)
		l.gathered = nil
	}
}

func (l *link) write(p []byte) {
	if l.err != nil || len(p) == 0 {
		return
	}
	// Moving the deadline costs a timer, so it is moved well ahead and seldom.
	if now := time.Now(); l.deadline.Sub(now) < writeTimeout {
		l.deadline = now.Add(writeTimeout * 3 / 2)
		_ = l.SetWriteDeadline(l.deadline) // fails only if the write will
	}
	_, l.err = l.Conn.Write(p)
}
