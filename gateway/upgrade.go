package gateway

import (
	"context"
	"net"
	"net/netip"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
)

// keyPatience is how long a socket from a full address has to show a key.
const keyPatience = 2 * time.Second

// A protocol is what a WebSocket route speaks.
type protocol func(socket.Peer, access.Credentials) socket.Handler

func (g *Gateway) upgrade(ctx *fasthttp.RequestCtx, patience time.Duration, open protocol) {
	credentials, err := g.credentialsOf(ctx)
	if err != nil {
		g.refuse(ctx, err)
		return
	}
	g.sockets.Upgrade(ctx, patience, func(peer socket.Peer) socket.Handler {
		if credentials.Seat == nil {
			return open(peer, credentials)
		}
		g.seat(peer, credentials.Seat)
		return seated{open(peer, credentials), credentials.Seat}
	})
}

func (g *Gateway) credentialsOf(ctx *fasthttp.RequestCtx) (c access.Credentials, err error) {
	header := &ctx.Request.Header
	c = access.Credentials{Origin: string(header.Peek("Origin")), TraceParent: string(header.Peek("Traceparent"))}
	authorization := header.Peek("Authorization")
	c.Address = g.clientAddress(ctx)
	if len(authorization) == 0 {
		c.Seat = g.seats.For(c.Address)
		return c, nil
	}
	secret, ok := access.Bearer(string(authorization))
	if !ok {
		return c, fault.New(fault.Unauthorized, "write the header as Authorization: Bearer KEY")
	}
	c.User, err = g.guard.User(context.Background(), secret)
	if fault.Is(err, fault.Unavailable) {
		// Said on the socket, where a client looks for a reason to retry.
		c.Key = secret
		c.Seat = g.seats.For(c.Address)
		err = nil
	}
	return c, err
}

func (g *Gateway) clientAddress(ctx *fasthttp.RequestCtx) netip.Addr {
	peer := ctx.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()
	forwarded := ctx.Request.Header.PeekAll("X-Forwarded-For")
	if len(forwarded) > 0 && (peer.IsLoopback() || peer.IsPrivate()) && !g.settings.Proxies.Trust(peer) {
		g.proxyWarning.Do(func() {
			g.logger.Warn("X-Forwarded-For is ignored, so all visitors behind this proxy share one address's limits; add it to trustedProxies", "proxy", peer)
		})
	}
	return g.settings.Proxies.Client(peer, forwarded)
}

// seat counts a socket against its address, and closes one that finds no room and shows no key.
func (g *Gateway) seat(peer socket.Peer, seat *limit.Seat) {
	refusal := seat.Sit()
	if refusal == nil {
		return
	}
	g.telemetry.Refused(refusal)
	time.AfterFunc(keyPatience, func() {
		if err := seat.Sit(); err != nil {
			peer.Finish(err)
			peer.Wake()
		}
	})
}

type seated struct {
	socket.Handler
	seat *limit.Seat
}

func (s seated) Close() {
	s.seat.Leave()
	s.Handler.Close()
}
