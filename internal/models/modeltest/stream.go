package modeltest

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"time"
)

// A format is one provider's side of one request.
type format interface {
	parse(*Request) error
	begin(*stream)
	text(s *stream, token string)
	// think calls wait while its reasoning is open.
	think(s *stream, text string, wait func())
	call(s *stream, id, name string, arguments []string)
	keepAlive(*stream)
	end(*stream)
}

// A stream plays one Reply.
type stream struct {
	server  *Server
	w       http.ResponseWriter
	ctx     context.Context
	format  format
	request Request

	reason                       string
	thought                      bool
	begun, raw, over, truncated  bool
	calls, input, output, cached int
}

func (s *stream) play(r Reply) {
	s.input = cmp.Or(s.request.InputTokens, InputTokens)
	s.output = OutputTokens
	s.cached = s.request.CachedTokens
	s.w.Header().Set("Content-Type", "text/event-stream")
	for pair := range slices.Chunk(r.header, 2) {
		s.w.Header().Set(pair[0], pair[1])
	}
	for _, step := range r.steps {
		step(s)
		if s.over {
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
