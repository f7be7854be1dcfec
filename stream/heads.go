package stream

import (
	"context"
	"database/sql"
	"math"
	"time"
)

const headColumns = `id, account, agent, name, owner, seq, stamp, status, checkpoint,
	COALESCE(lease_node, ''), lease_token, live, COALESCE(wake_at, 0), created_at, updated_at`

// Load reads a session's Head.
func (l *Log) Load(ctx context.Context, key Key) (Head, error) {
	if !key.valid() {
		return Head{Key: key}, nil
	}
	heads, err := l.heads(ctx, `account = $1 AND agent = $2 AND name = $3`, key.Account, key.Agent, key.Session)
	if len(heads) == 0 {
		return Head{Key: key}, err
	}
	return heads[0], err
}

// LoadByID reads the Head of the session with this ID. It fails with ErrErased if
// there is none.
func (l *Log) LoadByID(ctx context.Context, id int64) (Head, error) {
	heads, err := l.heads(ctx, `id = $1`, id)
	if err != nil {
		return Head{}, err
	}
	if len(heads) == 0 {
		return Head{}, ErrErased
	}
	return heads[0], nil
}

// A Query selects one agent's sessions.
type Query struct {
	Account string
	Agent   string
	// Owner and Status, unless empty, must match.
	Owner  string
	Status string
	// After continues a listing from its last Head; UpdatedAt and ID are enough.
	After Head
	Limit int
}

// List returns sessions, newest activity first.
func (l *Log) List(ctx context.Context, q Query) ([]Head, error) {
	before := int64(math.MaxInt64)
	if q.After.ID != 0 {
		before = q.After.UpdatedAt.UnixMilli()
	}
	return l.heads(ctx, `account = $1 AND agent = $2 AND (updated_at, id) < ($3, $4)
		AND ($5 = '' OR owner = $5) AND ($6 = '' OR status = $6)
		ORDER BY updated_at DESC, id DESC LIMIT $7`,
		q.Account, q.Agent, before, q.After.ID, q.Owner, q.Status, q.Limit)
}

// CountWaiting counts the sessions, of any agent, that have this Status and a
// WakeAt. Each has waited since its newest event of eventType, and since is the
// earliest of those times, or zero if there is none.
func (l *Log) CountWaiting(ctx context.Context, status, eventType string) (count int, since time.Time, err error) {
	// The test of wake_at narrows the search to a small index.
	const query = `
		SELECT count(*), COALESCE(min(
			(SELECT ts FROM events WHERE session = sessions.id AND type = $2 ORDER BY seq DESC LIMIT 1)
		), 0)
		FROM sessions WHERE wake_at IS NOT NULL AND status = $1`
	var millis int64
	_, err = l.db.Row(ctx, query, []any{status, eventType}, &count, &millis)
	return count, timeOf(millis), err
}

// heads reads the sessions that a WHERE clause selects.
func (l *Log) heads(ctx context.Context, where string, args ...any) (heads []Head, err error) {
	query := `SELECT ` + headColumns + ` FROM sessions WHERE ` + where
	err = l.db.Rows(ctx, query, args, func(rows *sql.Rows) error {
		var h Head
		var live, wake, created, updated int64
		err := rows.Scan(&h.ID, &h.Account, &h.Agent, &h.Session, &h.Owner, &h.Seq, &h.stamp, &h.Status,
			&h.Checkpoint, &h.leaseNode, &h.LeaseToken, &live, &wake, &created, &updated)
		if err != nil {
			return err
		}

		h.Live = live != 0
		h.WakeAt = timeOf(wake)
		h.CreatedAt = timeOf(created)
		h.UpdatedAt = timeOf(updated)
		heads = append(heads, h)
		return nil
	})
	return heads, err
}
