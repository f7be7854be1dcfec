package modeltest

import (
	"fmt"
	"net/http"
	"slices"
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

// Think starts a reply with Reply.Think.
func Think(text string) Reply { return Reply{}.Think(text) }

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
		writeError(s.Writer, status, message)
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
			s.format.Text(s.Response, token)
		}
	})
}

// Think sends reasoning, which must come back with the calls that follow it.
func (r Reply) Think(text string) Reply { return r.think(text, func(*stream) {}) }

// ThinkFor sends reasoning whose text is hidden, so that for a time there are only keep-alives.
func (r Reply) ThinkFor(d time.Duration) Reply {
	return r.think("", func(s *stream) {
		for end := time.Now().Add(d); time.Now().Before(end) && !s.over; {
			s.format.KeepAlive(s.Response)
			s.hold(nil, time.After(10*time.Millisecond))
		}
	})
}

func (r Reply) think(text string, wait func(*stream)) Reply {
	return r.then(func(s *stream) {
		s.begin()
		s.thought = true
		s.format.Think(s.Response, text, func() { wait(s) })
	})
}

// Call calls a tool. The arguments are sent as given, valid or not, in pieces.
func (r Reply) Call(name, arguments string) Reply {
	return r.then(func(s *stream) {
		s.begin()
		s.server.noteCall(s.Request, name, arguments, s.thought)
		s.format.Call(s.Response, fmt.Sprintf("call_%d", s.server.callIDs.Add(1)), name, split(arguments))
		s.Calls++
	})
}

// Raw writes and flushes each piece as it is. The reply then gets no ending.
func (r Reply) Raw(pieces ...string) Reply {
	return r.then(func(s *stream) {
		s.raw = true
		for _, piece := range pieces {
			s.Write(piece)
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
			s.format.KeepAlive(s.Response)
			s.hold(nil, time.After(10*time.Millisecond))
		}
	})
}

// Error ends the reply with an error event inside the 200 response.
func (r Reply) Error(message string) Reply {
	return r.then(func(s *stream) {
		s.Event("error", errorBody("invalid_request_error", message))
		s.over = true
	})
}

// Drop cuts the connection.
func (r Reply) Drop() Reply {
	return r.then(func(*stream) { panic(http.ErrAbortHandler) })
}

// Truncated makes the reply end as at the provider's length limit.
func (r Reply) Truncated() Reply { return r.then(func(s *stream) { s.Truncated = true }) }

// EndsWith makes the reply end with this finish reason.
func (r Reply) EndsWith(reason string) Reply { return r.then(func(s *stream) { s.Reason = reason }) }

// Cached sets how many of the input tokens came from the cache.
func (r Reply) Cached(tokens int) Reply { return r.then(func(s *stream) { s.CachedTokens = tokens }) }

// Usage sets the token counts.
func (r Reply) Usage(input, output int) Reply {
	return r.then(func(s *stream) {
		s.InputTokens = input
		s.OutputTokens = output
	})
}

func split(text string) (tokens []string) {
	for text != "" {
		n := min(4, len(text))
		for n < len(text) && !utf8.RuneStart(text[n]) {
			n++
		}
		tokens = append(tokens, text[:n])
		text = text[n:]
	}
	return tokens
}
