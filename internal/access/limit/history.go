package limit

import (
	"net/netip"
	"sync"
	"time"
)

// readsPerAddress is how many reads of history an address runs at once. The size of a read
// is known only afterwards, so this bounds how far a burst can overdraw the rate. It also
// leaves the database's readers to others.
const readsPerAddress = 2

var historyBytes = &rate{setting: "limits.addressHistoryBytesPerMinute", usage: "read %d bytes of history"}

// History meters what visitors read from the database. It is safe for concurrent use.
type History struct {
	perMinute int
	minute    rateBuckets

	mu      sync.Mutex
	readers map[netip.Addr]*addressReaders
}

type addressReaders struct {
	// running has an element for each read that is under way.
	running chan struct{}
	// count includes those that wait. It is guarded by History.mu.
	count int
}

// NewHistory returns a History that has counted nothing.
func NewHistory(c Config) *History {
	return &History{
		perMinute: c.AddressHistoryBytesPerMinute,
		minute:    rateBuckets{fullAt: map[bucket]time.Time{}},
		readers:   map[netip.Addr]*addressReaders{},
	}
}

// Read calls read, and counts the bytes that it reports. If the sender has read too much
// already, it refuses with RATE_LIMITED instead. read must not wait for the client.
func (h *History) Read(s Sender, read func() (bytes int)) error {
	shares := s.shares(h.perMinute)
	if len(shares) == 0 {
		read()
		return nil
	}

	readers := h.join(s.Address)
	defer h.leave(s.Address, readers)
	if err := h.minute.charge(chargesOf(historyBytes, shares, 1), func() error { return nil }); err != nil {
		return err
	}
	h.minute.force(chargesOf(historyBytes, shares, read()))
	return nil
}

// join waits until the address may begin a read.
func (h *History) join(address netip.Addr) *addressReaders {
	h.mu.Lock()
	readers := h.readers[address]
	if readers == nil {
		readers = &addressReaders{running: make(chan struct{}, readsPerAddress)}
		h.readers[address] = readers
	}
	readers.count++
	h.mu.Unlock()

	readers.running <- struct{}{}
	return readers
}

func (h *History) leave(address netip.Addr, readers *addressReaders) {
	<-readers.running

	h.mu.Lock()
	defer h.mu.Unlock()
	readers.count--
	if readers.count == 0 {
		delete(h.readers, address)
	}
}
