package socket

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// pingInterval is under the idle timeouts of common proxies.
const pingInterval = 25 * time.Second

// serve runs a connection from start to end. read must block until either side closes it.
func (s *Server) serve(c *conn, client Client, read func()) {
	c.queue = &s.queues[rand.IntN(len(s.queues))]
	c.wire.backlog = client.Backlog(c.cutOff)
	s.admit(c, client.Open)
	s.add(c)
	defer s.remove(c)

	pinger := startPinger(c)
	read()
	pinger.stop()

	_ = c.wire.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeHandler()
}

// admit gives the connection its handler, or stops it if the Limiter refuses.
func (s *Server) admit(c *conn, open func(Peer) Handler) {
	c.mu.Lock()
	defer c.mu.Unlock()
	refusal := s.options.Limiter.Acquire()
	if refusal != nil {
		c.handler = nopHandler{}
		c.stop(refusal)
		return
	}
	c.admitted = true
	c.handler = open(c)
}

// nopHandler is the Handler of a refused connection, which is only told why it must close.
type nopHandler struct{}

func (nopHandler) Receive(context.Context, []byte) {}
func (nopHandler) Pull(context.Context)            {}
func (nopHandler) Close()                          {}

// A pinger pings a connection at intervals, and closes it when a ping fails. It
// uses a timer, so an idle connection needs no second goroutine.
type pinger struct {
	// timer is nil once the pinger has stopped.
	timer atomic.Pointer[time.Timer]
}

func startPinger(c *conn) *pinger {
	p := new(pinger)
	p.timer.Store(time.AfterFunc(pingInterval, func() { p.ping(c) }))
	return p
}

func (p *pinger) ping(c *conn) {
	if err := c.transport.ping(); err != nil {
		c.cutOff()
		return
	}
	timer := p.timer.Load()
	if timer != nil {
		timer.Reset(pingInterval)
	}
}

func (p *pinger) stop() {
	p.timer.Swap(nil).Stop()
}
