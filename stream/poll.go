package stream

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"
	"time"
)

// pollBatch is how many sessions one query checks.
const pollBatch = 64

var pollQuery = func() string {
	marks := make([]string, pollBatch)
	for i := range marks {
		marks[i] = "$" + strconv.Itoa(i+1)
	}
	return `SELECT id, seq, live, COALESCE(lease_node, '') FROM sessions WHERE id IN (` + strings.Join(marks, ", ") + `)`
}()

// keepPolling compares what this node follows with the log, which is how lost
// news is made good.
func (l *Log) keepPolling(ctx context.Context) {
	ticker := time.NewTicker(l.beatInterval())
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-l.hub.recheck:
		}
		l.hub.pollFeeds()
		for batch := range slices.Chunk(l.hub.followed(), pollBatch) {
			if l.poll(ctx, batch) != nil {
				break // the heartbeat reports the outage
			}
		}
	}
}

// A followed is a topic and the session it was known to have. That session had
// been committed, so if a later query misses it, it was erased.
type followed struct {
	topic *topic
	id    int64
}

func (h *hub) followed() (all []followed) {
	for i := range h.shards {
		s := &h.shards[i]
		s.mu.Lock()
		for _, t := range s.topics {
			t.mu.Lock()
			if t.id != 0 {
				all = append(all, followed{t, t.id})
			}
			t.mu.Unlock()
		}
		s.mu.Unlock()
	}
	return all
}

func (l *Log) poll(ctx context.Context, batch []followed) error {
	ids := make([]any, pollBatch)
	for i := range ids {
		ids[i] = batch[i%len(batch)].id
	}
	stored := make(map[int64]position, len(batch))
	err := l.db.Rows(ctx, pollQuery, ids, func(rows *sql.Rows) error {
		var p position
		err := rows.Scan(&p.id, &p.seq, &p.live, &p.leaseNode)
		stored[p.id] = p
		return err
	})
	if err != nil {
		return err
	}
	for _, each := range batch {
		t := each.topic
		t.mu.Lock()
		if p, exists := stored[each.id]; exists {
			t.advance(p, nil)
			l.hub.askForFrames(t, true)
		} else {
			t.erase(each.id)
		}
		for _, f := range t.followers {
			if f.id != 0 && f.cursor < t.seq {
				f.wake() // its last read may have failed
			}
		}
		t.mu.Unlock()
	}
	return nil
}
