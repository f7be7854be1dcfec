package modeltest

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/turnway/turnway/internal/models/modeltest/mockapi"
)

// A stream plays one Reply.
type stream struct {
	*mockapi.Response
	server *Server
	ctx    context.Context
	format mockapi.Format

	begun   bool
	thought bool // reasoning has been sent
	raw     bool // the script writes the bytes itself
	over    bool // no more steps are played
}

func (s *stream) play(r Reply) {
	s.InputTokens = cmp.Or(s.Request.InputTokens, InputTokens)
	s.OutputTokens = OutputTokens
	s.CachedTokens = s.Request.CachedTokens
	s.Writer.Header().Set("Content-Type", "text/event-stream")
	for pair := range slices.Chunk(r.header, 2) {
		s.Writer.Header().Set(pair[0], pair[1])
	}
	for _, step := range r.steps {
		step(s)
		if s.over {
			return
		}
	}
	if !s.raw {
		s.begin()
		s.format.End(s.Response)
	}
}

func (s *stream) begin() {
	if !s.begun && !s.raw {
		s.begun = true
		s.format.Begin(s.Response)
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
