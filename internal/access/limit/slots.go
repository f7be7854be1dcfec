package limit

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
)

// Slots counts what a node holds at once, such as turns or sockets.
type Slots struct {
	limit int64
	// setting and noun name the limit and what it counts, for a refusal.
	setting string
	noun    string

	used atomic.Int64
}

// TurnSlots bounds running turns.
func TurnSlots(c Config) *Slots {
	return &Slots{limit: int64(c.ConcurrentTurns), setting: "limits.concurrentTurns", noun: "running turns"}
}

// SocketSlots bounds open sockets and event streams.
func SocketSlots(c Config) *Slots {
	return &Slots{limit: int64(c.Sockets), setting: "limits.sockets", noun: "open sockets"}
}

// Acquire takes one slot, or refuses with BUSY. The caller must call Release exactly once.
func (s *Slots) Acquire() error {
	for {
		used := s.used.Load()
		if s.limit != 0 && used >= s.limit {
			why := fmt.Sprintf("the server is at its limit of %d %s", s.limit, s.noun)
			return refusal(fault.Busy, s.setting, time.Second, why)
		}
		if s.used.CompareAndSwap(used, used+1) {
			return nil
		}
	}
}

// Release frees a slot that Acquire took.
func (s *Slots) Release() { s.used.Add(-1) }

// Used is how many slots are held.
func (s *Slots) Used() int64 { return s.used.Load() }

// A Slot is one held slot, for one goroutine at a time. The zero Slot holds nothing.
type Slot struct{ slots *Slots }

// Take is Acquire for a caller that may release the slot more than once.
func (s *Slots) Take() (Slot, error) {
	if err := s.Acquire(); err != nil {
		return Slot{}, err
	}
	return Slot{slots: s}, nil
}

// Force returns a Slot even past the limit, for work that was promised earlier.
func (s *Slots) Force() Slot {
	s.used.Add(1)
	return Slot{slots: s}
}

// Held reports whether the Slot has yet to be released.
func (s *Slot) Held() bool { return s.slots != nil }

// Release frees the Slot. Repeating it does nothing.
func (s *Slot) Release() {
	if s.Held() {
		s.slots.Release()
		s.slots = nil
	}
}
