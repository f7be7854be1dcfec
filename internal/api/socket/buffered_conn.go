package socket

import (
	"io"
	"net"
	"slices"
	"sync"
	"time"
)

const (
	// writeTimeout ends a connection whose client has stopped reading.
	writeTimeout = 30 * time.Second
	// flushBytes is the most that is buffered, even while the connection is corked.
	flushBytes = 64 << 10
	// largeWriteBytes is how much of a large frame is written at a time, to tell a slow
	// client from one that has stalled.
	largeWriteBytes = 64 << 10
)

var bufferPool = sync.Pool{New: func() any { return new([]byte) }}

// A bufferedConn joins all that is written between cork and uncork into one system
// call. It holds a buffer only for that long, so an idle connection has none.
type bufferedConn struct {
	net.Conn // set by takeOver
	// early holds what the client sent right behind its request. Only Read uses it.
	early []byte
	// backlog is only for the goroutine that runs the handler.
	backlog Hold

	mu     sync.Mutex
	corked bool
	buffer *[]byte
	// sentLast means that the last frame has been sent, and any other is dropped.
	sentLast bool
	deadline time.Time
	// err is that of the first write that failed. Nothing is written after it.
	err error
}

// takeOver uses a connection that fasthttp has handed over. It keeps only the bytes of
// fasthttp's read buffer, which is larger than all else that an idle connection holds.
func (b *bufferedConn) takeOver(hijacked net.Conn) {
	// Past its deadline, a connection yields what is buffered and then fails.
	_ = hijacked.SetReadDeadline(time.Unix(0, 0))
	early, _ := io.ReadAll(hijacked)
	_ = hijacked.SetReadDeadline(time.Time{})

	b.early = append(b.early, early...)
	b.Conn = hijacked.(interface{ UnsafeConn() net.Conn }).UnsafeConn()
}

func (b *bufferedConn) Read(p []byte) (int, error) {
	if len(b.early) == 0 {
		return b.Conn.Read(p)
	}
	n := copy(p, b.early)
	b.early = b.early[n:]
	return n, nil
}

func (b *bufferedConn) Write(p []byte) (int, error) {
	return len(p), b.send(nil, p, false)
}

// send writes a frame's header and body with nothing between them. If last is set,
// nothing is written after this frame.
func (b *bufferedConn) send(header, body []byte, last bool) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.sentLast {
		return b.err
	}
	b.sentLast = last

	if b.buffer == nil {
		b.buffer = bufferPool.Get().(*[]byte)
	}
	*b.buffer = append(*b.buffer, header...)
	if len(body) > flushBytes { // too large to be worth copying
		b.flush()
		for part := range slices.Chunk(body, largeWriteBytes) {
			b.writeThrough(part)
			b.backlog.Progress()
		}
		return b.err
	}

	*b.buffer = append(*b.buffer, body...)
	full := len(*b.buffer) > flushBytes
	if !b.corked || last || full {
		b.flush()
	}
	return b.err
}

// cork holds writes back until uncork.
func (b *bufferedConn) cork() {
	b.mu.Lock()
	b.corked = true
	b.mu.Unlock()
}

// uncork writes what was held back, and returns the error of any write so far.
func (b *bufferedConn) uncork() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.corked = false
	b.flush()
	return b.err
}

// flush writes the buffer and returns it to the pool. The caller holds mu.
func (b *bufferedConn) flush() {
	if b.buffer == nil {
		return
	}
	b.writeThrough(*b.buffer)
	*b.buffer = (*b.buffer)[:0]
	bufferPool.Put(b.buffer)
	b.buffer = nil
}

// writeThrough writes to the network. The caller holds mu.
func (b *bufferedConn) writeThrough(p []byte) {
	if b.err != nil || len(p) == 0 {
		return
	}
	// Moving the deadline costs a timer, so it is moved well ahead and seldom.
	now := time.Now()
	if b.deadline.Sub(now) < writeTimeout {
		b.deadline = now.Add(writeTimeout * 3 / 2)
		_ = b.SetWriteDeadline(b.deadline) // fails only if the write will
	}
	_, b.err = b.Conn.Write(p)
}
