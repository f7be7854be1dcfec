package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/fault"
	"github.com/turnway/turnway/internal/interact"
	"github.com/turnway/turnway/internal/jsonx"
	"github.com/turnway/turnway/internal/knowledge"
	"github.com/turnway/turnway/internal/socket"
)

// headerBytes leaves room for the large cookies that browsers send.
const headerBytes = 16 << 10

func (g *Gateway) newServer() *fasthttp.Server {
	return &fasthttp.Server{
		Handler: func(ctx *fasthttp.RequestCtx) {
			defer func() {
				if p := recover(); p != nil {
					g.refuse(ctx, fmt.Errorf("panic: %v\n%s", p, debug.Stack()))
				}
			}()
			g.route(ctx)
		},
		ErrorHandler:                 g.refuseUnread,
		Logger:                       slog.NewLogLogger(g.logger.Handler(), slog.LevelDebug),
		ReadBufferSize:               headerBytes,
		MaxRequestBodySize:           g.bodyBytes(),
		ReadTimeout:                  time.Minute,
		WriteTimeout:                 time.Minute,
		IdleTimeout:                  2 * time.Minute,
		KeepHijackedConns:            true,
		ReduceMemoryUsage:            true,
		DisablePreParseMultipartForm: true,
		NoDefaultServerHeader:        true,
		NoDefaultContentType:         true,
		SecureErrorLogMessage:        true,
		CloseOnShutdown:              true,
	}
}

// bodyBytes fits the largest upload. Each route has a bound of its own below it.
func (g *Gateway) bodyBytes() int {
	return max(g.settings.Limits.RequestBytes, 2*knowledge.MaxDocumentBytes)
}

func (g *Gateway) route(ctx *fasthttp.RequestCtx) {
	switch string(ctx.Path()) {
	case "/interact":
		g.upgrade(ctx, interact.RequestPatience, g.interact.Open)
	case "/watch":
		g.upgrade(ctx, 0, g.watch.Open)
	case "/healthz":
		ctx.SuccessString("text/plain", "ok\n")
	case "/readyz":
		switch {
		case g.engine.Draining():
			g.refuse(ctx, fault.New(fault.Restarting, "the server is shutting down"))
		case g.databaseDown.Load():
			g.refuse(ctx, fault.New(fault.Unavailable, "the database is unavailable"))
		default:
			ctx.SuccessString("text/plain", "ready\n")
		}
	default:
		g.bridge(ctx, g.mux)
	}
}

func (g *Gateway) upgrade(ctx *fasthttp.RequestCtx, patience time.Duration, open func(socket.Peer, access.Credentials) socket.Handler) {
	credentials := access.Credentials{Origin: string(ctx.Request.Header.Peek("Origin"))}
	if header := ctx.Request.Header.Peek("Authorization"); len(header) > 0 {
		var err error
		scheme, secret, _ := strings.Cut(string(header), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			err = fault.New(fault.Unauthorized, "write the header as Authorization: Bearer KEY")
		} else if credentials.User, err = g.guard.User(context.Background(), strings.TrimSpace(secret)); fault.Is(err, fault.Unavailable) {
			// Said on the socket, where a client looks for a reason to retry.
			credentials.Key, err = strings.TrimSpace(secret), nil
		}
		if err != nil {
			g.refuse(ctx, err)
			return
		}
	}
	g.sockets.Upgrade(ctx, patience, func(peer socket.Peer) socket.Handler { return open(peer, credentials) })
}

func (g *Gateway) refuse(ctx *fasthttp.RequestCtx, err error) {
	e := fault.From(err)
	if e.Code == fault.Internal {
		g.logger.Error("a request failed", "error", err)
	}
	ctx.Response.Reset()
	ctx.SetStatusCode(e.Code.HTTPStatus())
	ctx.SetContentType("application/json")
	ctx.SetBody(jsonx.Must(map[string]*fault.Error{"error": e}))
}

// refuseUnread answers a request that fasthttp could not read.
func (g *Gateway) refuseUnread(ctx *fasthttp.RequestCtx, err error) {
	_, overflowed := errors.AsType[*fasthttp.ErrSmallBuffer](err)
	network, _ := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, fasthttp.ErrBodyTooLarge):
		g.refuse(ctx, fault.New(fault.TooLarge, "the request's body is over the limit of %d bytes", g.bodyBytes()))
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
