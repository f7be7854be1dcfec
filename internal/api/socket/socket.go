// Package socket serves connections that stay open on fasthttp: WebSockets,
// server-sent events, and requests that wait for a turn. It knows no access rule.
//
// A connection has one reading goroutine, and borrows a writing one while there is
// something to write. Nothing is queued for it: the writer asks the Handler for
// what is due, so a slow reader holds up no one. It holds only what is being written
// to it, and a Hold bounds that.
//
// A frame reaches a client in four steps:
//
//  1. Whoever has news calls Peer.Wake, which puts the connection in a writeQueue.
//  2. The queue's goroutine calls Handler.Pull.
//  3. The Handler calls Peer.Send for each frame that is due.
//  4. When Pull returns, a bufferedConn writes those frames in one system call.
package socket

import "context"

// A Peer is a client as its Handler sees it.
type Peer interface {
	// Send writes a frame, and does not keep it. Only Receive and Pull may call it.
	Send(frame []byte)
	// SendShared is Send for a frame that others get too, so the Backlog does not count it.
	SendShared(frame []byte)
	// Backlog counts what waits to be written. Receive and Pull may reserve room in it
	// before they make large frames. It is released once their frames are written.
	Backlog() Hold
	// Finish closes the connection once Receive or Pull returns: normally, or after
	// telling the client of err. Nothing more is sent.
	Finish(err error)
	// Wake schedules a call of Pull. It never blocks, and any goroutine may call it.
	Wake()
}

// A Handler speaks one protocol to one Peer. Its methods never run at the same time.
type Handler interface {
	// Receive takes a message of valid UTF-8, and may keep it. A call of Pull follows.
	Receive(ctx context.Context, message []byte)
	// Pull sends what is due.
	Pull(ctx context.Context)
	// Close is called once, when the connection has ended.
	Close()
}

// A Client is what the caller of Upgrade, Stream or Answer supplies for one connection.
type Client struct {
	Open func(Peer) Handler
	// Backlog returns the Hold for what waits to be written. It may call disconnect at any time.
	Backlog func(disconnect func()) Hold
	// Incoming returns the Hold for a large message while it arrives. Stream does not use it.
	Incoming func() Hold
}

// A Limiter bounds the number of open connections. It must be safe for concurrent use.
type Limiter interface {
	// Acquire counts a new connection, or returns the refusal that its client is told.
	Acquire() error
	// Release is called once for each Acquire that succeeded.
	Release()
}
