package tools

import (
	"context"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"

	"github.com/turnway/turnway/internal/base/egress"
)

// A route reaches servers either through the guard or, for the operator's own
// URLs, directly.
type route struct {
	pooled *http.Transport
	// once gives each request a connection of its own, over HTTP/1.1. net/http
	// resends only on a reused connection or a refused HTTP/2 stream.
	once *http.Transport
}

func newRoute(pooled *http.Transport) route {
	pooled.MaxIdleConnsPerHost = 16
	pooled.MaxResponseHeaderBytes = maxOutputBytes
	once := &http.Transport{
		Proxy: pooled.Proxy, DialContext: pooled.DialContext, TLSHandshakeTimeout: pooled.TLSHandshakeTimeout,
		MaxResponseHeaderBytes: maxOutputBytes, DisableKeepAlives: true, Protocols: new(http.Protocols),
	}
	once.Protocols.SetHTTP1(true)
	return route{pooled, once}
}

func newRoutes(guard *egress.Guard) (direct, guarded route) {
	open := guard.Transport()
	open.DialContext = (&net.Dialer{Timeout: defaultTimeout}).DialContext
	open.Proxy = http.ProxyFromEnvironment
	return newRoute(open), newRoute(guard.Transport())
}

func (r *Runner) route(trusted bool) route {
	if trusted {
		return r.direct
	}
	return r.guarded
}

// markSent sets sent as soon as a request made with the context has a
// connection, which is before its first byte leaves.
func markSent(ctx context.Context, sent *atomic.Bool) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { sent.Store(true) }})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// inconclusive reports whether a write answered with this status may still
// have been done: a proxy gave up waiting, or the server pointed to another page.
func inconclusive(status int) bool {
	return status == http.StatusBadGateway || status == http.StatusGatewayTimeout ||
		status == http.StatusFound || status == http.StatusSeeOther
}
