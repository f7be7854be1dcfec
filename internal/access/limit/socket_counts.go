package limit

import (
	"fmt"
	"net/netip"
	"sync"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
)

const (
	// socketRetryAfter is how long a client from a full address is told to wait.
	socketRetryAfter = 5 * time.Second
	// An address may have this many subscriptions for each socket that it may have.
	subscriptionsPerAllowedSocket = 5
)

// SocketCounts counts visitors' sockets by address. A browser shows its key only in
// its first frame, so a socket counts as a visitor's until it has shown one.
type SocketCounts struct {
	limit     int
	onRefusal func(error)

	mu        sync.Mutex
	byAddress map[netip.Addr]int
	// subscriptions counts those on the sockets.
	subscriptions map[netip.Addr]int
}

// NewSocketCounts returns SocketCounts that are safe for concurrent use. onRefusal
// is called once for each socket that is refused.
func NewSocketCounts(c Config, onRefusal func(error)) *SocketCounts {
	return &SocketCounts{
		limit:         c.SocketsPerAddress,
		onRefusal:     onRefusal,
		byAddress:     map[netip.Addr]int{},
		subscriptions: map[netip.Addr]int{},
	}
}

// A SocketClaim is one socket's claim on its address's limit. A nil SocketClaim has no limit.
type SocketClaim struct {
	counts  *SocketCounts
	address netip.Addr

	// These are guarded by counts.mu.
	counted  bool
	released bool
	refused  bool
}

// Claim returns a SocketClaim that is not counted yet.
func (s *SocketCounts) Claim(address netip.Addr) *SocketClaim {
	return &SocketClaim{counts: s, address: address}
}

// TryAcquire counts the socket if its address has room, and reports whether the
// socket may stay. A claim that is counted or released already may.
func (c *SocketClaim) TryAcquire() bool {
	if c == nil {
		return true
	}
	c.counts.mu.Lock()
	defer c.counts.mu.Unlock()
	if c.counted || c.released {
		return true
	}
	if c.counts.limit != 0 && c.counts.byAddress[c.address] >= c.counts.limit {
		return false
	}
	c.counts.byAddress[c.address]++
	c.counted = true
	return true
}

// Acquire is TryAcquire for a caller that turns the client away if there is no room.
// It fails with RATE_LIMITED.
func (c *SocketClaim) Acquire() error {
	if c.TryAcquire() {
		return nil
	}
	why := fmt.Sprintf("this address has %d visitors' sockets open, which is the limit", c.counts.limit)
	err := refusal(fault.RateLimited, "limits.socketsPerAddress", socketRetryAfter, why)
	first := c.markRefused()
	if first {
		c.counts.onRefusal(err)
	}
	return err
}

func (c *SocketClaim) markRefused() (first bool) {
	c.counts.mu.Lock()
	defer c.counts.mu.Unlock()
	first = !c.refused
	c.refused = true
	return first
}

// Release stops counting the socket for good: it has closed, or it is a user's.
func (c *SocketClaim) Release() {
	if c == nil {
		return
	}
	c.counts.mu.Lock()
	defer c.counts.mu.Unlock()
	if c.counted {
		c.counts.byAddress[c.address]--
		if c.counts.byAddress[c.address] == 0 {
			delete(c.counts.byAddress, c.address)
		}
	}
	c.counted = false
	c.released = true
}

// IsVisitors reports whether the socket is open and has shown no key.
func (c *SocketClaim) IsVisitors() bool {
	if c == nil {
		return false
	}
	c.counts.mu.Lock()
	defer c.counts.mu.Unlock()
	return !c.released
}

// AddSubscription counts a visitor's subscription against the address, or refuses it with
// RATE_LIMITED. If it succeeds, RemoveSubscription must follow.
func (c *SocketClaim) AddSubscription() error {
	if c == nil {
		return nil
	}
	c.counts.mu.Lock()
	defer c.counts.mu.Unlock()
	limit := c.counts.limit * subscriptionsPerAllowedSocket
	if limit != 0 && c.counts.subscriptions[c.address] >= limit {
		why := fmt.Sprintf("this address has %d visitors' subscriptions, which is the limit", limit)
		return refusal(fault.RateLimited, "limits.socketsPerAddress", socketRetryAfter, why)
	}
	c.counts.subscriptions[c.address]++
	return nil
}

// RemoveSubscription undoes AddSubscription.
func (c *SocketClaim) RemoveSubscription() {
	if c == nil {
		return
	}
	c.counts.mu.Lock()
	defer c.counts.mu.Unlock()
	c.counts.subscriptions[c.address]--
	if c.counts.subscriptions[c.address] == 0 {
		delete(c.counts.subscriptions, c.address)
	}
}
