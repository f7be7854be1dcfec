package limit

import (
	"fmt"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/turnway/turnway/internal/base/fault"
)

// visitorsPerAddress sizes an address's default rate: an office or a mobile
// network puts many visitors behind one.
const visitorsPerAddress = 100

// A Sender is who a turn is counted against: a key, or a visitor and their
// address. The zero Sender has no rate.
type Sender struct {
	Key     string
	Visitor string
	Address netip.Addr
}

// Rates counts turns. A sender may use a minute's worth at once.
type Rates struct {
	keys, visitors meter[string]
	addresses      meter[netip.Addr]
}

// NewRates returns Rates that are safe for concurrent use.
func NewRates(c Config) *Rates {
	perAddress := c.VisitorTurnsPerMinute * visitorsPerAddress
	if c.AddressTurnsPerMinute != nil {
		perAddress = *c.AddressTurnsPerMinute
	}
	return &Rates{
		keys:      meter[string]{perMinute: c.KeyTurnsPerMinute, setting: "limits.keyTurnsPerMinute", whose: "this key"},
		visitors:  meter[string]{perMinute: c.VisitorTurnsPerMinute, setting: "limits.visitorTurnsPerMinute", whose: "this visitor"},
		addresses: meter[netip.Addr]{perMinute: perAddress, setting: "limits.addressTurnsPerMinute", whose: "this address"},
	}
}

// Charge counts one turn, or refuses it with RATE_LIMITED and counts nothing.
func (r *Rates) Charge(s Sender) error {
	if s.Key != "" {
		return r.keys.charge(s.Key, nil)
	}
	// The address comes first, so that one which is over its rate cannot grow the
	// table of visitors.
	return r.addresses.charge(s.Address, func() error { return r.visitors.charge(s.Visitor, nil) })
}

type meter[K comparable] struct {
	perMinute      int
	setting, whose string

	mu sync.Mutex
	// A bucket left alone for a minute is full, so older is dropped at that pace.
	recent, older map[K]*rate.Limiter
	aged          time.Time
}

// charge takes a token if there is one and also, when given, agrees.
func (m *meter[K]) charge(id K, also func() error) error {
	var nobody K
	if also == nil {
		also = func() error { return nil }
	}
	if m.perMinute == 0 || id == nobody {
		return also()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	bucket := m.bucket(id, now)
	if lacking := 1 - bucket.TokensAt(now); lacking > 0 {
		wait := time.Duration(lacking * float64(time.Minute) / float64(m.perMinute))
		return refusal(fault.RateLimited, m.setting, wait, fmt.Sprintf("%s may send %d messages a minute", m.whose, m.perMinute))
	}
	if err := also(); err != nil {
		return err
	}
	bucket.AllowN(now, 1)
	return nil
}

func (m *meter[K]) bucket(id K, now time.Time) *rate.Limiter {
	if now.Sub(m.aged) >= time.Minute {
		m.recent, m.older, m.aged = map[K]*rate.Limiter{}, m.recent, now
	}
	if m.recent[id] == nil {
		m.recent[id] = m.older[id]
		if m.recent[id] == nil {
			m.recent[id] = rate.NewLimiter(rate.Limit(m.perMinute)/60, m.perMinute)
		}
	}
	return m.recent[id]
}
