package gateway

import (
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/turnway/turnway/internal/api/interact"
	"github.com/turnway/turnway/internal/base/fault"
)

// headerBytes leaves room for the large cookies that browsers send.
const headerBytes = 16 << 10

func (g *Gateway) newServer() *fasthttp.Server {
	return &fasthttp.Server{
		Handler: func(ctx *fasthttp.RequestCtx) {
			if panicked := fault.CatchPanic(func() { g.route(ctx) }); panicked != nil {
				g.refuse(ctx, panicked)
			}
		},
		ErrorHandler:   g.refuseUnread,
		Logger:         slog.NewLogLogger(g.logger.Handler(), slog.LevelDebug),
		ReadBufferSize: headerBytes,
		// The bridge reads each body itself, within the limits of its route and its address.
		StreamRequestBody:            true,
		ReadTimeout:                  readTimeout,
		WriteTimeout:                 time.Minute,
		IdleTimeout:                  2 * time.Minute,
		MaxIdleWorkerDuration:        time.Second, // frees a burst's goroutines soon after it
		KeepHijackedConns:            true,
		ReduceMemoryUsage:            true,
		DisablePreParseMultipartForm: true,
		NoDefaultServerHeader:        true,
		NoDefaultContentType:         true,
		SecureErrorLogMessage:        true,
		CloseOnShutdown:              true,
	}
}

func (g *Gateway) route(ctx *fasthttp.RequestCtx) {
	switch string(ctx.Path()) {
	case "/interact":
		g.upgrade(ctx, interact.RequestTimeout, g.interact.Open)
	case "/watch":
		g.upgrade(ctx, 0, g.watch.Open)
	case "/healthz":
		ctx.SuccessString("text/plain", "ok\n")
	case "/readyz":
		g.answerReadiness(ctx)
	default:
		g.bridge(ctx, g.mux)
	}
}

func (g *Gateway) answerReadiness(ctx *fasthttp.RequestCtx) {
	trouble := g.log.DB().Trouble()
	switch {
	case g.engine.Draining():
		g.refuse(ctx, fault.New(fault.Restarting, "the server is shutting down"))
	case fault.Is(trouble, fault.Unavailable):
		g.refuse(ctx, trouble)
	case trouble != nil:
		g.refuse(ctx, fault.New(fault.Unavailable, "the database refuses writes; the server's log has the cause"))
	default:
		ctx.SuccessString("text/plain", "ready\n")
	}
}

func (g *Gateway) refuse(ctx *fasthttp.RequestCtx, err error) {
	e := fault.From(err)
	if e.Code == fault.Internal {
		g.logger.Error("a request failed", "error", err)
	}
	ctx.Response.Reset()
	ctx.SetStatusCode(e.HTTPStatus())
	e.SetHeaders(ctx.Response.Header.Set)
	ctx.SetBody(e.Body())
}

// refuseUnread answers a request that fasthttp could not read.
func (g *Gateway) refuseUnread(ctx *fasthttp.RequestCtx, err error) {
	_, overflowed := errors.AsType[*fasthttp.ErrSmallBuffer](err)
	network, _ := errors.AsType[net.Error](err)
	switch {
	case overflowed:
		g.refuse(ctx, fault.New(fault.TooLarge, "the request's headers are over the limit of %d bytes", headerBytes))
		ctx.SetStatusCode(http.StatusRequestHeaderFieldsTooLarge)
	case network != nil && network.Timeout():
		g.refuse(ctx, fault.New(fault.Timeout, "the request took too long to arrive"))
		ctx.SetStatusCode(http.StatusRequestTimeout)
	default:
		g.refuse(ctx, fault.New(fault.InvalidRequest, "the request is not valid HTTP/1.1"))
	}
}
