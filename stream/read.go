package stream

import (
	"context"
	"database/sql"
	"math"
	"time"
)

// pageBytes ends a page of events early, so that large ones cannot pile up.
const pageBytes = 256 << 10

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
	Account, Agent string
	// Owner and Status, unless empty, must match.
	Owner, Status string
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

func (l *Log) heads(ctx context.Context, where string, args ...any) (heads []Head, err error) {
	err = l.db.Rows(ctx, `SELECT `+headColumns+` FROM sessions WHERE `+where, args, func(rows *sql.Rows) error {
		var h Head
		var live, wake, created, updated int64
		if err := rows.Scan(&h.ID, &h.Account, &h.Agent, &h.Session, &h.Owner, &h.Seq, &h.stamp, &h.Status,
			&h.Checkpoint, &h.leaseNode, &h.LeaseToken, &live, &wake, &created, &updated); err != nil {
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

// Read returns events after a seq, oldest first and none past h.Seq. It returns
// at most limit, and may return fewer, but none only at the end.
func (l *Log) Read(ctx context.Context, h Head, after int64, limit int) ([]*Event, error) {
	after = max(0, after)
	return l.events(ctx, h.ID, after, after+min(h.Seq-after, int64(limit)), "ASC")
}

// ReadBack is Read in the other direction: events before a seq, newest first.
func (l *Log) ReadBack(ctx context.Context, h Head, before int64, limit int) ([]*Event, error) {
	through := min(h.Seq, before-1)
	return l.events(ctx, h.ID, max(0, through-int64(limit)), through, "DESC")
}

func (l *Log) events(ctx context.Context, id, after, through int64, order string) (events []*Event, err error) {
	if after >= through {
		return nil, nil
	}
	size := 0
	query := `SELECT seq, ts, type, data FROM events WHERE session = $1 AND seq > $2 AND seq <= $3 ORDER BY seq ` + order
	err = l.db.Rows(ctx, query, []any{id, after, through}, func(rows *sql.Rows) error {
		e := new(Event)
		ts := int64(0)
		if err := rows.Scan(&e.Seq, &ts, &e.Type, &e.Data); err != nil {
			return err
		}
		e.Time, events = timeOf(ts), append(events, e)
		size += len(e.Data)
		if size > pageBytes {
			return rows.Close()
		}
		return nil
	})
	if err == nil && len(events) == 0 {
		return nil, ErrErased // seq has no gaps
	}
	return events, err
}

// Find returns the seq of the session's first event with this tag, or 0.
func (l *Log) Find(ctx context.Context, h Head, tag string) (seq int64, err error) {
	if h.Seq > 0 {
		_, err = l.db.Row(ctx, `SELECT seq FROM event_tags WHERE session = $1 AND tag = $2 AND seq <= $3`,
			[]any{h.ID, storedTag(tag), h.Seq}, &seq)
	}
	return seq, err
}

// Private returns what was stored with an event and withheld from followers.
func (l *Log) Private(ctx context.Context, h Head, seq int64) (private []byte, err error) {
	_, err = l.db.Row(ctx, `SELECT private FROM events WHERE session = $1 AND seq = $2`, []any{h.ID, seq}, &private)
	return private, err
}

func timeOf(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}

func millisOf(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}
