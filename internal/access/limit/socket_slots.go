package limit

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
)

// SocketSlots counts a node's open sockets and event streams. It is safe for concurrent use.
type SocketSlots struct {
	limit int64
	used  atomic.Int64
}

// NewSocketSlots returns SocketSlots that are all free.
func NewSocketSlots(c Config) *SocketSlots {
	return &SocketSlots{limit: int64(c.Sockets)}
}

// Acquire takes one slot, or refuses with BUSY. The caller must call Release exactly once.
func (s *SocketSlots) Acquire() error {
	for {
		used := s.used.Load()
		if s.limit != 0 && used >= s.limit {
			why := fmt.Sprintf("the server is at its limit of %d open sockets", s.limit)
			return refusal(fault.Busy, "limits.sockets", time.Second, why)
		}
		if s.used.CompareAndSwap(used, used+1) {
			return nil
		}
	}
}

// Release frees a slot that Acquire took.
func (s *SocketSlots) Release() { s.used.Add(-1) }

// Used is how many slots are held.
func (s *SocketSlots) Used() int64 { return s.used.Load() }
