package socket

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/base/fault"
)

// pingInterval is under the idle cut-offs of common proxies.
const pingInterval = 25 * time.Second

// A framing is the part of a connection that differs by protocol.
type framing interface {
	send(frame []byte)
	// ping keeps the connection from looking idle, and fails if the client is gone.
	ping() error
	// close says goodbye, with the failure if there is one.
	close(failure *fault.Error)
}

// The states of a conn's writer.
const (
	idle int32 = iota
	writing
	wokenAgain
)

type conn struct {
	server  *Server
	lane    *lane
	link    *link
	framing framing
	handler Handler
	writer  atomic.Int32
	// ending, once set, closes the connection at the writer's next turn.
	ending atomic.Pointer[ending]

	// mu is held while the handler runs.
	mu     sync.Mutex
	closed bool
	slot   limit.Slot
}

type ending struct{ err error }

func (c *conn) Send(frame []byte) {
	if c.ending.Load() == nil {
		c.framing.send(frame)
	}
}

func (c *conn) Finish(err error) { c.ending.CompareAndSwap(nil, &ending{err}) }

// stop is Finish for callers outside the handler.
func (c *conn) stop(err error) {
	c.Finish(err)
	c.Wake()
}

func (c *conn) Wake() {
	for {
		switch state := c.writer.Load(); {
		case state == wokenAgain:
			return
		case c.writer.CompareAndSwap(state, state+1):
			if state == idle {
				c.lane.add(c)
			}
			return
		}
	}
}

func (c *conn) write() {
	for {
		c.step(nil)
		if c.writer.Add(-1) == idle {
			return
		}
	}
}

// tryWrite is one round of write, for a lane. It reports false, and write must
// follow, if the handler is in use.
func (c *conn) tryWrite() bool {
	if !c.mu.TryLock() {
		return false
	}
	if goodbye := c.stepLocked(nil); goodbye != nil {
		go goodbye()
	}
	if c.writer.Add(-1) != idle {
		c.lane.add(c)
	}
	return true
}

// step gives the handler a message, if there is one, and writes all that is due.
func (c *conn) step(message []byte) {
	c.mu.Lock()
	if goodbye := c.stepLocked(message); goodbye != nil {
		goodbye()
	}
}

// stepLocked releases mu. If the connection is to close, it returns the step that
// tells the client and waits for it.
func (c *conn) stepLocked(message []byte) (goodbye func()) {
	defer c.mu.Unlock()
	if c.closed {
		return nil
	}
	c.link.cork()
	c.handle(message)
	end := c.ending.Load()
	if err := c.link.uncork(); err != nil {
		c.release()
		return func() { _ = c.link.Close() }
	}
	if end == nil {
		return nil
	}
	c.release()
	return func() { c.framing.close(c.server.explain(end.err)) }
}

// explain returns what a client is told of err, or nil, and logs what that hides.
func (s *Server) explain(err error) *fault.Error {
	if err == nil {
		return nil
	}
	failure := fault.From(err)
	if failure.Code == fault.Internal && failure.Unwrap() != nil {
		s.logger.Error("a connection failed", "error", err)
	}
	return failure
}

func (c *conn) handle(message []byte) {
	defer func() {
		if p := recover(); p != nil {
			c.Finish(fmt.Errorf("panic: %v\n%s", p, debug.Stack()))
		}
	}()
	if message != nil && c.ending.Load() == nil {
		c.handler.Receive(context.Background(), message)
	}
	if c.ending.Load() == nil {
		c.handler.Pull(context.Background())
	}
}

// release needs mu held.
func (c *conn) release() {
	if !c.closed {
		c.closed = true
		c.slot.Release()
		c.handler.Close()
	}
}

// refused is the Handler of a connection that is only told why it must close.
type refused struct{}

func (refused) Receive(context.Context, []byte)        {}
func (refused) Pull(context.Context)                   {}
func (refused) Recheck(context.Context, *access.Guard) {}
func (refused) Close()                                 {}

// serve runs the connection until read returns.
func (c *conn) serve(open func(Peer) Handler, read func()) {
	c.lane = &c.server.lanes[rand.IntN(len(c.server.lanes))]
	c.mu.Lock()
	var refusal error
	c.slot, refusal = c.server.slots.Take()
	if refusal == nil {
		c.handler = open(c)
	} else {
		c.handler = refused{}
		c.server.telemetry.Refused(refusal)
		c.stop(refusal)
	}
	c.mu.Unlock()
	c.server.add(c)
	defer c.server.remove(c)

	var pinger atomic.Pointer[time.Timer]
	pinger.Store(time.AfterFunc(pingInterval, func() {
		if c.framing.ping() != nil {
			_ = c.link.Close()
		} else if timer := pinger.Load(); timer != nil {
			timer.Reset(pingInterval)
		}
	}))
	read()
	pinger.Swap(nil).Stop()
	_ = c.link.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.release()
}
