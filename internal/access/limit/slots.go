package limit

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
)

// Slots counts what a node holds at once, such as turns or sockets.
type Slots struct {
	limit         int64
	setting, what string
	used          atomic.Int64
}

// TurnSlots bounds running turns.
func TurnSlots(c Config) *Slots {
	return &Slots{limit: int64(c.ConcurrentTurns), setting: "limits.concurrentTurns", what: "running turns"}
}

// SocketSlots bounds open sockets and event streams.
func SocketSlots(c Config) *Slots {
	return &Slots{limit: int64(c.Sockets), setting: "limits.sockets", what: "open sockets"}
}

// A Slot is for one goroutine at a time. The zero Slot holds nothing.
type Slot struct{ of *Slots }

// Take returns a Slot, or refuses with BUSY.
func (s *Slots) Take() (Slot, error) {
	for used := s.used.Load(); s.limit == 0 || used < s.limit; used = s.used.Load() {
		if s.used.CompareAndSwap(used, used+1) {
			return Slot{s}, nil
		}
	}
	return Slot{}, refusal(fault.Busy, s.setting, time.Second, fmt.Sprintf("the server is at its limit of %d %s", s.limit, s.what))
}

// Force returns a Slot even past the limit, for work that was promised earlier.
func (s *Slots) Force() Slot {
	s.used.Add(1)
	return Slot{s}
}

// Used is how many are held.
func (s *Slots) Used() int64 { return s.used.Load() }

// Held reports whether the Slot has yet to be released.
func (s *Slot) Held() bool { return s.of != nil }

// Release frees the Slot. Repeating it does nothing.
func (s *Slot) Release() {
	if s.Held() {
		s.of.used.Add(-1)
		s.of = nil
	}
}
