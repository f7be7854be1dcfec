package stream

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// maxPendingChanges is how far a Feed may lag before it is left to the poll.
	maxPendingChanges = 1024
	// maxPendingErasures is higher, as no poll can find an erased session.
	maxPendingErasures = 16 * maxPendingChanges
	// pollOverlap covers slow commits and clocks that differ between nodes.
	pollOverlap = 10 * time.Second
	// feedMemory is how long a Feed remembers a quiet session.
	feedMemory = 3 * pollOverlap
)

// A Change says that a session has moved to Head, or was erased. An erasure
// leaves nothing in the log, so one whose news is lost is never reported.
type Change struct {
	Head Head
	// After is the session's seq when the Feed last reported it, or else when the
	// Feed began.
	After  int64
	Erased bool
}

// A Feed reports which of an agent's sessions change. It begins with those that
// have a turn running. Next must not run concurrently with itself.
type Feed struct {
	log   *Log
	agent Key
	wake  func()

	mu      sync.Mutex
	pending map[int64]Change
	stale   bool

	// Every event before since has been reported, or preceded the Feed.
	since, polled time.Time
	reported      map[int64]report
}

type report struct {
	seq int64
	at  time.Time
}

// FollowAgent starts a Feed. wake has the same duties as for Follow.
func (l *Log) FollowAgent(account, agent string, wake func()) *Feed {
	f := &Feed{
		log: l, agent: Key{Account: account, Agent: agent}, wake: wake,
		pending: map[int64]Change{}, stale: true, since: time.Now(), reported: map[int64]report{},
	}
	h := l.hub
	h.feedsMu.Lock()
	defer h.feedsMu.Unlock()
	if h.feeds[f.agent] == nil {
		h.feeds[f.agent] = map[*Feed]struct{}{}
	}
	h.feeds[f.agent][f] = struct{}{}
	return f
}

// Close ends the Feed.
func (f *Feed) Close() {
	h := f.log.hub
	h.feedsMu.Lock()
	defer h.feedsMu.Unlock()
	delete(h.feeds[f.agent], f)
	if len(h.feeds[f.agent]) == 0 {
		delete(h.feeds, f.agent)
	}
}

// Next returns the sessions that have changed, each once, oldest change first.
// It may return changes and an error together; what is missing comes later.
func (f *Feed) Next(ctx context.Context) ([]Change, error) {
	f.mu.Lock()
	stale := f.stale
	if !stale && len(f.pending) == 0 {
		f.mu.Unlock()
		return nil, nil
	}
	pending := f.pending
	f.pending = map[int64]Change{}
	f.stale = false
	f.mu.Unlock()

	began := time.Now()
	var err error
	if stale {
		err = f.poll(ctx, pending)
	}
	var changes []Change
	for _, c := range slices.SortedFunc(maps.Values(pending), func(a, b Change) int { return a.Head.UpdatedAt.Compare(b.Head.UpdatedAt) }) {
		last, known := f.reported[c.Head.ID]
		switch {
		case c.Erased:
		case known && last.seq >= c.Head.Seq:
			continue
		case known:
			c.After = last.seq
		default:
			before, err := f.seqBefore(ctx, c.Head)
			if err != nil {
				return changes, err
			}
			c.After = min(c.After, before)
		}
		f.reported[c.Head.ID] = report{c.Head.Seq, c.Head.UpdatedAt}
		if c.Erased || c.After < c.Head.Seq || c.Head.LeaseToken != 0 {
			changes = append(changes, c)
		}
	}
	if stale && err == nil {
		f.polled = began
		f.forget(began.Add(-feedMemory))
	}
	return changes, err
}

// poll adds to pending the changes of which no news came.
func (f *Feed) poll(ctx context.Context, pending map[int64]Change) error {
	var heads []Head
	from := f.polled.Add(-pollOverlap)
	agent := f.agent
	if f.polled.IsZero() {
		running, err := f.log.heads(ctx, `id IN (SELECT id FROM sessions WHERE lease_node IS NOT NULL) AND account = $1 AND agent = $2`, agent.Account, agent.Agent)
		if err != nil {
			return err
		}
		heads = running
		from = f.since
	}
	var moved []Key
	err := f.log.db.Rows(ctx, `SELECT id, name, seq FROM sessions WHERE account = $1 AND agent = $2 AND updated_at >= $3`,
		[]any{agent.Account, agent.Agent, max(from.UnixMilli(), f.since.UnixMilli())}, func(rows *sql.Rows) error {
			var id, seq int64
			key := agent
			if err := rows.Scan(&id, &key.Session, &seq); err != nil {
				return err
			}
			if seq > f.reported[id].seq && seq > pending[id].Head.Seq {
				moved = append(moved, key)
			}
			return nil
		})
	for i := 0; err == nil && i < len(moved); i++ {
		var head Head
		head, err = f.log.Load(ctx, moved[i])
		if head.Seq > 0 {
			heads = append(heads, head)
		}
	}
	for _, head := range heads {
		merge(pending, Change{Head: head, After: head.Seq})
	}
	return err
}

// seqBefore returns the seq of the session's last event before f.since.
func (f *Feed) seqBefore(ctx context.Context, h Head) (seq int64, err error) {
	if since := f.since.UnixMilli(); h.CreatedAt.UnixMilli() < since {
		_, err = f.log.db.Row(ctx, `SELECT seq FROM events WHERE session = $1 AND ts < $2 ORDER BY seq DESC LIMIT 1`, []any{h.ID, since}, &seq)
	}
	return seq, err
}

func (f *Feed) forget(before time.Time) {
	if before.After(f.since) {
		f.since = before
		maps.DeleteFunc(f.reported, func(_ int64, r report) bool { return r.at.UnixMilli() < before.UnixMilli() })
	}
}

func merge(pending map[int64]Change, c Change) {
	if earlier, ok := pending[c.Head.ID]; ok {
		c.After = min(c.After, earlier.After)
		c.Erased = c.Erased || earlier.Erased
		if earlier.Head.Seq > c.Head.Seq {
			c.Head = earlier.Head
		}
	}
	pending[c.Head.ID] = c
}

func (h *hub) tellFeeds(c Change) {
	h.feedsMu.RLock()
	defer h.feedsMu.RUnlock()
	for f := range h.feeds[Key{Account: c.Head.Account, Agent: c.Head.Agent}] {
		f.mu.Lock()
		if len(f.pending) < maxPendingChanges || c.Erased && len(f.pending) < maxPendingErasures {
			merge(f.pending, c)
		} else {
			f.stale = true
		}
		f.mu.Unlock()
		f.wake()
	}
}

func (h *hub) pollFeeds() {
	h.feedsMu.RLock()
	defer h.feedsMu.RUnlock()
	for _, feeds := range h.feeds {
		for f := range feeds {
			f.mu.Lock()
			f.stale = true
			f.mu.Unlock()
			f.wake()
		}
	}
}
