package gateway

import (
	"bytes"
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"sync"

	"github.com/valyala/fasthttp"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/api"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
)

// bridge serves a request with a net/http handler. Unlike fasthttpadaptor it
// copies the request, so that a handler may keep its strings.
func (g *Gateway) bridge(ctx *fasthttp.RequestCtx, handler http.Handler) {
	address := g.clientAddress(ctx)
	// Only a large request or response needs this, so only those pay for the key's lookup.
	identify := sync.OnceValue(func() limit.Client { return limit.Client{Address: address, HasKey: g.hasKey(ctx)} })
	hold := g.incoming.NewHold(identify, nil)
	defer hold.Release()
	body, ok := g.readBody(ctx, hold)
	if !ok {
		return
	}
	if fileBytes(&ctx.Request.Header) == 0 {
		if err := g.settings.Limits.CheckDepth(body); err != nil {
			g.refuseForRoute(ctx, err)
			return
		}
	}
	r, err := newRequest(ctx, address, body)
	if err != nil {
		g.refuse(ctx, err)
		return
	}
	g.respond(ctx, identify, func() {
		w := &bridgedResponse{ctx: ctx, gateway: g, header: http.Header{}}
		handler.ServeHTTP(w, r)
		w.WriteHeader(http.StatusOK)
	})
}

func newRequest(ctx *fasthttp.RequestCtx, address netip.Addr, body []byte) (*http.Request, error) {
	target := string(ctx.RequestURI())
	parsed, err := url.ParseRequestURI(target)
	if err != nil {
		return nil, fault.New(fault.InvalidRequest, "the request's path is not a valid URL path")
	}
	withAddress := api.WithClientAddress(context.Background(), address)
	r, err := http.NewRequestWithContext(withAddress, string(ctx.Method()), "/", bytes.NewReader(body))
	if err != nil {
		return nil, fault.New(fault.InvalidRequest, "the request's method is not valid")
	}
	r.URL = parsed
	r.RequestURI = target
	r.Host = string(ctx.Host())
	r.RemoteAddr = ctx.RemoteAddr().String()
	r.TLS = ctx.TLSConnectionState()
	for name, value := range ctx.Request.Header.All() {
		r.Header.Add(string(name), string(value))
	}
	return r, nil
}

// refuseForRoute is refuse in the form that the request's route gives its errors.
func (g *Gateway) refuseForRoute(ctx *fasthttp.RequestCtx, refusal error) {
	r, err := newRequest(ctx, g.clientAddress(ctx), nil)
	if err != nil {
		g.refuse(ctx, refusal)
		return
	}
	handler, _ := g.mux.Handler(r)
	refuser, hasOwnForm := handler.(api.Refuser)
	if !hasOwnForm {
		g.refuse(ctx, refusal)
		return
	}
	refuser.Refuse(&bridgedResponse{ctx: ctx, gateway: g, header: http.Header{}}, r, fault.From(refusal))
}

func (g *Gateway) hasKey(ctx *fasthttp.RequestCtx) bool {
	secret, ok := access.Bearer(string(ctx.Request.Header.Peek("Authorization")))
	if !ok {
		return false
	}
	_, err := g.guard.User(context.Background(), secret)
	return err == nil
}

type bridgedResponse struct {
	ctx     *fasthttp.RequestCtx
	gateway *Gateway
	header  http.Header
	begun   bool
}

func (w *bridgedResponse) Header() http.Header { return w.header }

func (w *bridgedResponse) WriteHeader(status int) {
	if w.begun {
		return
	}
	w.begun = true
	w.ctx.SetStatusCode(status)
	for name, values := range w.header {
		for _, value := range values {
			w.ctx.Response.Header.Add(name, value)
		}
	}
}

func (w *bridgedResponse) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	return w.ctx.Write(p)
}

func (w *bridgedResponse) Stream(open func(socket.Peer) api.Handler) {
	address := w.gateway.clientAddress(w.ctx)
	client := w.gateway.socketClient(address, nil, func(peer socket.Peer) socket.Handler { return open(peer) })
	w.gateway.sockets.Stream(w.ctx, client)
}

func (w *bridgedResponse) Answer(exchange socket.Exchange, open func(socket.Peer, *limit.SocketClaim) api.Handler) {
	address := w.gateway.clientAddress(w.ctx)
	claim := w.gateway.socketCounts.Claim(address)
	client := w.gateway.socketClient(address, claim, func(peer socket.Peer) socket.Handler { return open(peer, claim) })
	w.gateway.sockets.Answer(w.ctx, client, exchange)
}
