// Package api holds what the server's protocols share. Each protocol is a package
// below it, which translates a client's requests and delegates them.
package api

import (
	"context"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/api/socket"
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
