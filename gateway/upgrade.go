package gateway

import (
	"context"
	"net"
	"net/netip"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/api"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
)

// A protocol returns the handler of one socket of a WebSocket route.
type protocol func(socket.Peer, access.Credentials) api.Handler

// upgrade serves a WebSocket route. Unless firstMessageTimeout is 0, the client must
// send a message within it.
func (g *Gateway) upgrade(ctx *fasthttp.RequestCtx, firstMessageTimeout time.Duration, open protocol) {
	credentials, err := g.credentialsOf(ctx)
	if err != nil {
		g.refuse(ctx, err)
		return
	}
	claim := credentials.SocketClaim
	client := g.socketClient(credentials.Address, claim, func(peer socket.Peer) socket.Handler {
		if claim == nil {
			return open(peer, credentials)
		}
		countAgainstAddress(peer, claim)
		return countedHandler{Handler: open(peer, credentials), claim: claim}
	})
	g.sockets.Upgrade(ctx, firstMessageTimeout, client)
}

// credentialsOf reads a handshake's headers, and checks its key if it has one.
func (g *Gateway) credentialsOf(ctx *fasthttp.RequestCtx) (access.Credentials, error) {
	header := &ctx.Request.Header
	credentials := access.Credentials{
		Origin:      string(header.Peek("Origin")),
		TraceParent: string(header.Peek("Traceparent")),
		Address:     g.clientAddress(ctx),
	}

	if authorization := header.Peek("Authorization"); len(authorization) > 0 {
		secret, ok := access.Bearer(string(authorization))
		if !ok {
			return credentials, fault.New(fault.Unauthorized, "write the header as Authorization: Bearer KEY")
		}
		user, err := g.guard.User(context.Background(), secret)
		if !fault.Is(err, fault.Unavailable) {
			credentials.User = user
			return credentials, err
		}
		// The key is checked again on the socket, where a client looks for a reason to retry.
		credentials.Key = secret
	}

	credentials.SocketClaim = g.socketCounts.Claim(credentials.Address)
	return credentials, nil
}

func (g *Gateway) clientAddress(ctx *fasthttp.RequestCtx) netip.Addr {
	peer := ctx.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()
	forwarded := ctx.Request.Header.PeekAll("X-Forwarded-For")
	looksLikeProxy := len(forwarded) > 0 && (peer.IsLoopback() || peer.IsPrivate())
	if looksLikeProxy && !g.settings.Proxies.Trust(peer) {
		g.proxyWarning.Do(func() {
			g.logger.Warn("X-Forwarded-For is ignored, so all visitors behind this proxy share one address's limits; "+
				"add it to trustedProxies", "proxy", peer)
		})
	}
	return g.settings.Proxies.Client(peer, forwarded)
}
