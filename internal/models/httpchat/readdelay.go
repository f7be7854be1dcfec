package httpchat

import (
	"context"
	"crypto/tls"
	"net"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

// A delayedConn lets tokens gather in the kernel while the gateway has no use for them.
// Waking for each token is most of what a streamed turn would cost. It sits under TLS,
// as only there does a short read mean that nothing more has arrived.
type delayedConn struct {
	net.Conn
	// delay is set while a response is being read.
	delay atomic.Pointer[delayedRead]
	// drained means that the last read took all that had arrived.
	drained bool
}

func dialDelayed(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &delayedConn{Conn: conn}, nil
}

func (c *delayedConn) Read(p []byte) (int, error) {
	if delay := c.delay.Load(); delay != nil {
		wait := delay.next()
		if wait > 0 && c.drained {
			delay.sleep(wait)
		}
	}
	n, err := c.Conn.Read(p)
	c.drained = n < len(p)
	return n, err
}

// A delayedRead ties a Request's ReadDelay to the connection of one response.
type delayedRead struct {
	// next is the ReadDelay. If it is nil, reads are not delayed.
	next  func() time.Duration
	conn  *delayedConn
	timer *time.Timer
	// stopped also wakes the transport, which reads on once the body has ended.
	stopped chan struct{}
}

// findConn returns a context whose request tells d its connection.
func (d *delayedRead) findConn(ctx context.Context) context.Context {
	if d.next == nil {
		return ctx
	}
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		conn := info.Conn
		if secured, ok := conn.(*tls.Conn); ok {
			conn = secured.NetConn()
		}
		d.conn, _ = conn.(*delayedConn)
	}})
}

func (d *delayedRead) start() {
	if d.conn != nil {
		d.stopped = make(chan struct{})
		d.conn.delay.Store(d)
	}
}

func (d *delayedRead) sleep(wait time.Duration) {
	if d.timer == nil {
		d.timer = time.NewTimer(wait)
	} else {
		d.timer.Reset(wait)
	}
	select {
	case <-d.timer.C:
	case <-d.stopped:
	}
}

func (d *delayedRead) stop() {
	if d.conn != nil {
		d.conn.delay.CompareAndSwap(d, nil)
		close(d.stopped)
	}
}
