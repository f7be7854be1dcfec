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
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
)

const (
	dialTimeout   = 10 * time.Second
	maxFrameBytes = 64 << 20
	firstBackoff  = 250 * time.Millisecond
	maxBackoff    = 5 * time.Second
)

// A server opens sockets to one Turnway.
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
	if err != nil || u.Host == "" || !slices.Contains([]string{"http", "https", "ws", "wss"}, u.Scheme) {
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
	address := s.base.JoinPath(path).String()
	options := &websocket.DialOptions{HTTPHeader: s.header}
	conn, response, err := websocket.Dial(dialCtx, address, options) //nolint:bodyclose // Dial closes it
	if err != nil {
		return nil, nil, s.dialError(response, err)
	}
	conn.SetReadLimit(maxFrameBytes)

	// If the write fails, the read says why: the server may have refused it.
	_ = conn.Write(ctx, websocket.MessageText, jsonx.Must(first))
	frames := make(chan frame)
	go readFrames(ctx, conn, frames)
	return conn, frames, nil
}

// readFrames passes on a socket's frames up to the first failure, and then closes the socket.
func readFrames(ctx context.Context, conn *websocket.Conn, frames chan<- frame) {
	defer conn.CloseNow() //nolint:errcheck // nothing is left to send
	for {
		var f frame
		_, f.raw, f.failure = conn.Read(ctx)
		if f.failure == nil && json.Unmarshal(f.raw, &f) != nil {
			f.failure = errMalformed
		}

		select {
		case frames <- f:
		case <-ctx.Done():
			return
		}
		if f.failure != nil {
			return
		}
	}
}

// dialError says why a socket could not be opened.
func (s *server) dialError(response *http.Response, cause error) error {
	if response == nil {
		if op, ok := errors.AsType[*net.OpError](cause); ok {
			cause = op.Err
		}
		return fmt.Errorf("cannot reach %s (%w); start it with `turnway serve`, or give its --url",
			s.base.Redacted(), cause)
	}

	var body frame
	text, _ := io.ReadAll(response.Body)
	if json.Unmarshal(text, &body) == nil && body.Error != nil {
		return body.Error
	}
	return fmt.Errorf("%s answered %d, not with a WebSocket; is --url a Turnway server?",
		s.base.Redacted(), response.StatusCode)
}

// retryable reports whether the server asked for the same request again, later.
func retryable(err error) bool {
	e, ok := errors.AsType[*fault.Error](err)
	return ok && e.Code.CloseCode() >= int(websocket.StatusServiceRestart)
}

// watch passes on a session's events, each once, across reconnections. It ends
// with ctx, or after passing on an error that a retry would not cure.
func (s *server) watch(ctx context.Context, sub subscription, out chan<- frame) {
	for pause := firstBackoff; ; pause = min(2*pause, maxBackoff) {
		before := sub.After
		if s.watchOnce(ctx, &sub, out) {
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

// watchOnce passes on the events of one socket, and reports whether watching should end.
func (s *server) watchOnce(ctx context.Context, sub *subscription, out chan<- frame) (final bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	_, frames, err := s.open(ctx, "watch", sub)
	for err == nil && !final {
		var f frame
		select {
		case f = <-frames:
		case <-ctx.Done():
			return true
		}
		if f.failure != nil || (f.Error != nil && retryable(f.Error)) {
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
