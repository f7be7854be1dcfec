package limit

import (
	"container/list"
	"context"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"sync"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
)

const (
	// SmallBytes is what any connection may hold without being counted.
	SmallBytes = 64 << 10

	// reservablePercent of each limit is for Reserve, and the rest is left to Force.
	reservablePercent = 75
	// stallTime is how long a connection may hold bytes without progress before others may take its room.
	stallTime = 2 * time.Second
	// roomTimeout is how long Await waits.
	roomTimeout      = 5 * time.Second
	roomPollInterval = 20 * time.Millisecond

	// The fixed limits on requests that are still arriving.
	incomingBytes        = 320 << 20
	addressIncomingBytes = 100 << 20
)

// Buffers bounds the bytes that connections hold in one direction, for the node and for
// each address. One connection alone always has room. It is safe for concurrent use.
type Buffers struct {
	node    bufferLimit
	address bufferLimit

	mu       sync.Mutex
	used     int
	byClient map[Client]int
	// holds lists each counted *Hold, the one that has gone longest without progress first.
	holds list.List
}

type bufferLimit struct {
	bytes   int
	setting string
	// problem takes the limit.
	problem string
}

// NewUnsentBuffers bounds what waits to be written to clients.
func NewUnsentBuffers(c Config) *Buffers {
	return &Buffers{
		node:     bufferLimit{c.UnsentBytes, "limits.unsentBytes", "the server has nearly %d bytes that clients have yet to read"},
		address:  bufferLimit{c.AddressUnsentBytes, "limits.addressUnsentBytes", "this address has yet to read nearly %d bytes"},
		byClient: map[Client]int{},
	}
}

// NewIncomingBuffers bounds the large requests that are arriving.
func NewIncomingBuffers() *Buffers {
	return &Buffers{
		node:     bufferLimit{incomingBytes, "large requests", "the server is receiving %d bytes of requests"},
		address:  bufferLimit{addressIncomingBytes, "large requests", "this address is sending %d bytes of requests"},
		byClient: map[Client]int{},
	}
}

// Used is how many bytes are counted.
func (b *Buffers) Used() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}

// A Client is who a connection counts against. The users with keys at one address may
// hold half of the node's limit, and the visitors there have the address's limit.
type Client struct {
	Address netip.Addr
	HasKey  bool
}

func (b *Buffers) limitOf(client Client) bufferLimit {
	if client.HasKey {
		return bufferLimit{bytes: b.node.bytes / 2, setting: b.node.setting, problem: b.address.problem}
	}
	return b.address
}

// A Hold is one connection's room, for one goroutine at a time. Each method takes all
// that the connection needs, and not an amount to add.
type Hold struct {
	buffers *Buffers
	// identify is called for each large amount, as a socket may show its key late.
	identify func() Client
	// disconnect, if set, lets others take the room of a connection that has stalled.
	disconnect func()
	// size is what the Hold was last granted. Only its own goroutine reads it, so it needs no lock.
	size int

	// These are guarded by buffers.mu. entry is nil while nothing is counted, as after a disconnection.
	entry   *list.Element
	counted int
	client  Client
	since   time.Time
}

// NewHold returns a Hold with no room yet. disconnect may be nil.
func (b *Buffers) NewHold(identify func() Client, disconnect func()) *Hold {
	return &Hold{buffers: b, identify: identify, disconnect: disconnect}
}

// Reserve takes room for bytes that the connection is about to hold, or refuses with BUSY.
func (h *Hold) Reserve(bytes int) error {
	return h.grow(bytes, reservablePercent, stallTime)
}

// Await is Reserve, but waits a few seconds for room.
func (h *Hold) Await(ctx context.Context, bytes int) error {
	began := time.Now()
	for {
		err := h.Reserve(bytes)
		if err == nil || time.Since(began) > roomTimeout {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(roomPollInterval + rand.N(roomPollInterval)):
		}
	}
}

// Force takes room for bytes that the connection already holds. To make room, it
// disconnects the connections that have gone longest without progress.
func (h *Hold) Force(bytes int) {
	_ = h.grow(bytes, 100, 0) // it fails only if the others cannot be disconnected
}

// Progress records that the client has taken some bytes, and so has not stalled.
func (h *Hold) Progress() {
	if h.size == 0 {
		return
	}
	h.buffers.mu.Lock()
	defer h.buffers.mu.Unlock()
	if h.entry != nil {
		h.buffers.holds.MoveToBack(h.entry)
		h.since = time.Now()
	}
}

// Release gives all the room back.
func (h *Hold) Release() {
	if h.size == 0 {
		return
	}
	h.size = 0
	h.buffers.mu.Lock()
	defer h.buffers.mu.Unlock()
	h.buffers.uncount(h)
}

// grow counts bytes within a percentage of each limit. It may disconnect those that have made no progress for patience.
func (h *Hold) grow(bytes, percent int, patience time.Duration) error {
	if bytes <= max(h.size, SmallBytes) {
		return nil
	}
	client := h.identify()
	b := h.buffers
	b.mu.Lock()
	defer b.mu.Unlock()

	request := roomRequest{hold: h, bytes: bytes, percent: percent, patience: patience}
	if err := b.makeRoom(request, b.limitOf(client), &client); err != nil {
		return err
	}
	if err := b.makeRoom(request, b.node, nil); err != nil {
		return err
	}

	b.uncount(h)
	h.entry = b.holds.PushBack(h)
	h.counted = bytes
	h.client = client
	h.since = time.Now()
	b.used += bytes
	b.byClient[client] += bytes
	h.size = bytes
	return nil
}

type roomRequest struct {
	hold     *Hold
	bytes    int
	percent  int
	patience time.Duration
}

// makeRoom makes the request fit the limit of a client, or of the node if client is
// nil. The caller holds mu.
func (b *Buffers) makeRoom(r roomRequest, limit bufferLimit, client *Client) error {
	fits := func() bool {
		others := b.used - r.hold.counted
		if client != nil {
			others = b.byClient[*client] - r.hold.counted
		}
		return limit.bytes == 0 || others <= 0 || others+r.bytes <= percentOf(limit.bytes, r.percent)
	}

	entry := b.holds.Front()
	for !fits() {
		if entry == nil || time.Since(entry.Value.(*Hold).since) < r.patience {
			return refusal(fault.Busy, limit.setting, time.Second, fmt.Sprintf(limit.problem, limit.bytes))
		}
		other := entry.Value.(*Hold)
		entry = entry.Next()
		competes := client == nil || other.client == *client
		if competes && other != r.hold && other.disconnect != nil {
			b.uncount(other)
			go other.disconnect()
		}
	}
	return nil
}

// uncount is for a caller that holds mu.
func (b *Buffers) uncount(h *Hold) {
	if h.entry == nil {
		return
	}
	b.holds.Remove(h.entry)
	b.used -= h.counted
	b.byClient[h.client] -= h.counted
	if b.byClient[h.client] == 0 {
		delete(b.byClient, h.client)
	}
	h.entry = nil
	h.counted = 0
}
