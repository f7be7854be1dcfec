package socket

import (
	"context"
	"log/slog"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/telemetry"
)

// A Server keeps track of open connections, which fasthttp no longer does once
// it has handed them over.
type Server struct {
	limits    limit.Config
	lanes     []lane
	slots     *limit.Slots
	logger    *slog.Logger
	telemetry *telemetry.Telemetry

	mu      sync.Mutex
	conns   map[*conn]struct{}
	closing bool
}

// NewServer returns a Server that keeps to the limits on sockets and requests.
func NewServer(limits limit.Config, logger *slog.Logger, t *telemetry.Telemetry) *Server {
	s := &Server{limits: limits, lanes: make([]lane, runtime.GOMAXPROCS(0)), slots: limit.SocketSlots(limits), logger: logger, telemetry: t, conns: map[*conn]struct{}{}}
	t.Gauge("turnway.sockets.open", "WebSockets and event streams open on this node.", func(context.Context) (float64, error) {
		return float64(s.slots.Used()), nil
	})
	return s
}

var errRestarting = fault.New(fault.Restarting, "the server is restarting; connect again, and repeat a message with the same mid")

func (s *Server) add(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conns[c] = struct{}{}
	if s.closing {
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

const (
	// A shutdown spreads its closes over a time that grows with their number, so
	// that clients do not all come back at once.
	leastSpread, spreadEach, mostSpread = 500 * time.Millisecond, 200 * time.Microsecond, 5 * time.Second
	// closePatience is how long a client gets to take its last frames.
	closePatience = 2 * time.Second
)

// Shutdown sends every connection what is due and then RESTARTING, each at a
// random moment or when ctx ends. It returns once all have closed or been cut off.
func (s *Server) Shutdown(ctx context.Context) {
	s.mu.Lock()
	s.closing = true
	s.mu.Unlock()
	conns := s.open()
	spread := min(leastSpread+spreadEach*time.Duration(len(conns)), mostSpread)
	moments := make([]time.Duration, len(conns))
	for i := range moments {
		moments[i] = rand.N(spread)
	}
	slices.Sort(moments)
	began := time.Now()
	for i, c := range conns {
		select {
		case <-ctx.Done():
		case <-time.After(moments[i] - time.Since(began)):
		}
		go func() {
			c.step(nil)
			c.stop(errRestarting)
		}()
	}
	cutOff := time.Now().Add(closePatience)
	for left := s.open(); len(left) > 0; left = s.open() {
		if time.Now().After(cutOff) {
			for _, c := range left {
				_ = c.link.Close()
			}
		}
		time.Sleep(10 * time.Millisecond)
	}
}
