package modeltest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"
	"unicode/utf8"
)

// A Reply is a list of steps, and may be used many times. Start one with a
// function and add to it with methods. Unless a step ends it otherwise, it ends
// as a finished reply does, with usage. The zero Reply says nothing.
type Reply struct {
	steps  []func(*stream)
	header []string
}

// The usage that a reply reports unless Usage sets it.
const (
	InputTokens  = 11
	OutputTokens = 7
)

// Text starts a reply with Reply.Text.
func Text(text string) Reply { return Reply{}.Text(text) }

// Tokens starts a reply with Reply.Tokens.
func Tokens(tokens ...string) Reply { return Reply{}.Tokens(tokens...) }

// Call starts a reply with Reply.Call.
func Call(name, arguments string) Reply { return Reply{}.Call(name, arguments) }

// Raw starts a reply with Reply.Raw.
func Raw(pieces ...string) Reply { return Reply{}.Raw(pieces...) }

// Wait starts a reply with Reply.Wait, which then holds back even the headers.
func Wait(gate *Gate) Reply { return Reply{}.Wait(gate) }

// Hang starts a reply with Reply.Hang.
func Hang() Reply { return Reply{}.Hang() }

// Drop starts a reply with Reply.Drop.
func Drop() Reply { return Reply{}.Drop() }

// Status is a reply that fails with an HTTP status and the provider's words.
// Clients retry 408, 409, 429 and 5xx twice, so use 400 to fail a turn at once.
func Status(status int, message string) Reply {
	return Reply{}.then(func(s *stream) {
		writeError(s.w, status, message)
		s.over = true
	})
}

func (r Reply) then(step func(*stream)) Reply {
	r.steps = append(slices.Clip(r.steps), step)
	return r
}

// Header sets a response header, such as Retry-After.
func (r Reply) Header(name, value string) Reply {
	r.header = append(slices.Clip(r.header), name, value)
	return r
}

// Text sends text in tokens of about four bytes.
func (r Reply) Text(text string) Reply { return r.Tokens(split(text)...) }

// Tokens sends each token as one event.
func (r Reply) Tokens(tokens ...string) Reply {
	return r.then(func(s *stream) {
		for _, token := range tokens {
			s.begin()
			s.format.text(s, token)
		}
	})
}

// Call calls a tool. The arguments are sent as given, valid or not, in pieces.
func (r Reply) Call(name, arguments string) Reply {
	return r.then(func(s *stream) {
		s.begin()
		s.format.call(s, fmt.Sprintf("call_%d", s.server.callIDs.Add(1)), name, split(arguments))
		s.calls++
	})
}

// Raw writes and flushes each piece as it is. The reply then gets no ending.
func (r Reply) Raw(pieces ...string) Reply {
	return r.then(func(s *stream) {
		s.raw = true
		for _, piece := range pieces {
			s.write(piece)
		}
	})
}

// Wait holds the stream until the gate is released or the client leaves.
func (r Reply) Wait(gate *Gate) Reply {
	return r.then(func(s *stream) {
		gate.reach()
		if s.hold(gate.released, nil) {
			gate.abandon()
		}
	})
}

// Pause waits for a time.
func (r Reply) Pause(d time.Duration) Reply {
	return r.then(func(s *stream) { s.hold(nil, time.After(d)) })
}

// Hang sends only keep-alives until the client leaves.
func (r Reply) Hang() Reply {
	return r.then(func(s *stream) {
		for !s.over {
			s.begin()
			s.format.keepAlive(s)
			s.hold(nil, time.After(10*time.Millisecond))
		}
	})
}

// Error ends the reply with an error event inside the 200 response.
func (r Reply) Error(message string) Reply {
	return r.then(func(s *stream) {
		s.event("error", errorBody("invalid_request_error", message))
		s.over = true
	})
}

// Drop cuts the connection.
func (r Reply) Drop() Reply {
	return r.then(func(*stream) { panic(http.ErrAbortHandler) })
}

// Truncated makes the reply end as at the provider's length limit.
func (r Reply) Truncated() Reply { return r.then(func(s *stream) { s.truncated = true }) }

// Usage sets the token counts.
func (r Reply) Usage(input, output int) Reply {
	return r.then(func(s *stream) { s.input, s.output = input, output })
}

func split(text string) (tokens []string) {
	for text != "" {
		n := min(4, len(text))
		for n < len(text) && !utf8.RuneStart(text[n]) {
			n++
		}
		tokens, text = append(tokens, text[:n]), text[n:]
	}
	return tokens
}

// A Gate holds any number of streams until it is released.
type Gate struct {
	reached, released, abandoned chan struct{}
	reach, release, abandon      func()
}

// NewGate returns a closed gate.
func NewGate() *Gate {
	signal := func() (chan struct{}, func()) {
		c := make(chan struct{})
		return c, sync.OnceFunc(func() { close(c) })
	}
	g := &Gate{}
	g.reached, g.reach = signal()
	g.released, g.release = signal()
	g.abandoned, g.abandon = signal()
	return g
}

// Release lets every stream through, now and later.
func (g *Gate) Release() { g.release() }

// Reached is closed once a stream has come to the gate.
func (g *Gate) Reached() <-chan struct{} { return g.reached }

// Abandoned is closed once a client has closed a request that the gate held.
func (g *Gate) Abandoned() <-chan struct{} { return g.abandoned }

// AwaitReached waits for Reached, and fails the test after a minute.
func (g *Gate) AwaitReached(t testing.TB) {
	t.Helper()
	await(t, g.reached, "no model request came to the gate")
}

// AwaitAbandoned waits for Abandoned, and fails the test after a minute.
func (g *Gate) AwaitAbandoned(t testing.TB) {
	t.Helper()
	await(t, g.abandoned, "the held model request was never closed")
}

func await(t testing.TB, c <-chan struct{}, failure string) {
	t.Helper()
	select {
	case <-c:
	case <-time.After(time.Minute):
		t.Fatal(failure)
	}
}

// A format is one provider's side of one request.
type format interface {
	parse(*Request) error
	begin(*stream)
	text(s *stream, token string)
	call(s *stream, id, name string, arguments []string)
	keepAlive(*stream)
	end(*stream)
}

// A stream plays one Reply.
type stream struct {
	server *Server
	w      http.ResponseWriter
	ctx    context.Context
	format format

	begun, raw, over, truncated bool
	calls, input, output        int
}

func (s *stream) play(r Reply) {
	s.input, s.output = InputTokens, OutputTokens
	s.w.Header().Set("Content-Type", "text/event-stream")
	for pair := range slices.Chunk(r.header, 2) {
		s.w.Header().Set(pair[0], pair[1])
	}
	for _, step := range r.steps {
		if step(s); s.over {
			return
		}
	}
	if !s.raw {
		s.begin()
		s.format.end(s)
	}
}

func (s *stream) begin() {
	if !s.begun && !s.raw {
		s.begun = true
		s.format.begin(s)
	}
}

// hold waits for either channel, and reports whether the client left first.
func (s *stream) hold(released <-chan struct{}, elapsed <-chan time.Time) (abandoned bool) {
	select {
	case <-released:
	case <-elapsed:
	case <-s.server.stopping:
		panic(http.ErrAbortHandler)
	case <-s.ctx.Done():
		s.server.abandoned.Add(1)
		s.over = true
	}
	return s.over
}

func (s *stream) write(text string) {
	_, _ = io.WriteString(s.w, text) // the client may have left
	s.w.(http.Flusher).Flush()
}

func (s *stream) event(name string, data object) {
	if name != "" {
		name = "event: " + name + "\n"
	}
	encoded, _ := json.Marshal(data) // strings and numbers
	s.write(name + "data: " + string(encoded) + "\n\n")
}
