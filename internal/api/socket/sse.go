package socket

import (
	"net"

	"github.com/valyala/fasthttp"

	"github.com/turnway/turnway/internal/base/fault"
)

// A Streamer is a ResponseWriter that can answer with server-sent events instead.
// The Handler's frames are then whole events, blank line included.
type Streamer interface {
	Stream(open func(Peer) Handler)
}

const eventStreamHeader = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nCache-Control: no-store\r\n" +
	"X-Accel-Buffering: no\r\nConnection: close\r\n\r\n: connected\n\n"

// Stream answers with server-sent events. It takes the connection over, since
// fasthttp's own streaming is slow to notice that a client has left.
func (s *Server) Stream(ctx *fasthttp.RequestCtx, open func(Peer) Handler) {
	ctx.HijackSetNoResponse(true)
	ctx.Hijack(func(hijacked net.Conn) {
		events := eventStream{&link{Conn: hijacked}}
		events.send([]byte(eventStreamHeader))
		c := &conn{server: s, link: events.link, framing: events}
		c.serve(open, func() {
			c.Wake()
			_, _ = hijacked.Read(make([]byte, 1)) // returns when either side closes
		})
	})
}

type eventStream struct{ link *link }

func (e eventStream) send(frame []byte) { _, _ = e.link.Write(frame) }

func (e eventStream) ping() error {
	_, err := e.link.Write([]byte(": ping\n\n"))
	return err
}

func (e eventStream) close(failure *fault.Error) {
	if failure != nil {
		e.send(append(append([]byte("event: end\ndata: "), ErrorFrame(failure)...), "\n\n"...))
	}
	_ = e.link.Close()
}
