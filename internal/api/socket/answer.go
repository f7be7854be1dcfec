package socket

import (
	"context"
	"net"

	"github.com/valyala/fasthttp"

	"github.com/turnway/turnway/internal/base/fault"
)

// An Exchange is one HTTP request that is answered on a connection of this package.
type Exchange struct {
	// Body is the Handler's one message.
	Body []byte
	// Response is where the Handler writes, in place of Peer.Send.
	Response *Response
	// Fail writes the error with which the connection finishes. It runs after the Handler has
	// closed, or without one if the connection is refused.
	Fail func(*fault.Error)
}

// Answer takes over the connection of an HTTP request, so that the request is counted,
// limited and closed as a socket is. Its response may be a whole body or server-sent events.
func (s *Server) Answer(ctx *fasthttp.RequestCtx, client Client, exchange Exchange) {
	response := exchange.Response
	response.chunked = ctx.Request.Header.IsHTTP11()
	response.toNodeFetch = isNodeFetch(&ctx.Request.Header)
	response.fail = exchange.Fail

	ctx.HijackSetNoResponse(true)
	ctx.Hijack(func(hijacked net.Conn) {
		response.wire = new(bufferedConn)
		response.wire.takeOver(hijacked)

		c := &conn{server: s, wire: response.wire, transport: response}
		s.serve(c, client, func() {
			receiveBody(c, exchange.Body, client.Incoming())
			exchange.Body = nil
			_, _ = c.wire.Read(make([]byte, 1)) // returns when either side closes
		})
	})
}

// isNodeFetch reports whether a request comes straight from the fetch of Node.js.
func isNodeFetch(header *fasthttp.RequestHeader) bool {
	return string(header.Peek("Accept-Language")) == "*" &&
		len(header.Peek("Sec-Fetch-Mode")) > 0 &&
		string(header.Peek("Connection")) == "keep-alive"
}

func receiveBody(c *conn, body []byte, hold Hold) {
	defer hold.Release()
	if err := hold.Await(context.Background(), len(body)); err != nil {
		c.Finish(err)
	}
	if body == nil {
		body = []byte{} // nil would be no message
	}
	processOnNewStack(c, body)
}
