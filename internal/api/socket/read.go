package socket

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"time"
	"unicode/utf8"

	"github.com/coder/websocket"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/stack"
)

const (
	// A message over smallMessageBytes needs room, which it takes by doubling from firstRoomBytes.
	smallMessageBytes = 64 << 10
	firstRoomBytes    = 2 << 20
	// largeMessageTimeout is how long such a message may take to arrive.
	largeMessageTimeout = time.Minute
)

// A messageReader gives a WebSocket's messages to its handler.
type messageReader struct {
	conn *conn
	ws   *websocket.Conn
	// newHold returns the room for a large message.
	newHold func() Hold
	// firstMessageTimer is nil if the client may take its time.
	firstMessageTimer *time.Timer
}

// run returns when the socket closes.
func (r *messageReader) run(firstMessageTimeout time.Duration) {
	if firstMessageTimeout != 0 {
		r.firstMessageTimer = time.AfterFunc(firstMessageTimeout, func() {
			r.conn.stop(fault.New(fault.Timeout,
				"no request came within %v; send one JSON text frame after connecting", firstMessageTimeout))
		})
		defer r.firstMessageTimer.Stop()
	}

	for {
		kind, content, err := r.ws.Reader(context.Background())
		if err == nil {
			err = r.receive(kind, content)
		}
		if err != nil {
			return
		}
	}
}

// receive reads one message and has it handled. It fails only if the connection has.
func (r *messageReader) receive(kind websocket.MessageType, content io.Reader) error {
	server := r.conn.server
	// One byte more shows that a message is too large.
	content = io.LimitReader(content, server.maxMessageBytes()+1)
	message, err := io.ReadAll(io.LimitReader(content, smallMessageBytes))
	if len(message) == smallMessageBytes && err == nil {
		hold := r.newHold()
		defer hold.Release()
		message, err = r.readLarge(message, content, hold)
	}
	if err != nil {
		return err
	}
	if r.firstMessageTimer != nil {
		r.firstMessageTimer.Stop()
	}

	if err := server.checkMessage(kind, message); err != nil {
		r.conn.Finish(err)
	}
	processOnNewStack(r.conn, message)
	return nil
}

// readLarge reads the rest of a message. If that finds no room, it finishes the connection.
func (r *messageReader) readLarge(start []byte, rest io.Reader, hold Hold) ([]byte, error) {
	timeout := time.AfterFunc(largeMessageTimeout, r.conn.cutOff)
	defer timeout.Stop()

	message := bytes.NewBuffer(start)
	for room := int64(firstRoomBytes); ; room *= 2 {
		needed := min(room, r.conn.server.maxMessageBytes())
		if err := hold.Await(context.Background(), int(needed)); err != nil {
			r.conn.Finish(err)
			return start, nil
		}
		_, err := message.ReadFrom(io.LimitReader(rest, room-int64(message.Len())))
		if err != nil || int64(message.Len()) < room {
			return message.Bytes(), err
		}
	}
}

// maxMessageBytes leaves room to read one byte more, which shows that a message is too large.
func (s *Server) maxMessageBytes() int64 {
	return cmp.Or(int64(s.options.MessageBytes), math.MaxInt64-1)
}

func (s *Server) checkMessage(kind websocket.MessageType, message []byte) error {
	limit := s.maxMessageBytes()
	switch {
	case int64(len(message)) > limit:
		return fault.New(fault.TooLarge, "the request is over the limit of %d bytes (limits.requestBytes)", limit)
	case kind != websocket.MessageText:
		return fault.New(fault.InvalidRequest, "the request is a binary frame; send JSON in a text frame")
	case !utf8.Valid(message):
		return fault.New(fault.InvalidRequest, "the request is not valid UTF-8; encode it so")
	default:
		return s.options.CheckMessage(message)
	}
}

// processOnNewStack runs the handler on another goroutine and waits for it. This
// keeps the stack of the reading goroutine small, and every idle socket has one.
func processOnNewStack(c *conn, message []byte) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		stack.Reserve()
		c.process(message)
	}()
	<-done
}
