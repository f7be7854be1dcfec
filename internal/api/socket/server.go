package socket

import (
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/turnway/turnway/internal/base/fault"
)

// Options are a Server's limits and its logger. Fill in every field.
type Options struct {
	Limiter Limiter
	// MessageBytes bounds a client's message; 0 lifts the bound.
	MessageBytes int
	// CheckMessage sees each message before the Handler does. An error closes the connection.
	CheckMessage func(message []byte) error
	Logger       *slog.Logger
}

// A Server keeps track of open connections, which fasthttp no longer does once
// it has handed them over.
type Server struct {
	options Options
	// queues holds one writeQueue for each processor.
	queues []writeQueue

	mu           sync.Mutex
	conns        map[*conn]struct{}
	shuttingDown bool
}

// NewServer returns a Server that is safe for concurrent use.
func NewServer(options Options) *Server {
	return &Server{
		options: options,
		queues:  make([]writeQueue, runtime.GOMAXPROCS(0)),
		conns:   map[*conn]struct{}{},
	}
}

// Each calls visit with every open connection's handler, which may be running at the time.
func (s *Server) Each(visit func(Handler)) {
	for _, c := range s.openConns() {
		visit(c.handler)
	}
}

func (s *Server) add(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conns[c] = struct{}{}
	if s.shuttingDown {
		c.stop(errRestarting)
	}
}

func (s *Server) remove(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c)
}

func (s *Server) openConns() []*conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	conns := make([]*conn, 0, len(s.conns))
	return slices.AppendSeq(conns, maps.Keys(s.conns))
}

// clientError returns what a client is told of err, or nil if err is nil. It logs
// an internal error, whose cause the client does not see.
func (s *Server) clientError(err error) *fault.Error {
	if err == nil {
		return nil
	}
	failure := fault.From(err)
	if failure.Code == fault.Internal && failure.Unwrap() != nil {
		s.options.Logger.Error("a connection failed", "error", err)
	}
	return failure
}
