package stream

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// maxPendingChanges is how far a Feed may lag before it is left to the poll.
	maxPendingChanges = 1024
	// pollOverlap covers slow commits and clocks that differ between nodes.
	pollOverlap = 10 * time.Second
	// feedMemory is how long a Feed remembers a quiet session.
	feedMemory = 3 * pollOverlap
)

// A Change says that a session has moved to Head, or was erased. If the news of an
// erasure is lost, it is reported late, maybe after a newer session with the same Key.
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

	mu sync.Mutex
	// pending holds the news since the last call of Next, by session ID.
	pending map[int64]Change
	// stale means that news may be missing, so Next must poll the log.
	stale bool

	// The rest belongs to Next.

	// Every event before since has been reported, or preceded the Feed.
	since    time.Time
	lastPoll time.Time
	reported map[int64]lastReport
	// Every erasure before erasuresFrom has been reported, or preceded the Feed.
	erasuresFrom time.Time
	// erased holds when each of the later ones was reported.
	erased map[int64]time.Time
}

// A lastReport is where a session stood when a Feed last reported it.
type lastReport struct {
	seq int64
	at  time.Time
}

// FollowAgent starts a Feed. wake has the same duties as for Follow.
func (l *Log) FollowAgent(account, agent string, wake func()) *Feed {
	now := time.Now()
	f := &Feed{
		log:      l,
		agent:    Key{Account: account, Agent: agent},
		wake:     wake,
		pending:  map[int64]Change{},
		stale:    true,
		since:    now,
		reported: map[int64]lastReport{},

		erasuresFrom: now,
		erased:       map[int64]time.Time{},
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
	pending, stale := f.takePending()
	if pending == nil {
		return nil, nil
	}

	began := time.Now()
	var erasuresFrom time.Time
	var pollErr error
	if stale {
		pollErr = f.poll(ctx, pending)
	}
	if stale && pollErr == nil {
		erasuresFrom, pollErr = f.pollErasures(ctx, pending)
	}
	changes, err := f.report(ctx, pending)
	if err != nil {
		return changes, err
	}

	if stale && pollErr == nil {
		f.lastPoll = began
		f.forget(began.Add(-feedMemory))
		f.forgetErasures(erasuresFrom)
	}
	return changes, pollErr
}

// takePending returns nil if there is neither news nor a need to poll.
func (f *Feed) takePending() (pending map[int64]Change, stale bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.stale && len(f.pending) == 0 {
		return nil, false
	}
	pending = f.pending
	stale = f.stale
	f.pending = map[int64]Change{}
	f.stale = false
	return pending, stale
}

// report returns the pending changes that are new, each with its After, and remembers them.
func (f *Feed) report(ctx context.Context, pending map[int64]Change) ([]Change, error) {
	oldestFirst := slices.SortedFunc(maps.Values(pending), func(a, b Change) int {
		return a.Head.UpdatedAt.Compare(b.Head.UpdatedAt)
	})

	var changes []Change
	for _, c := range oldestFirst {
		last, known := f.reported[c.Head.ID]
		switch {
		case !f.erased[c.Head.ID].IsZero():
			continue
		case c.Erased:
			f.erased[c.Head.ID] = time.Now()
		case known && last.seq >= c.Head.Seq:
			continue
		case known:
			c.After = last.seq
		default:
			start, err := f.seqAtStart(ctx, c.Head)
			if err != nil {
				return changes, err
			}
			c.After = min(c.After, start)
		}
		f.reported[c.Head.ID] = lastReport{seq: c.Head.Seq, at: c.Head.UpdatedAt}

		moved := c.After < c.Head.Seq
		running := c.Head.LeaseToken != 0
		if c.Erased || moved || running {
			changes = append(changes, c)
		}
	}
	return changes, nil
}

// seqAtStart returns the seq of the session's last event before f.since.
func (f *Feed) seqAtStart(ctx context.Context, h Head) (seq int64, err error) {
	since := f.since.UnixMilli()
	if h.CreatedAt.UnixMilli() >= since {
		return 0, nil
	}
	const query = `SELECT seq FROM events WHERE session = $1 AND ts < $2 ORDER BY seq DESC LIMIT 1`
	_, err = f.log.db.Row(ctx, query, []any{h.ID, since}, &seq)
	return seq, err
}

// forget drops the sessions that have been quiet since a time, and moves f.since up to it.
func (f *Feed) forget(before time.Time) {
	if !before.After(f.since) {
		return
	}
	f.since = before
	maps.DeleteFunc(f.reported, func(_ int64, r lastReport) bool {
		return r.at.UnixMilli() < before.UnixMilli()
	})
}

// merge adds a change to pending, where it joins any earlier one of the same session.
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

func (h *hub) notifyFeeds(c Change) {
	h.feedsMu.RLock()
	defer h.feedsMu.RUnlock()
	for f := range h.feeds[Key{Account: c.Head.Account, Agent: c.Head.Agent}] {
		f.mu.Lock()
		if len(f.pending) < maxPendingChanges {
			merge(f.pending, c)
		} else {
			f.stale = true
		}
		f.mu.Unlock()
		f.wake()
	}
}
