package limit

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/db"
)

const (
	day           = 24 * time.Hour
	pruneInterval = time.Minute
	// A sender who has used less than this part of a limit is forgotten at the next prune.
	// So ordinary chats leave nothing in memory, and at most 15% of a day's use goes uncounted.
	negligiblePart = 0.0001
	// maxCounters bounds a Ledger's memory. Past it, the lightest senders are forgotten.
	maxCounters = 100_000
	// A source's use is saved each time it grows by its limit divided by sharedPart. So the
	// database holds only the few heavy senders, and every node can read them all.
	sharedPart = 20
)

// A Ledger counts what each agent, address and visitor has used in the UTC day, across
// nodes and restarts. It is safe for concurrent use.
type Ledger struct {
	db   *db.DB
	node string

	// syncing is held for each exchange with the database, and is taken before mu.
	syncing sync.Mutex
	// cleanedDay is when the rows of past days were last deleted. It is guarded by syncing.
	cleanedDay int64

	// mu guards the fields below, and all that is in the counters.
	mu       sync.Mutex
	counters map[counterKey]*counter
	// changed holds the counters that the next save must look at.
	changed map[*counter]struct{}
}

// A counterKey names an agent's tokens, or else one source's use of something.
type counterKey struct {
	day     int64
	account string
	agent   string
	// digest stands for the source and what it uses, so that the database holds no address or id.
	digest string
}

func (k counterKey) isAgents() bool { return k.digest == "" }

func (k counterKey) compare(other counterKey) int {
	return cmp.Or(
		cmp.Compare(k.day, other.day),
		cmp.Compare(k.digest, other.digest),
		cmp.Compare(k.account, other.account),
		cmp.Compare(k.agent, other.agent),
	)
}

// A counter is one day's use of one thing.
type counter struct {
	key counterKey
	// limit is the one that was last applied. It is 0 if there is none.
	limit int
	// spent is all the use that this node knows of.
	spent int
	// unsaved is this node's part of it that the database lacks.
	unsaved int

	// The rest is for tokens.

	// turns counts the Reservations that refer to the counter.
	turns int
	// reserved is the sum of their estimates.
	reserved int
	// running is the most that this node's requests to models may yet cost.
	running int
	// overrun is how far an agent's requests have lately passed their most. It fades with each request.
	overrun int
	// claim is this node's part of the limit.
	claim claim
}

func today() int64 { return time.Now().Unix() / int64(day/time.Second) }

func untilTomorrow() time.Duration { return time.Until(time.Now().Truncate(day).Add(day)) }

// sourceKey names today's counter of what a source uses.
func (l *Ledger) sourceKey(what string, who source) counterKey {
	key := counterKey{day: today()}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %q %q %v", l.db.ID, key.day, what, who.visitor, who.address))
	key.digest = base64.RawURLEncoding.EncodeToString(sum[:15])
	return key
}

// counter finds or makes a counter. The caller holds mu.
func (l *Ledger) counter(key counterKey) *counter {
	c := l.counters[key]
	if c == nil {
		c = &counter{key: key}
		l.counters[key] = c
	}
	return c
}

// add counts some use. The caller holds mu.
func (l *Ledger) add(c *counter, amount int) {
	c.spent += amount
	c.unsaved += amount
	if c.key.isAgents() || c.unsaved >= c.limit/sharedPart {
		l.changed[c] = struct{}{}
	}
}

// charge counts all the charges for today, or refuses with RATE_LIMITED and counts none.
func (l *Ledger) charge(charges []rateCharge) error {
	if len(charges) == 0 {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()

	counters := make([]*counter, len(charges))
	for i, charge := range charges {
		c := l.counter(l.sourceKey(charge.rate.setting, charge.share.source))
		c.limit = charge.share.limit
		if c.spent > 0 && c.spent+charge.amount > c.limit {
			why := fmt.Sprintf("%v may "+charge.rate.usage+" a day", charge.share.source, c.limit)
			return refusal(fault.RateLimited, charge.rate.setting, untilTomorrow(), why)
		}
		counters[i] = c
	}
	for i, c := range counters {
		l.add(c, charges[i].amount)
	}
	return nil
}

// prune forgets the counters of past days and of negligible senders. If too many remain,
// it also forgets the lighter half of the senders.
func (l *Ledger) prune() {
	l.mu.Lock()
	defer l.mu.Unlock()
	currentDay := today()
	kept := map[counterKey]*counter{} // a new map, since an emptied one keeps its memory
	var idleSenders []*counter
	for key, c := range l.counters {
		_, changed := l.changed[c]
		switch {
		case key.day < currentDay:
		case key.isAgents() || c.turns > 0 || changed:
			kept[key] = c
		case c.partUsed() >= negligiblePart:
			idleSenders = append(idleSenders, c)
		}
	}

	if len(idleSenders) > maxCounters {
		slices.SortFunc(idleSenders, func(a, b *counter) int { return cmp.Compare(a.partUsed(), b.partUsed()) })
		idleSenders = idleSenders[len(idleSenders)/2:]
	}
	for _, c := range idleSenders {
		kept[c.key] = c
	}
	l.counters = kept
}

// partUsed is 1 or more for a counter that only another node has used.
func (c *counter) partUsed() float64 { return float64(c.spent) / float64(max(1, c.limit)) }
