package socket

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/turnway/turnway/internal/base/fault"
)

// A transport is the part of a connection that differs between WebSockets and
// server-sent events.
type transport interface {
	send(frame []byte)
	// ping keeps the connection from looking idle, and fails if the client is gone.
	ping() error
	// close ends the connection, and first tells the client of the failure if there is one.
	close(failure *fault.Error)
}

// The values of conn.writeState. Wake adds one, up to writeAgain, and each
// finished write takes one away.
const (
	idle       int32 = iota
	writeDue         // the connection is in its queue, or is being written to
	writeAgain       // it was woken meanwhile, so one more write must follow
)

// A conn is one open connection. It implements Peer.
type conn struct {
	server    *Server
	queue     *writeQueue
	wire      *bufferedConn
	transport transport
	handler   Handler

	writeState atomic.Int32
	// finish, once set, makes the next call of process close the connection.
	finish atomic.Pointer[finishRequest]

	// mu is held while the handler runs, and guards the fields below.
	mu sync.Mutex
	// admitted means that the server's Limiter counts this connection.
	admitted bool
	closed   bool
}

// A finishRequest holds the argument of Finish, which may be nil.
type finishRequest struct{ err error }

func (c *conn) Send(frame []byte) {
	if !c.finishing() {
		c.wire.backlog.Force(len(frame))
		c.transport.send(frame)
	}
}

func (c *conn) SendShared(frame []byte) {
	if !c.finishing() {
		c.transport.send(frame)
	}
}

func (c *conn) Backlog() Hold { return c.wire.backlog }

// cutOff ends a connection that has stalled, even while a write is blocked.
func (c *conn) cutOff() { Reset(c.wire.Conn) }

func (c *conn) Finish(err error) {
	c.finish.CompareAndSwap(nil, &finishRequest{err})
}

func (c *conn) finishing() bool {
	return c.finish.Load() != nil
}

// stop is Finish for callers outside the handler.
func (c *conn) stop(err error) {
	c.Finish(err)
	c.Wake()
}

func (c *conn) Wake() {
	for {
		state := c.writeState.Load()
		if state == writeAgain {
			return
		}
		if c.writeState.CompareAndSwap(state, state+1) {
			if state == idle {
				c.queue.add(c)
			}
			return
		}
	}
}

// write sends what is due until the connection is idle. It may block, so it needs
// a goroutine of its own.
func (c *conn) write() {
	for {
		c.process(nil)
		if c.writeState.Add(-1) == idle {
			return
		}
	}
}

// tryWrite is one round of write, for a writeQueue. If the handler is in use it
// reports false, and the caller must call write.
func (c *conn) tryWrite() bool {
	if !c.mu.TryLock() {
		return false
	}
	disconnect := c.processAndUnlock(nil)
	if disconnect != nil {
		go disconnect()
	}
	if c.writeState.Add(-1) != idle {
		c.queue.add(c)
	}
	return true
}

// process gives the handler a message, if there is one, and writes all that is due.
func (c *conn) process(message []byte) {
	c.mu.Lock()
	disconnect := c.processAndUnlock(message)
	if disconnect != nil {
		disconnect()
	}
}

// processAndUnlock is process for a caller that holds mu. If the connection must
// close, it returns a function that closes it, which may wait for the client.
func (c *conn) processAndUnlock(message []byte) (disconnect func()) {
	defer c.mu.Unlock()
	if c.closed {
		return nil
	}

	c.wire.cork()
	c.runHandler(message)
	finish := c.finish.Load()
	err := c.wire.uncork()
	c.wire.backlog.Release()
	if err != nil {
		c.closeHandler()
		return c.cutOff
	}

	if finish == nil {
		return nil
	}
	c.closeHandler()
	return func() { c.transport.close(c.server.clientError(finish.err)) }
}

// runHandler calls the handler. A panic there closes only this connection.
func (c *conn) runHandler(message []byte) {
	defer func() {
		p := recover()
		if p != nil {
			c.Finish(fmt.Errorf("panic: %v\n%s", p, debug.Stack()))
		}
	}()
	if message != nil && !c.finishing() {
		c.handler.Receive(context.Background(), message)
	}
	if !c.finishing() {
		c.handler.Pull(context.Background())
	}
}

// closeHandler frees what the connection holds, once. The caller holds mu.
func (c *conn) closeHandler() {
	if c.closed {
		return
	}
	c.closed = true
	if c.admitted {
		c.server.options.Limiter.Release()
	}
	c.handler.Close()
}
