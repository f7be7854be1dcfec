package limit

import (
	"fmt"
	"sync"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
)

// TurnSlots counts a node's running turns. No address holds more than a share of them,
// and some are kept for users with keys. It is safe for concurrent use.
type TurnSlots struct {
	limit      int
	perAddress int
	keyReserve int

	mu       sync.Mutex
	used     int
	byKeys   int
	bySource map[source]int
}

// NewTurnSlots returns TurnSlots that are all free.
func NewTurnSlots(c Config) *TurnSlots {
	s := &TurnSlots{
		limit:      c.ConcurrentTurns,
		keyReserve: percentOf(c.ConcurrentTurns, c.KeyReservePercent),
		bySource:   map[source]int{},
	}
	if c.ConcurrentTurns > 1 && c.KeyReservePercent > 0 {
		s.keyReserve = max(1, s.keyReserve)
	}
	if c.ConcurrentTurns > 0 && c.AddressConcurrentPercent > 0 {
		s.perAddress = max(1, percentOf(c.ConcurrentTurns, c.AddressConcurrentPercent))
	}
	return s
}

// A Slot is one held slot, for one goroutine at a time. The zero Slot holds nothing.
type Slot struct {
	slots  *TurnSlots
	sender Sender
}

// Take returns a Slot. It refuses with BUSY if the node is full, or else with RATE_LIMITED
// if the sender has their share.
func (s *TurnSlots) Take(sender Sender) (Slot, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.hasRoomFor(sender) {
		why := fmt.Sprintf("the server is at its limit of %d running turns", s.limit)
		return Slot{}, refusal(fault.Busy, "limits.concurrentTurns", time.Second, why)
	}
	if err := s.checkShares(sender, 1); err != nil {
		return Slot{}, err
	}
	s.add(sender, 1)
	return Slot{slots: s, sender: sender}, nil
}

// CheckQueued refuses a message that would wait for a running turn, if its sender is past
// their share. Such a message gets its Slot from Force.
func (s *TurnSlots) CheckQueued(sender Sender) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.checkShares(sender, 0)
}

// Force returns a Slot even past the limits, for a turn that was promised earlier.
func (s *TurnSlots) Force(sender Sender) Slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(sender, 1)
	return Slot{slots: s, sender: sender}
}

// Used is how many slots are held.
func (s *TurnSlots) Used() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used
}

// The caller of these three holds mu.

func (s *TurnSlots) checkShares(sender Sender, more int) error {
	for _, share := range sender.shares(s.perAddress) {
		if s.bySource[share.source]+more > share.limit {
			why := fmt.Sprintf("%v may have %d turns running at once", share.source, share.limit)
			return refusal(fault.RateLimited, "limits.addressConcurrentPercent", time.Second, why)
		}
	}
	return nil
}

func (s *TurnSlots) hasRoomFor(sender Sender) bool {
	unusedReserve := max(0, s.keyReserve-s.byKeys)
	switch {
	case s.limit == 0:
		return true
	case sender.Key != "":
		// Forced turns may have filled the node, but they do not take the reserve.
		return s.used < s.limit || unusedReserve > 0
	}
	return s.used+unusedReserve < s.limit
}

func (s *TurnSlots) add(sender Sender, turns int) {
	s.used += turns
	if sender.Key != "" {
		s.byKeys += turns
	}
	for _, share := range sender.shares(s.perAddress) {
		s.bySource[share.source] += turns
		if s.bySource[share.source] == 0 {
			delete(s.bySource, share.source)
		}
	}
}

// Held reports whether the Slot has yet to be released.
func (s *Slot) Held() bool { return s.slots != nil }

// Release frees the Slot. Repeating it does nothing.
func (s *Slot) Release() {
	if !s.Held() {
		return
	}
	s.slots.mu.Lock()
	defer s.slots.mu.Unlock()
	s.slots.add(s.sender, -1)
	s.slots = nil
}
