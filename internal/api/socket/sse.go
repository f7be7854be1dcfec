package socket

import (
	"fmt"
	"net"

	"github.com/valyala/fasthttp"

	"github.com/turnway/turnway/internal/base/fault"
)

const eventStreamHeader = "HTTP/1.1 200 OK\r\n" +
	"Content-Type: text/event-stream\r\n" +
	"Cache-Control: no-store\r\n" +
	"X-Accel-Buffering: no\r\n" +
	"Connection: close\r\n" +
	"\r\n" +
	": connected\n\n"

// Stream answers with server-sent events. Each frame of the Handler is a whole
// event, blank line included. Stream takes the connection over, since fasthttp's
// own streaming is slow to notice that a client has left.
func (s *Server) Stream(ctx *fasthttp.RequestCtx, client Client) {
	ctx.HijackSetNoResponse(true)
	ctx.Hijack(func(hijacked net.Conn) {
		wire := new(bufferedConn)
		wire.takeOver(hijacked)
		events := eventStream{wire}
		events.send([]byte(eventStreamHeader))

		c := &conn{server: s, wire: wire, transport: events}
		s.serve(c, client, func() {
			c.Wake()
			_, _ = wire.Read(make([]byte, 1)) // returns when either side closes
		})
	})
}

// eventStream is the transport of server-sent events.
type eventStream struct{ wire *bufferedConn }

func (e eventStream) send(frame []byte) {
	_, _ = e.wire.Write(frame) // uncork reports the error
}

func (e eventStream) ping() error {
	_, err := e.wire.Write([]byte(": ping\n\n"))
	return err
}

func (e eventStream) close(failure *fault.Error) {
	if failure != nil {
		e.send(fmt.Appendf(nil, "event: end\ndata: %s\n\n", encodeError(failure)))
	}
	_ = e.wire.Close()
}
