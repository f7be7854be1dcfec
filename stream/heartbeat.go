package stream

import (
	"context"
	"sync"
	"time"

	"github.com/turnway/turnway/internal/base/periodic"
	"github.com/turnway/turnway/internal/db"
)

// heartbeatState is this node's own record of its heartbeats. It is safe for concurrent use.
type heartbeatState struct {
	mu sync.Mutex
	// last is when the latest one was stored.
	last time.Time
	// steadySince is when the current unbroken run of them began.
	steadySince time.Time
	// lastAudit is when this node last looked for leases that it had dropped.
	lastAudit time.Time
}

func (l *Log) heartbeatInterval() time.Duration { return l.leaseTimeout / 4 }

// maxHeartbeatGap is the longest time between two heartbeats that is not an outage.
func (l *Log) maxHeartbeatGap() time.Duration { return 2 * l.heartbeatInterval() }

func (l *Log) runHeartbeat(ctx context.Context) {
	failing := false
	periodic.Run(ctx, l.heartbeatInterval(), func() {
		err := l.sendHeartbeat(ctx)
		switch {
		case err != nil && !failing && ctx.Err() == nil:
			l.logger.Error("this node's heartbeat cannot be stored", "error", err)
		case err == nil && failing:
			l.logger.Info("this node's heartbeat is being stored again")
		}
		failing = err != nil
	})
}

// sendHeartbeat extends all of this node's leases at once.
func (l *Log) sendHeartbeat(ctx context.Context) error {
	query := `INSERT INTO nodes (id, expires_at, public_key) VALUES ($1, ` + l.db.Now() + ` + $2, $3)
		ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at`
	_, err := l.db.Exec(ctx, query, l.node, l.leaseTimeout.Milliseconds(), l.noticeKey.PublicKey().Bytes())
	if err == nil {
		l.recordHeartbeat(time.Now())
	}
	return err
}

func (l *Log) recordHeartbeat(now time.Time) {
	h := &l.heartbeat
	h.mu.Lock()
	defer h.mu.Unlock()

	afterOutage := now.Sub(h.last) > l.maxHeartbeatGap()
	if h.last.IsZero() {
		// A start on PostgreSQL may follow an outage, from which the others are yet to return.
		afterOutage = l.db.Postgres()
	}
	if afterOutage {
		h.steadySince = now
	}
	h.last = now
}

// RunningNodes counts the nodes whose heartbeat is current in a database, which
// is named as in Options. It joins no cluster, and neither creates nor changes
// the database.
func RunningNodes(ctx context.Context, database string) (int, error) {
	inspection, err := db.Inspect(ctx, database)
	if err != nil {
		return 0, err
	}
	defer inspection.Close()

	if inspection.Format == 0 {
		return 0, nil // it has no tables yet
	}
	return inspection.Count(ctx, `SELECT count(*) FROM nodes WHERE expires_at > `+inspection.Now())
}
