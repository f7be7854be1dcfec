package limit

import (
	"cmp"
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
	keys      rateTable[string]
	visitors  rateTable[string]
	addresses rateTable[netip.Addr]
}

// NewRates returns Rates that are safe for concurrent use.
func NewRates(c Config) *Rates {
	perAddress := c.VisitorTurnsPerMinute * visitorsPerAddress
	if c.AddressTurnsPerMinute != nil {
		perAddress = *c.AddressTurnsPerMinute
	}

	return &Rates{
		keys: rateTable[string]{
			perMinute: c.KeyTurnsPerMinute,
			setting:   "limits.keyTurnsPerMinute",
			subject:   "this key",
		},
		visitors: rateTable[string]{
			perMinute: c.VisitorTurnsPerMinute,
			setting:   "limits.visitorTurnsPerMinute",
			subject:   "this visitor",
		},
		addresses: rateTable[netip.Addr]{
			perMinute: perAddress,
			setting:   "limits.addressTurnsPerMinute",
			subject:   "this address",
		},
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

// A rateTable holds a token bucket for each sender of one kind.
type rateTable[K comparable] struct {
	perMinute int
	// setting and subject name the limit and whom it binds, for a refusal.
	setting string
	subject string

	mu sync.Mutex
	// Each minute recent replaces older. A bucket that is dropped so was left alone
	// for a minute, and was full.
	recent  map[K]*rate.Limiter
	older   map[K]*rate.Limiter
	rotated time.Time
}

// charge takes a token if there is one and if next, which may be nil, succeeds too.
// The zero id has no limit.
func (t *rateTable[K]) charge(id K, next func() error) error {
	if next == nil {
		next = func() error { return nil }
	}
	var zero K
	if t.perMinute == 0 || id == zero {
		return next()
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	bucket := t.bucket(id, now)
	lacking := 1 - bucket.TokensAt(now)
	if lacking > 0 {
		wait := time.Duration(lacking * float64(time.Minute) / float64(t.perMinute))
		why := fmt.Sprintf("%s may send %d messages a minute", t.subject, t.perMinute)
		return refusal(fault.RateLimited, t.setting, wait, why)
	}

	if err := next(); err != nil {
		return err
	}
	bucket.AllowN(now, 1)
	return nil
}

// bucket finds or makes a sender's bucket. The caller holds mu.
func (t *rateTable[K]) bucket(id K, now time.Time) *rate.Limiter {
	if now.Sub(t.rotated) >= time.Minute {
		t.older = t.recent
		t.recent = map[K]*rate.Limiter{}
		t.rotated = now
	}

	bucket := cmp.Or(t.recent[id], t.older[id])
	if bucket == nil {
		bucket = rate.NewLimiter(rate.Limit(t.perMinute)/60, t.perMinute)
	}
	t.recent[id] = bucket
	return bucket
}
