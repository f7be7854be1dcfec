package models

import (
	"context"
	"crypto/tls"
	"net"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

// A restingConn lets tokens gather in the kernel while nobody has use for them.
// Waking for each token is most of what a streamed turn would cost. It sits under
// TLS, as only there does a short read mean that nothing more has arrived.
type restingConn struct {
	net.Conn
	lull    atomic.Pointer[lull]
	drained bool
}

func (c *restingConn) Read(p []byte) (int, error) {
	if l := c.lull.Load(); l != nil {
		if rest := l.begin(); rest > 0 && c.drained {
			l.sleep(rest)
		}
	}
	n, err := c.Conn.Read(p)
	c.drained = n < len(p)
	return n, err
}

func dialResting(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &restingConn{Conn: conn}, nil
}

// A lull ties a Request's Lull to the connection of one response.
type lull struct {
	begin func() time.Duration
	conn  *restingConn
	timer *time.Timer
	// over also frees the transport, which reads on once the body has ended.
	over chan struct{}
}

// watch returns a context whose request tells l its connection.
func (l *lull) watch(ctx context.Context) context.Context {
	if l.begin == nil {
		return ctx
	}
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		if secured, ok := info.Conn.(*tls.Conn); ok {
			info.Conn = secured.NetConn()
		}
		l.conn, _ = info.Conn.(*restingConn)
	}})
}

func (l *lull) start() {
	if l.conn != nil {
		l.over = make(chan struct{})
		l.conn.lull.Store(l)
	}
}

func (l *lull) sleep(rest time.Duration) {
	if l.timer == nil {
		l.timer = time.NewTimer(rest)
	} else {
		l.timer.Reset(rest)
	}
	select {
	case <-l.timer.C:
	case <-l.over:
	}
}

func (l *lull) end() {
	if l.conn != nil {
		l.conn.lull.CompareAndSwap(l, nil)
		close(l.over)
	}
}
