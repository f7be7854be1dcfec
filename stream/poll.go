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

// runPoller compares what this node follows with the log, and so makes up for lost news.
func (l *Log) runPoller(ctx context.Context) {
	ticker := time.NewTicker(l.heartbeatInterval())
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-l.hub.pollNow:
		}

		l.hub.markFeedsStale()
		for batch := range slices.Chunk(l.hub.pollTargets(), pollBatch) {
			if err := l.poll(ctx, batch); err != nil {
				break // the heartbeat reports the outage
			}
		}
	}
}

// A pollTarget is a topic and the session it was known to have. That session had
// been committed, so if a later query misses it, it was erased.
type pollTarget struct {
	topic     *topic
	sessionID int64
}

func (h *hub) pollTargets() (targets []pollTarget) {
	for i := range h.shards {
		s := &h.shards[i]
		s.mu.Lock()
		for _, t := range s.topics {
			t.mu.Lock()
			if t.sessionID != 0 {
				targets = append(targets, pollTarget{topic: t, sessionID: t.sessionID})
			}
			t.mu.Unlock()
		}
		s.mu.Unlock()
	}
	return targets
}

// poll brings up to pollBatch topics up to date.
func (l *Log) poll(ctx context.Context, batch []pollTarget) error {
	stored, err := l.storedPositions(ctx, batch)
	if err != nil {
		return err
	}

	for _, target := range batch {
		t := target.topic
		t.mu.Lock()
		if p, exists := stored[target.sessionID]; exists {
			t.advance(p, nil)
			l.hub.renewFrameRequest(t)
		} else {
			t.erase(target.sessionID)
		}
		for _, f := range t.followers {
			if f.sessionID != 0 && f.cursor < t.seq {
				f.wake() // its last read may have failed
			}
		}
		t.mu.Unlock()
	}
	return nil
}

// storedPositions reads the positions of those sessions that still exist, by ID.
func (l *Log) storedPositions(ctx context.Context, batch []pollTarget) (map[int64]position, error) {
	// A short batch repeats its IDs, so that one prepared statement serves all.
	ids := make([]any, pollBatch)
	for i := range ids {
		ids[i] = batch[i%len(batch)].sessionID
	}

	stored := make(map[int64]position, len(batch))
	err := l.db.Rows(ctx, pollQuery, ids, func(rows *sql.Rows) error {
		var p position
		err := rows.Scan(&p.sessionID, &p.seq, &p.liveToken, &p.leaseNode)
		stored[p.sessionID] = p
		return err
	})
	return stored, err
}
