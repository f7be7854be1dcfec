package stream

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/turnway/turnway/internal/base/periodic"
	"github.com/turnway/turnway/internal/store/db"
)

// maxDue bounds what one call of Due reports of each kind.
const maxDue = 1000

// A pulse is this node's own view of its heartbeat.
type pulse struct {
	mu sync.Mutex
	// last is the latest beat, and steady the first of the unbroken run of them.
	last, steady time.Time
	// audited is when this node last looked for leases that it had dropped.
	audited time.Time
}

func (l *Log) beatInterval() time.Duration { return l.leaseTimeout / 4 }

func (l *Log) keepBeating(ctx context.Context) {
	failing := false
	periodic.Run(ctx, l.beatInterval(), func() {
		err := l.beat(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			l.logger.Error("the database is unreachable", "error", err)
		} else if err == nil && failing {
			l.logger.Info("the database is back")
		}
		failing = err != nil
	})
}

func (l *Log) beat(ctx context.Context) error {
	_, err := l.db.Exec(ctx, `INSERT INTO nodes (id, expires_at) VALUES ($1, `+l.db.Now()+` + $2)
		ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at`, l.node, l.leaseTimeout.Milliseconds())
	if err != nil {
		return err
	}
	p := &l.pulse
	now := time.Now()
	p.mu.Lock()
	first := p.last.IsZero()
	// A start on PostgreSQL may follow an outage, from which the others are yet to return.
	if (!first || l.db.Postgres()) && now.Sub(p.last) > 2*l.beatInterval() {
		p.steady = now
	}
	p.last = now
	p.mu.Unlock()
	if first {
		_, err = l.db.Exec(ctx, `DELETE FROM nodes WHERE expires_at < `+l.db.Now())
	}
	return err
}

// Due returns sessions that need a node's attention: those whose lease nobody
// uses any more, and those whose WakeAt has passed. Several nodes may be told of
// the same one; Append lets only one of them act.
func (l *Log) Due(ctx context.Context) (abandoned, woken []Head, err error) {
	p := &l.pulse
	now := time.Now()
	p.mu.Lock()
	// After an outage every heartbeat is late, so the others get time to return.
	judge := now.Sub(p.last) <= 2*l.beatInterval() && now.Sub(p.steady) > 2*l.beatInterval()
	audit := now.Sub(p.audited) > l.leaseTimeout/2
	if audit {
		p.audited = now
	}
	p.mu.Unlock()

	if judge {
		abandoned, err = l.heads(ctx, `id IN (SELECT id FROM sessions WHERE lease_node IS NOT NULL AND lease_node <> $1
			AND lease_node NOT IN (SELECT id FROM nodes WHERE expires_at > `+l.db.Now()+`) LIMIT $2)`, l.node, maxDue)
		if err != nil {
			return nil, nil, err
		}
	}
	if audit {
		own, err := l.heads(ctx, `lease_node = $1`, l.node)
		if err != nil {
			return nil, nil, err
		}
		abandoned = append(abandoned, slices.DeleteFunc(own, l.hub.holds)...)
	}
	woken, err = l.heads(ctx, `wake_at <= $1 ORDER BY wake_at LIMIT $2`, now.UnixMilli(), maxDue)
	return abandoned, woken, err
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
