package socket

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/coder/websocket"

	"github.com/turnway/turnway/internal/base/fault"
)

// The parts of a frame's header (RFC 6455, section 5.2).
const (
	// The first byte of an unfragmented frame gives its kind.
	textFrame  = 0x81
	closeFrame = 0x88

	// The second byte is a short length, or says how many bits of length follow.
	length16 = 126
	length64 = 127

	maxHeaderBytes = 10
)

// webSocket is the transport of a WebSocket.
type webSocket struct {
	ws   *websocket.Conn
	wire *bufferedConn
}

// send frames the text itself. A server's frame is only a length before the bytes,
// and the library's three locks for each frame would be most of a burst's cost.
func (w webSocket) send(text []byte) {
	header := make([]byte, 0, maxHeaderBytes)
	size := len(text)
	switch {
	case size < length16:
		header = append(header, textFrame, byte(size))
	case size <= math.MaxUint16:
		header = append(header, textFrame, length16)
		header = binary.BigEndian.AppendUint16(header, uint16(size))
	default:
		header = append(header, textFrame, length64)
		header = binary.BigEndian.AppendUint64(header, uint64(size))
	}
	_ = w.wire.send(header, text, false) // uncork reports the error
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
		w.send(encodeError(failure))
	}
	_ = w.ws.Close(status, reason) // closes the connection even if it fails
}

// A controlFrameWriter takes what the library writes: pings, pongs and the close
// frame, each in one piece.
type controlFrameWriter struct{ wire *bufferedConn }

func (w controlFrameWriter) Write(frame []byte) (int, error) {
	last := frame[0] == closeFrame
	return len(frame), w.wire.send(nil, frame, last)
}
