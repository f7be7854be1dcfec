package termchat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/uiengine"
)

const (
	dialTimeout   = 10 * time.Second
	maxFrameBytes = 64 << 20
	firstBackoff  = 250 * time.Millisecond
	lastBackoff   = 5 * time.Second
)

type request struct {
	AgentID string      `json:"agentId"`
	ConvoID string      `json:"convoId"`
	Prompt  string      `json:"prompt,omitempty"`
	Literal bool        `json:"literal,omitempty"`
	Form    *submission `json:"formSubmissionMetadata,omitempty"`
	Action  struct {
		MID string `json:"mid,omitempty"`
	} `json:"actionMetadata,omitzero"`
	Convo struct {
		Origin string `json:"origin,omitempty"`
	} `json:"lightConvoData,omitzero"`

	showHistory bool
}

type submission struct {
	MID    string         `json:"mid"`
	Values map[string]any `json:"values"`
}

type subscription struct {
	Type      string `json:"type"`
	AgentID   string `json:"agentId"`
	SessionID string `json:"sessionId"`
	After     int64  `json:"after"`
}

// A frame is any frame of either socket, or with failure set, the socket's end.
type frame struct {
	Type     string               `json:"type"`
	Turns    []uiengine.TurnProps `json:"turns"`
	Chunk    string               `json:"chunk"`
	UIEngine bool                 `json:"ui_engine"`
	TurnID   string               `json:"turnId"`
	Error    *fault.Error         `json:"error"`
	Action   struct {
		Type string `json:"type"`
	} `json:"action"`
	Metadata struct {
		Seq       int64  `json:"seq"`
		State     string `json:"state"`
		HandledBy string `json:"handledBy"`
	} `json:"metadata"`
	Event struct {
		Seq  int64  `json:"seq"`
		Type string `json:"type"`
		Data struct {
			TurnID  string              `json:"turnId"`
			Message string              `json:"message"`
			Turn    *uiengine.TurnProps `json:"turn"`
		} `json:"data"`
	} `json:"event"`

	raw     []byte
	failure error
}

// errMalformed ends a chat with something that does not speak the protocol.
var errMalformed = errors.New("the server sent a frame that this client cannot read; is it a newer Turnway, or another service?")

type server struct {
	base   url.URL
	header http.Header
}

// newServer takes the address as people give it: with or without a scheme, or /interact.
func newServer(address, key string) (*server, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || !strings.Contains(" http https ws wss ", " "+u.Scheme+" ") {
		return nil, fmt.Errorf("--url: %q is not a server's address, such as http://127.0.0.1:8080", address)
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/interact")
	s := &server{base: *u, header: http.Header{}}
	key = strings.TrimSpace(key)
	if key != "" {
		s.header.Set("Authorization", "Bearer "+key)
	}
	return s, nil
}

// open dials path and sends the first frame. What the server sends back comes
// on the channel, ending with a failure, until ctx ends.
func (s *server) open(ctx context.Context, path string, first any) (*websocket.Conn, <-chan frame, error) {
	dialCtx, done := context.WithTimeout(ctx, dialTimeout)
	defer done()
	conn, response, err := websocket.Dial(dialCtx, s.base.JoinPath(path).String(), &websocket.DialOptions{HTTPHeader: s.header}) //nolint:bodyclose // Dial closes it
	if err != nil {
		return nil, nil, s.refusal(response, err)
	}
	conn.SetReadLimit(maxFrameBytes)
	// If the write fails, the read says why: the server may have refused it.
	_ = conn.Write(ctx, websocket.MessageText, jsonx.Must(first))
	frames := make(chan frame)
	go func() {
		defer conn.CloseNow() //nolint:errcheck // nothing is left to send
		for f := (frame{}); f.failure == nil; {
			f = frame{}
			_, f.raw, f.failure = conn.Read(ctx)
			if f.failure == nil && json.Unmarshal(f.raw, &f) != nil {
				f.failure = errMalformed
			}
			select {
			case frames <- f:
			case <-ctx.Done():
				return
			}
		}
	}()
	return conn, frames, nil
}

func (s *server) refusal(response *http.Response, cause error) error {
	if response == nil {
		if op, ok := errors.AsType[*net.OpError](cause); ok {
			cause = op.Err
		}
		return fmt.Errorf("cannot reach %s (%w); start it with `turnway serve`, or give its --url", s.base.Redacted(), cause)
	}
	var body frame
	if text, _ := io.ReadAll(response.Body); json.Unmarshal(text, &body) == nil && body.Error != nil {
		return body.Error
	}
	return fmt.Errorf("%s answered %d, not with a WebSocket; is --url a Turnway server?", s.base.Redacted(), response.StatusCode)
}

// retriable reports whether the server asked for the same request again, later.
func retriable(err error) bool {
	e, ok := errors.AsType[*fault.Error](err)
	return ok && e.Code.CloseCode() >= int(websocket.StatusServiceRestart)
}

// watch passes on a session's events, each once, across reconnections. It ends
// with ctx, or after passing on an error that a retry would not cure.
func (s *server) watch(ctx context.Context, sub subscription, out chan<- frame) {
	for pause := firstBackoff; ; pause = min(2*pause, lastBackoff) {
		before := sub.After
		if s.follow(ctx, &sub, out) {
			return
		}
		if sub.After != before {
			pause = firstBackoff
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

func (s *server) follow(ctx context.Context, sub *subscription, out chan<- frame) (final bool) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	_, frames, err := s.open(ctx, "watch", sub)
	for err == nil && !final {
		var f frame
		select {
		case f = <-frames:
		case <-ctx.Done():
			return true
		}
		if f.failure != nil || f.Error != nil && retriable(f.Error) {
			return false
		}
		final = f.Error != nil
		if final || f.Type == "event" {
			sub.After = max(sub.After, f.Event.Seq)
			select {
			case out <- f:
			case <-ctx.Done():
			}
		}
	}
	return final
}
