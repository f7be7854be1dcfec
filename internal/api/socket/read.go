package socket

import (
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

// readMessages gives a WebSocket's messages to its handler until the socket closes.
func (s *Server) readMessages(c *conn, ws *websocket.Conn, firstMessageTimeout time.Duration) {
	var firstMessageTimer *time.Timer
	if firstMessageTimeout != 0 {
		firstMessageTimer = time.AfterFunc(firstMessageTimeout, func() {
			c.stop(fault.New(fault.Timeout,
				"no request came within %v; send one JSON text frame after connecting", firstMessageTimeout))
		})
		defer firstMessageTimer.Stop()
	}

	for {
		kind, reader, err := ws.Reader(context.Background())
		if err != nil {
			return
		}
		message, err := io.ReadAll(io.LimitReader(reader, s.maxMessageBytes()+1))
		if err != nil {
			return
		}
		if firstMessageTimer != nil {
			firstMessageTimer.Stop()
		}

		if err := s.checkMessage(kind, message); err != nil {
			c.Finish(err)
		}
		processOnNewStack(c, message)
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
