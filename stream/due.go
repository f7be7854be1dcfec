package stream

import (
	"context"
	"slices"
	"time"
)

// maxDue bounds what one call of Due reports of each kind.
const maxDue = 1000

// Due returns sessions that need a node's attention: those whose lease nobody
// uses any more, and those whose WakeAt has passed. Several nodes may be told of
// the same one; Append lets only one of them act.
func (l *Log) Due(ctx context.Context) (abandoned, woken []Head, err error) {
	now := time.Now()
	steady := l.heartbeatSteady(now)
	audit := l.claimAudit(now)

	if steady {
		abandoned, err = l.leasedToDeadNodes(ctx)
		if err != nil {
			return nil, nil, err
		}
	}
	if audit {
		own, err := l.heads(ctx, `lease_node = $1`, l.node)
		if err != nil {
			return nil, nil, err
		}
		dropped := slices.DeleteFunc(own, l.hub.holds)
		abandoned = append(abandoned, dropped...)
	}

	woken, err = l.heads(ctx, `wake_at <= $1 ORDER BY wake_at LIMIT $2`, now.UnixMilli(), maxDue)
	return abandoned, woken, err
}

// heartbeatSteady reports whether this node may take others for dead. After an outage
// of the database every heartbeat is late, so they first get time to return.
func (l *Log) heartbeatSteady(now time.Time) bool {
	h := &l.heartbeat
	h.mu.Lock()
	defer h.mu.Unlock()
	gap := l.maxHeartbeatGap()
	return now.Sub(h.last) <= gap && now.Sub(h.steadySince) > gap
}

// claimAudit reports whether it is time to look for leases that the database gives
// this node and that it no longer uses. That is so twice in each lease timeout.
func (l *Log) claimAudit(now time.Time) bool {
	h := &l.heartbeat
	h.mu.Lock()
	defer h.mu.Unlock()
	if now.Sub(h.lastAudit) <= l.leaseTimeout/2 {
		return false
	}
	h.lastAudit = now
	return true
}

func (l *Log) leasedToDeadNodes(ctx context.Context) ([]Head, error) {
	where := `id IN (SELECT id FROM sessions WHERE lease_node IS NOT NULL AND lease_node <> $1
		AND lease_node NOT IN (SELECT id FROM nodes WHERE expires_at > ` + l.db.Now() + `) LIMIT $2)`
	return l.heads(ctx, where, l.node, maxDue)
}
