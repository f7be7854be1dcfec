// Package frontend holds what the protocols of standard front ends share: each takes one
// HTTP request, and answers it with a turn whose output can only be appended to.
//
// A request is served on a connection of package socket, so it has the limits, the
// rechecks and the shutdown of an /interact socket.
package frontend

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"sync/atomic"
	"unicode/utf8"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/api"
	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
)

// A Service answers the requests of all these protocols. Fill in every field.
type Service struct {
	Turns  *follow.Service
	Logger *slog.Logger
}

// A Request is how a protocol answers one HTTP request.
type Request struct {
	Credentials access.Credentials
	// Response is where Start, the Encoder that it opens, and Fail write.
	Response *socket.Response
	// Start reads the body, opens a Follower on the Conn, and gives it its command.
	Start func(ctx context.Context, conn *Conn, body []byte) error
	// Fail writes the error that ends the request, at whatever point it comes.
	Fail func(*fault.Error)
}

// Answer serves a request once the calling handler has returned, which must write nothing.
func (s *Service) Answer(w http.ResponseWriter, r *http.Request, request Request) {
	body, _ := io.ReadAll(r.Body) // the gateway has it in memory
	request.Credentials.Address = api.ClientAddress(r)
	request.Credentials.TraceParent = r.Header.Get("Traceparent")
	sender := senderOf(r)

	exchange := socket.Exchange{Body: body, Response: request.Response, Fail: request.Fail}
	w.(api.Answerer).Answer(exchange, func(peer socket.Peer, claim *limit.SocketClaim) api.Handler {
		request.Credentials.SocketClaim = claim
		return &Conn{turns: s.Turns, peer: peer, request: request, sender: sender}
	})
}

// A Conn is the connection of one Request. It implements api.Handler.
type Conn struct {
	turns   *follow.Service
	peer    socket.Peer
	request Request
	sender  sendingTurn
	// follower is nil until Open. It is atomic because Recheck runs at any time.
	follower atomic.Pointer[follow.Follower]
}

// Open admits the caller to a session. The Conn pulls from the Follower and closes it, in
// place of any that it opened before.
func (c *Conn) Open(
	ctx context.Context, agentID, sessionID string, encoder follow.Encoder, delivery follow.Delivery,
) (*follow.Follower, error) {
	request := follow.Request{Credentials: c.request.Credentials, AgentID: agentID, SessionID: sessionID}
	client := follow.Client{Encoder: encoder, Delivery: delivery, Wake: c.peer.Wake, Backlog: c.peer.Backlog()}
	follower, err := c.turns.Open(ctx, request, client)
	if err != nil {
		return nil, err
	}
	earlier := c.follower.Swap(follower)
	if earlier != nil {
		earlier.Close()
	}
	return follower, c.refuseLoop(ctx, follower.Session().Head.Key)
}

// Receive starts the request.
func (c *Conn) Receive(ctx context.Context, body []byte) {
	if !utf8.Valid(body) {
		c.peer.Finish(fault.New(fault.InvalidRequest, "the request is not valid UTF-8; encode it so"))
		return
	}
	if err := c.request.Start(ctx, c, body); err != nil {
		c.peer.Finish(err)
	}
}

// Pull sends what is due.
func (c *Conn) Pull(ctx context.Context) {
	follower := c.follower.Load()
	if follower == nil {
		return
	}
	done, err := follower.Pull(ctx)
	if done || err != nil {
		c.peer.Finish(err)
	}
}

// Recheck ends the request if its caller has lost their rights.
func (c *Conn) Recheck(ctx context.Context, guard *access.Guard) {
	follower := c.follower.Load()
	if follower != nil {
		follower.Recheck(ctx, guard)
	}
}

// Close stops following. The turn goes on.
func (c *Conn) Close() {
	c.request.Credentials.SocketClaim.Release()
	follower := c.follower.Load()
	if follower != nil {
		follower.Close()
	}
}
