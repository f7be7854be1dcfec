package gatewaytest

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/turnway/turnway/internal/test/testenv"
)

// A Socket is a client of /interact or /watch, for one goroutine.
type Socket struct {
	*websocket.Conn
	t testing.TB
	Exchange
}

// An Exchange is what a socket has received.
type Exchange struct {
	Frames []JSON
	// Code is the close code: 0 while open, and -1 if the connection just broke.
	Code   int
	Reason string
}

// TryDial opens a socket, and returns the HTTP status of a refusal.
func (n *Node) TryDial(t testing.TB, path string, header http.Header) (s *Socket, status int, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), testenv.Timeout)
	defer cancel()

	options := &websocket.DialOptions{HTTPHeader: header}
	conn, response, err := websocket.Dial(ctx, n.URL+path, options) //nolint:bodyclose // Dial owns the body
	if response != nil {
		status = response.StatusCode
	}
	if err != nil {
		return nil, status, err
	}

	conn.SetReadLimit(-1)
	t.Cleanup(func() { _ = conn.CloseNow() })
	return &Socket{Conn: conn, t: t}, status, nil
}

// Dial opens a socket with a key, or as a visitor with "", and sends it any messages.
func (n *Node) Dial(t testing.TB, path, key string, messages ...any) *Socket {
	t.Helper()
	s, _, err := n.TryDial(t, path, bearer(key))
	if err != nil {
		t.Fatalf("dial %s: %v", path, err)
	}
	for _, message := range messages {
		s.Send(message)
	}
	return s
}

// Interact runs one request to its close.
func (n *Node) Interact(t testing.TB, key string, request any) Exchange {
	t.Helper()
	return n.Dial(t, "/interact", key, request).Drain()
}

// Watch subscribes to a session from its start, or with "" to a whole agent.
func (n *Node) Watch(t testing.TB, key, agent, session string) *Socket {
	t.Helper()
	s := n.Dial(t, "/watch", key, Object{"type": "subscribe", "agentId": agent, "sessionId": session, "after": 0})
	if first, _ := s.Next(); first.Type() != "subscribed" {
		t.Fatalf("subscribe to %s/%s: %s", agent, session, first)
	}
	return s
}

// Send writes a text frame. A broken connection shows in what is read next.
func (s *Socket) Send(message any) {
	_ = s.Write(context.Background(), websocket.MessageText, encode(s.t, message))
}

// Next returns the next frame, or false once the socket has closed.
func (s *Socket) Next() (JSON, bool) {
	s.t.Helper()
	if s.Code != 0 {
		return "", false
	}
	ctx, cancel := context.WithTimeout(context.Background(), testenv.Timeout)
	defer cancel()
	_, frame, err := s.Read(ctx)
	if err == nil {
		s.Frames = append(s.Frames, JSON(frame))
		return JSON(frame), true
	}

	if ctx.Err() != nil {
		s.t.Errorf("gave up waiting for a frame, after %v", Types(s.Frames))
	}
	closing, _ := errors.AsType[websocket.CloseError](err)
	s.Code = int(websocket.CloseStatus(err))
	s.Reason = closing.Reason
	return "", false
}

// Until reads up to the next frame of a type, or the next event of that type.
func (s *Socket) Until(name string) JSON {
	s.t.Helper()
	for {
		frame, open := s.Next()
		if !open {
			s.t.Fatalf("the socket closed with %d before %s, after %v", s.Code, name, s.Frames)
		}
		if frame.Type() == name || frame.Text("event.type") == name {
			return frame
		}
	}
}

// Drain reads until the socket closes.
func (s *Socket) Drain() Exchange {
	s.t.Helper()
	for {
		if _, open := s.Next(); !open {
			return s.Exchange
		}
	}
}

// Last is the last frame of a type, or "".
func (x Exchange) Last(name string) JSON {
	frames := OfType(x.Frames, name)
	if len(frames) == 0 {
		return ""
	}
	return frames[len(frames)-1]
}

// Metadata is the content of the metadata frame.
func (x Exchange) Metadata() JSON { return x.Last("metadata").Get("metadata") }

// ErrorCode is that of the error frame, or "".
func (x Exchange) ErrorCode() string { return x.Last("error").Text("error.code") }

// Reply is the text that the chunks add up to, with a blank line between messages.
func (x Exchange) Reply() (text string) {
	for _, chunk := range OfType(x.Frames, "chunk") {
		if chunk.Get("ui_engine") == "true" {
			text = TextOf(JSON(chunk.Text("chunk")))
		} else {
			text += chunk.Text("chunk")
		}
	}
	return text
}

// TextOf joins the text messages of a TurnProps.
func TextOf(turn JSON) string {
	var texts []string
	for _, message := range OfType(turn.List("messages"), "text") {
		texts = append(texts, message.Text("item.payload.message"))
	}
	return strings.Join(texts, "\n\n")
}
