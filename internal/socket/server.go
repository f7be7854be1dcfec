package socket

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/turnway/turnway/internal/fault"
)

// A Server keeps track of open connections, which fasthttp no longer does once
// it has handed them over. Its zero value with a Logger is ready.
type Server struct {
	Logger *slog.Logger
	// MessageBytes bounds a client's message; 0 lifts the bound.
	MessageBytes int

	mu      sync.Mutex
	conns   map[*conn]struct{}
	closing bool
}

var errRestarting = fault.New(fault.Restarting, "the server is restarting; connect again, and repeat a message with the same mid")

func (s *Server) add(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conns == nil {
		s.conns = map[*conn]struct{}{}
	}
	if s.conns[c] = struct{}{}; s.closing {
		c.stop(errRestarting)
	}
}

func (s *Server) remove(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c)
}

func (s *Server) open() []*conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.AppendSeq(make([]*conn, 0, len(s.conns)), maps.Keys(s.conns))
}

// Each calls visit with every open connection's handler.
func (s *Server) Each(visit func(Handler)) {
	for _, c := range s.open() {
		visit(c.handler)
	}
}

// Shutdown sends every connection what is due and then RESTARTING, and waits for
// them to close. When ctx ends it cuts off the rest.
func (s *Server) Shutdown(ctx context.Context) {
	s.mu.Lock()
	s.closing = true
	s.mu.Unlock()
	for _, c := range s.open() {
		go func() {
			c.step(nil)
			c.stop(errRestarting)
		}()
	}
	for left := s.open(); len(left) > 0; left = s.open() {
		if ctx.Err() != nil {
			for _, c := range left {
				_ = c.link.Close()
			}
		}
		time.Sleep(10 * time.Millisecond)
	}
}
