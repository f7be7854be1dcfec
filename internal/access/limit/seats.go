package limit

import (
	"fmt"
	"net/netip"
	"sync"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
)

// Seats counts visitors' sockets by address. A browser shows its key only in its
// first frame, so a socket counts as a visitor's until it has shown one.
type Seats struct {
	limit int

	mu    sync.Mutex
	taken map[netip.Addr]int
}

// NewSeats returns Seats that are safe for concurrent use.
func NewSeats(c Config) *Seats {
	return &Seats{limit: c.SocketsPerAddress, taken: map[netip.Addr]int{}}
}

// A Seat is one socket's claim. A nil Seat has no limit.
type Seat struct {
	of      *Seats
	address netip.Addr
	// Guarded by of.mu.
	seated, left bool
}

// For returns a Seat that has yet to Sit.
func (s *Seats) For(address netip.Addr) *Seat {
	if s.limit == 0 {
		return nil
	}
	return &Seat{of: s, address: address}
}

// Sit counts the socket, unless it is counted or has left, or refuses with RATE_LIMITED.
func (s *Seat) Sit() error {
	if s == nil {
		return nil
	}
	s.of.mu.Lock()
	defer s.of.mu.Unlock()
	switch {
	case s.seated || s.left:
	case s.of.taken[s.address] < s.of.limit:
		s.of.taken[s.address]++
		s.seated = true
	default:
		return refusal(fault.RateLimited, "limits.socketsPerAddress", 5*time.Second, fmt.Sprintf("this address has %d visitors' sockets open, which is the limit", s.of.limit))
	}
	return nil
}

// Leave stops counting the socket for good: it has closed, or is a user's.
func (s *Seat) Leave() {
	if s == nil {
		return
	}
	s.of.mu.Lock()
	defer s.of.mu.Unlock()
	if s.seated {
		s.of.taken[s.address]--
		if s.of.taken[s.address] == 0 {
			delete(s.of.taken, s.address)
		}
	}
	s.seated = false
	s.left = true
}
