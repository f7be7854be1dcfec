package stream

import (
	"context"
	"database/sql"
	"slices"
	"time"
)

// markFeedsStale makes every Feed poll the log at its next call of Next.
func (h *hub) markFeedsStale() {
	h.feedsMu.RLock()
	defer h.feedsMu.RUnlock()
	for _, feeds := range h.feeds {
		for f := range feeds {
			f.markStale()
		}
	}
}

func (f *Feed) markStale() {
	f.mu.Lock()
	f.stale = true
	f.mu.Unlock()
	f.wake()
}

// poll adds to pending the changes of which no news came. The first also adds the
// sessions that have a turn running. After an error, pending has what was found so far.
func (f *Feed) poll(ctx context.Context, pending map[int64]Change) error {
	from := f.lastPoll.Add(-pollOverlap)
	var running []Head
	var err error
	if f.lastPoll.IsZero() {
		const where = `id IN (SELECT id FROM sessions WHERE lease_node IS NOT NULL) AND account = $1 AND agent = $2`
		running, err = f.log.heads(ctx, where, f.agent.Account, f.agent.Agent)
		if err != nil {
			return err
		}
		from = f.since
	}

	missed, err := f.missedSince(ctx, from, pending)
	for _, head := range slices.Concat(running, missed) {
		merge(pending, Change{Head: head, After: head.Seq})
	}
	return err
}

// missedSince loads the sessions that were updated since a time and have events that are
// neither reported nor pending. With an error it returns those loaded so far.
func (f *Feed) missedSince(ctx context.Context, from time.Time, pending map[int64]Change) ([]Head, error) {
	const query = `SELECT id, name, seq FROM sessions WHERE account = $1 AND agent = $2 AND updated_at >= $3`
	args := []any{f.agent.Account, f.agent.Agent, max(from.UnixMilli(), f.since.UnixMilli())}

	var keys []Key
	err := f.log.db.Rows(ctx, query, args, func(rows *sql.Rows) error {
		var id, seq int64
		key := f.agent
		if err := rows.Scan(&id, &key.Session, &seq); err != nil {
			return err
		}
		if seq > f.reported[id].seq && seq > pending[id].Head.Seq {
			keys = append(keys, key)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	var heads []Head
	for _, key := range keys {
		head, err := f.log.Load(ctx, key)
		if head.Seq > 0 {
			heads = append(heads, head)
		}
		if err != nil {
			return heads, err
		}
	}
	return heads, nil
}
