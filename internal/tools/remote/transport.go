// Package remote is what the tool types that call a server have in common: the checks of
// a URL and headers, connections that never resend a write, and the removal of secrets
// from what comes back.
package remote

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"

	"github.com/turnway/turnway/internal/base/egress"
	"github.com/turnway/turnway/internal/tools"
)

// Transports reach servers either through the egress guard or, for the operator's own URLs, directly.
type Transports struct {
	direct  Route
	guarded Route
}

// NewTransports takes a guard that may be nil, which permits public addresses only.
func NewTransports(guard *egress.Guard) *Transports {
	direct := guard.Transport()
	direct.DialContext = (&net.Dialer{Timeout: tools.DefaultTimeout}).DialContext
	direct.Proxy = http.ProxyFromEnvironment
	return &Transports{direct: newRoute(direct), guarded: newRoute(guard.Transport())}
}

// For returns the route of a tool that is trusted, or is not.
func (t *Transports) For(trusted bool) Route {
	if trusted {
		return t.direct
	}
	return t.guarded
}

// Close closes the idle connections.
func (t *Transports) Close() {
	t.direct.Pooled.CloseIdleConnections()
	t.guarded.Pooled.CloseIdleConnections()
}

// A Route has one transport for reads and one for writes.
type Route struct {
	Pooled *http.Transport
	// Once gives each request a connection of its own, over HTTP/1.1. net/http
	// resends only on a reused connection or a refused HTTP/2 stream.
	Once *http.Transport
}

func newRoute(pooled *http.Transport) Route {
	pooled.MaxIdleConnsPerHost = 16
	pooled.MaxResponseHeaderBytes = tools.MaxOutputBytes
	once := &http.Transport{
		Proxy:                  pooled.Proxy,
		DialContext:            pooled.DialContext,
		TLSHandshakeTimeout:    pooled.TLSHandshakeTimeout,
		MaxResponseHeaderBytes: tools.MaxOutputBytes,
		DisableKeepAlives:      true,
		Protocols:              new(http.Protocols),
	}
	once.Protocols.SetHTTP1(true)
	return Route{Pooled: pooled, Once: once}
}

// An Attempt records whether a call's request may have reached its server.
type Attempt struct {
	Tool tools.Tool
	sent atomic.Bool
}

// Watch returns a context for the request. The attempt counts as sent as soon as that
// has a connection, which is before its first byte leaves.
func (a *Attempt) Watch(ctx context.Context) context.Context {
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { a.sent.Store(true) }}
	return httptrace.WithClientTrace(ctx, trace)
}

// Unanswered returns the error of a call that got no answer.
func (a *Attempt) Unanswered(ctx context.Context, reason string) error {
	if a.sent.Load() {
		return errors.New(reason)
	}
	return a.Tool.NotSent(ctx, reason)
}

// A RoundTripper is a function that is an http.RoundTripper.
type RoundTripper func(*http.Request) (*http.Response, error)

// RoundTrip calls f.
func (f RoundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// Inconclusive reports whether a write answered with this status may still
// have been done: a proxy gave up waiting, or the server pointed to another page.
func Inconclusive(status int) bool {
	switch status {
	case http.StatusBadGateway, http.StatusGatewayTimeout, http.StatusFound, http.StatusSeeOther:
		return true
	}
	return false
}
