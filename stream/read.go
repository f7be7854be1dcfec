package stream

import (
	"context"
	"database/sql"
	"time"
)

// pageBytes ends a page of events early, so that large ones cannot pile up.
const pageBytes = 256 << 10

// Read returns events after a seq, oldest first and none past h.Seq. It returns
// at most limit, and may return fewer, but none only at the end.
func (l *Log) Read(ctx context.Context, h Head, after int64, limit int) ([]*Event, error) {
	after = max(0, after)
	through := after + min(h.Seq-after, int64(limit))
	return l.events(ctx, h.ID, after, through, "ASC")
}

// ReadBack is Read in the other direction: events before a seq, newest first.
func (l *Log) ReadBack(ctx context.Context, h Head, before int64, limit int) ([]*Event, error) {
	through := min(h.Seq, before-1)
	after := max(0, through-int64(limit))
	return l.events(ctx, h.ID, after, through, "DESC")
}

// events reads the events in (after, through], and stops early once they pass pageBytes.
func (l *Log) events(ctx context.Context, id, after, through int64, order string) (events []*Event, err error) {
	if after >= through {
		return nil, nil
	}

	query := `SELECT seq, ts, type, data FROM events WHERE session = $1 AND seq > $2 AND seq <= $3
		ORDER BY seq ` + order
	size := 0
	err = l.db.Rows(ctx, query, []any{id, after, through}, func(rows *sql.Rows) error {
		e := new(Event)
		var millis int64
		if err := rows.Scan(&e.Seq, &millis, &e.Type, &e.Data); err != nil {
			return err
		}
		e.Time = timeOf(millis)
		events = append(events, e)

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
	if h.Seq <= 0 {
		return 0, nil
	}
	const query = `SELECT seq FROM event_tags WHERE session = $1 AND tag = $2 AND seq <= $3`
	_, err = l.db.Row(ctx, query, []any{h.ID, storedTag(tag), h.Seq}, &seq)
	return seq, err
}

// Private returns what was stored with an event and withheld from followers.
func (l *Log) Private(ctx context.Context, h Head, seq int64) (private []byte, err error) {
	_, err = l.db.Row(ctx, `SELECT private FROM events WHERE session = $1 AND seq = $2`, []any{h.ID, seq}, &private)
	return private, err
}

// timeOf and millisOf convert stored times, in which 0 stands for none.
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
