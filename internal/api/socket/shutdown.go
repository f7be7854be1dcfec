package socket

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
)

const (
	// A shutdown spreads its closes over a time that grows with their number, so
	// that clients do not all come back at once.
	minSpread     = 500 * time.Millisecond
	spreadPerConn = 200 * time.Microsecond
	maxSpread     = 5 * time.Second

	// closeTimeout is how long a client gets to take its last frames.
	closeTimeout      = 2 * time.Second
	closePollInterval = 10 * time.Millisecond
)

var errRestarting = fault.New(fault.Restarting,
	"the server is restarting; connect again, and repeat a message with the same mid")

// Shutdown sends every connection what is due and then RESTARTING, each at a
// random moment or when ctx ends. It returns once all have closed or been cut off.
func (s *Server) Shutdown(ctx context.Context) {
	s.mu.Lock()
	s.shuttingDown = true
	s.mu.Unlock()

	conns := s.openConns()
	delays := closeDelays(len(conns))
	began := time.Now()
	for i, c := range conns {
		select {
		case <-ctx.Done():
		case <-time.After(delays[i] - time.Since(began)):
		}
		go func() {
			c.process(nil)
			c.stop(errRestarting)
		}()
	}

	s.waitUntilClosed()
}

// closeDelays returns a random delay for each of count connections, shortest first.
func closeDelays(count int) []time.Duration {
	spread := min(minSpread+spreadPerConn*time.Duration(count), maxSpread)
	delays := make([]time.Duration, count)
	for i := range delays {
		delays[i] = rand.N(spread)
	}
	slices.Sort(delays)
	return delays
}

// waitUntilClosed returns once no connection is open. It cuts off those that outlast closeTimeout.
func (s *Server) waitUntilClosed() {
	deadline := time.Now().Add(closeTimeout)
	for {
		remaining := s.openConns()
		if len(remaining) == 0 {
			return
		}
		if time.Now().After(deadline) {
			for _, c := range remaining {
				_ = c.wire.Close()
			}
		}
		time.Sleep(closePollInterval)
	}
}
