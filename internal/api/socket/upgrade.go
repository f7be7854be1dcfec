package socket

import (
	"bufio"
	"net"
	"net/http"
	"runtime"
	"time"

	"github.com/coder/websocket"
	"github.com/valyala/fasthttp"
)

// libraryBufferBytes is small, as every idle socket has two such buffers. It holds
// the largest control frame.
const libraryBufferBytes = 128

var handshakeHeaders = []string{"Connection", "Upgrade", "Sec-Websocket-Version", "Sec-Websocket-Key"}

// Upgrade answers a WebSocket handshake and serves the socket. Unless firstMessageTimeout
// is 0, the client must send a message within it.
func (s *Server) Upgrade(ctx *fasthttp.RequestCtx, firstMessageTimeout time.Duration, client Client) {
	wire := new(bufferedConn)
	request := handshakeRequest(ctx)
	response := &handshakeResponse{ctx: ctx, header: http.Header{}, wire: wire}
	// Origins are checked against each agent's own list, once the agent is known.
	ws, err := websocket.Accept(response, &request, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return // Accept has written the refusal
	}

	// fasthttp drops the hijack if it cannot answer, and a Conn refers to itself: with
	// its finalizer it would never be collected.
	runtime.SetFinalizer(ws, nil)
	ws.SetReadLimit(-1) // a messageReader applies our own limit, and tells the client of it

	c := &conn{server: s, wire: wire, transport: webSocket{ws: ws, wire: wire}}
	ctx.Hijack(func(hijacked net.Conn) {
		c.wire.takeOver(hijacked)
		reader := &messageReader{conn: c, ws: ws, newHold: client.Incoming}
		// Returning at once lets fasthttp reuse the request's memory.
		go func() {
			s.serve(c, client, func() { reader.run(firstMessageTimeout) })
			_ = ws.CloseNow()
		}()
	})
}

// handshakeRequest copies the part of a request that websocket.Accept reads.
func handshakeRequest(ctx *fasthttp.RequestCtx) http.Request {
	request := http.Request{
		Method:     string(ctx.Method()),
		ProtoMajor: 1,
		Header:     make(http.Header, len(handshakeHeaders)),
	}
	if ctx.Request.Header.IsHTTP11() {
		request.ProtoMinor = 1
	}
	for _, name := range handshakeHeaders {
		request.Header[name] = []string{string(ctx.Request.Header.Peek(name))}
	}
	return request
}

// A handshakeResponse lets websocket.Accept answer through fasthttp, which writes
// the response itself and only then hands the connection over.
type handshakeResponse struct {
	ctx    *fasthttp.RequestCtx
	header http.Header
	wire   *bufferedConn
}

func (h *handshakeResponse) Header() http.Header         { return h.header }
func (h *handshakeResponse) Write(p []byte) (int, error) { return h.ctx.Write(p) }

func (h *handshakeResponse) WriteHeader(status int) {
	h.ctx.SetStatusCode(status)
	for name, values := range h.header {
		h.ctx.Response.Header.Set(name, values[0])
	}
}

func (h *handshakeResponse) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	reader := bufio.NewReaderSize(h.wire, libraryBufferBytes)
	writer := bufio.NewWriterSize(controlFrameWriter{h.wire}, libraryBufferBytes)
	return h.wire, bufio.NewReadWriter(reader, writer), nil
}
