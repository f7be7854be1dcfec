package gateway

import (
	"context"
	"net/netip"
	"time"

	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/api"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/telemetry"
)

// keyTimeout is how long a socket from a full address has to show a key.
const keyTimeout = 2 * time.Second

// openSockets sets up the server of WebSockets and event streams, with its limits.
func (g *Gateway) openSockets() {
	limits := g.settings.Limits
	slots := limit.NewSocketSlots(limits)
	g.telemetry.Gauge("turnway.sockets.open", "WebSockets and event streams open on this node.",
		func(context.Context) (float64, error) { return float64(slots.Used()), nil })

	g.incoming = limit.NewIncomingBuffers()
	g.unsent = limit.NewUnsentBuffers(limits)
	g.telemetry.Gauge("turnway.sockets.unsent_bytes", "Bytes of large frames and responses that clients have yet to read.",
		func(context.Context) (float64, error) { return float64(g.unsent.Used()), nil })

	g.socketCounts = limit.NewSocketCounts(limits, g.telemetry.Refused)
	g.sockets = socket.NewServer(socket.Options{
		Limiter:      socketLimiter{SocketSlots: slots, telemetry: g.telemetry},
		MessageBytes: limits.RequestBytes,
		CheckMessage: limits.CheckDepth,
		Logger:       g.logger,
	})
}

// socketClient describes one connection. claim is nil if it has shown a key.
func (g *Gateway) socketClient(address netip.Addr, claim *limit.SocketClaim, open func(socket.Peer) socket.Handler) socket.Client {
	identify := func() limit.Client { return limit.Client{Address: address, HasKey: !claim.IsVisitors()} }
	return socket.Client{
		Open:     open,
		Backlog:  func(disconnect func()) socket.Hold { return g.unsent.NewHold(identify, disconnect) },
		Incoming: func() socket.Hold { return g.incoming.NewHold(identify, nil) },
	}
}

// recheckSockets has every open connection check its client's rights again.
func (g *Gateway) recheckSockets(ctx context.Context) {
	guard := g.guard.Cached()
	g.sockets.Each(func(h socket.Handler) {
		// Only a connection that the socket server refused has another kind of handler.
		if handler, ok := h.(api.Handler); ok {
			handler.Recheck(ctx, guard)
		}
	})
}

// A socketLimiter holds the node to limits.sockets, and counts its refusals.
type socketLimiter struct {
	*limit.SocketSlots
	telemetry *telemetry.Telemetry
}

func (l socketLimiter) Acquire() error {
	err := l.SocketSlots.Acquire()
	if err != nil {
		l.telemetry.Refused(err)
	}
	return err
}

// countAgainstAddress counts a socket that has shown no key. If its address is full,
// the socket is closed after keyTimeout, unless it has shown a key or found room by then.
func countAgainstAddress(peer socket.Peer, claim *limit.SocketClaim) {
	if claim.TryAcquire() {
		return
	}
	time.AfterFunc(keyTimeout, func() {
		if err := claim.Acquire(); err != nil {
			peer.Finish(err)
			peer.Wake()
		}
	})
}

// A countedHandler releases its socket's claim when the socket closes.
type countedHandler struct {
	api.Handler
	claim *limit.SocketClaim
}

func (h countedHandler) Close() {
	h.claim.Release()
	h.Handler.Close()
}
