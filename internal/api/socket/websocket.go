package socket

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"math"
	"net"
	"net/http"
	"runtime"
	"time"

	"github.com/coder/websocket"
	"github.com/valyala/fasthttp"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/stack"
)

// frameBuffer is small as every idle socket has two. It holds the largest control frame.
const frameBuffer = 128

var handshakeHeaders = []string{"Connection", "Upgrade", "Sec-Websocket-Version", "Sec-Websocket-Key"}

// Upgrade answers a WebSocket handshake and serves the socket with the Handler
// that open returns. If patience is not 0, the first message is due within it.
func (s *Server) Upgrade(ctx *fasthttp.RequestCtx, patience time.Duration, open func(Peer) Handler) {
	request := http.Request{Method: string(ctx.Method()), ProtoMajor: 1, Header: make(http.Header, len(handshakeHeaders))}
	if ctx.Request.Header.IsHTTP11() {
		request.ProtoMinor = 1
	}
	for _, name := range handshakeHeaders {
		request.Header[name] = []string{string(ctx.Request.Header.Peek(name))}
	}
	w := &handshake{ctx: ctx, header: http.Header{}, link: new(link)}
	// Origins are checked against each agent's own list, once the agent is known.
	ws, err := websocket.Accept(w, &request, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return // Accept has written the refusal
	}
	// fasthttp drops the hijack if it cannot answer, and a Conn refers to itself: with
	// its finalizer it would never be collected.
	runtime.SetFinalizer(ws, nil)
	ws.SetReadLimit(-1) // read applies ours, and says why
	c := &conn{server: s, link: w.link, framing: webSocket{ws, w.link}}
	ctx.Hijack(func(hijacked net.Conn) {
		c.link.Conn = hijacked
		go func() { // so that fasthttp can reuse the request's memory
			c.serve(open, func() { s.read(c, ws, patience) })
			_ = ws.CloseNow()
		}()
	})
}

func (s *Server) read(c *conn, ws *websocket.Conn, patience time.Duration) {
	arrived := func() bool { return false }
	if patience != 0 {
		arrived = time.AfterFunc(patience, func() {
			c.stop(fault.New(fault.Timeout, "no request came within %v; send one JSON text frame after connecting", patience))
		}).Stop
		defer arrived()
	}
	limit := cmp.Or(int64(s.limits.RequestBytes), math.MaxInt64-1)
	for {
		kind, reader, err := ws.Reader(context.Background())
		if err != nil {
			return
		}
		message, err := io.ReadAll(io.LimitReader(reader, limit+1))
		if err != nil {
			return
		}
		arrived()
		switch {
		case int64(len(message)) > limit:
			c.Finish(fault.New(fault.TooLarge, "the request is over the limit of %d bytes (limits.requestBytes)", limit))
		case kind != websocket.MessageText:
			c.Finish(fault.New(fault.InvalidRequest, "the request is a binary frame; send JSON in a text frame"))
		default:
			if err := cmp.Or(checkText(message), s.limits.CheckDepth(message)); err != nil {
				c.Finish(err)
			}
		}
		// On a goroutine of its own, so that the stack of this one, which every idle
		// socket keeps, stays small.
		handled := make(chan struct{})
		go func() {
			defer close(handled)
			stack.Reserve()
			c.step(message)
		}()
		<-handled
	}
}

type webSocket struct {
	ws   *websocket.Conn
	link *link
}

// The first bytes of two kinds of unfragmented frame (RFC 6455, section 5.2).
const textFrame, closeFrame = 0x81, 0x88

// send frames the text itself, since a server's frame is only a length before the
// bytes, and the library's three locks for each would be most of a burst's cost.
// The link keeps any error.
func (w webSocket) send(text []byte) {
	header := append(make([]byte, 0, 10), textFrame)
	switch size := len(text); {
	case size < 126:
		header = append(header, byte(size))
	case size <= math.MaxUint16:
		header = binary.BigEndian.AppendUint16(append(header, 126), uint16(size))
	default:
		header = binary.BigEndian.AppendUint64(append(header, 127), uint64(size))
	}
	_ = w.link.send(header, text, false)
}

// controlFrames takes what the library writes: pings, pongs and the close, each in one piece.
type controlFrames struct{ link *link }

func (c controlFrames) Write(frame []byte) (int, error) {
	return len(frame), c.link.send(nil, frame, frame[0] == closeFrame)
}

func (w webSocket) ping() error {
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	return w.ws.Ping(ctx)
}

func (w webSocket) close(failure *fault.Error) {
	status := websocket.StatusNormalClosure
	reason := ""
	if failure != nil {
		status = websocket.StatusCode(failure.Code.CloseCode())
		reason = string(failure.Code)
		w.send(ErrorFrame(failure))
	}
	_ = w.ws.Close(status, reason) // it closes the link in any case
}

// A handshake lets websocket.Accept answer through fasthttp, which writes the
// response itself and only then hands the connection over.
type handshake struct {
	ctx    *fasthttp.RequestCtx
	header http.Header
	link   *link
}

func (h *handshake) Header() http.Header         { return h.header }
func (h *handshake) Write(p []byte) (int, error) { return h.ctx.Write(p) }

func (h *handshake) WriteHeader(status int) {
	h.ctx.SetStatusCode(status)
	for name, values := range h.header {
		h.ctx.Response.Header.Set(name, values[0])
	}
}

func (h *handshake) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return h.link, bufio.NewReadWriter(bufio.NewReaderSize(h.link, frameBuffer), bufio.NewWriterSize(controlFrames{h.link}, frameBuffer)), nil
}
