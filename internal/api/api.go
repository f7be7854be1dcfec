// Package api holds what the server's protocols share. Each protocol is a package
// below it, which translates a client's requests and delegates them.
package api

import (
	"context"
	"net/http"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
)

// A Handler serves a connection that stays open. Such a connection may outlive its
// client's rights, so the gateway has every Handler check them again at intervals.
type Handler interface {
	socket.Handler
	// Recheck ends whatever the client has lost the right to. It may run at the same
	// time as the other methods.
	Recheck(ctx context.Context, guard *access.Guard)
}

// A Streamer is an http.ResponseWriter that can answer with server-sent events
// instead. Each frame of the Handler is then a whole event, blank line included.
type Streamer interface {
	Stream(open func(socket.Peer) Handler)
}

// An Answerer is an http.ResponseWriter that can answer on a connection of package socket
// instead. The Handler must release the claim, which counts a visitor against their address.
type Answerer interface {
	Answer(exchange socket.Exchange, open func(socket.Peer, *limit.SocketClaim) Handler)
}

// A Refuser is an http.Handler whose errors have a form of their own. The gateway lets it
// answer a request that is refused before it is served, and whose body is therefore missing.
type Refuser interface {
	Refuse(w http.ResponseWriter, r *http.Request, refusal *fault.Error)
}
