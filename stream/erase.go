package stream

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/turnway/turnway/internal/db"
)

// A Cleanup gives statements for the transaction that erases a session. They run
// last, and change nothing if a session with that Key still exists. For that, each
// must end in a WHERE clause to which " AND condition" can be added.
type Cleanup func(Key) []db.Statement

// Erase deletes a session and its events, and ends its followers and its lease.
// If h is of a session that does not exist, only the cleanups have an effect.
func (l *Log) Erase(ctx context.Context, h Head, cleanups ...Cleanup) error {
	deleteRow := db.Statement{SQL: `DELETE FROM sessions WHERE id = $1`, Args: []any{h.ID}}
	_, err := l.erase(ctx, h, deleteRow, cleanups)
	return err
}

// EraseIdle erases up to limit sessions, of any agent, whose last commit was
// before a time and that have no lease, WakeAt or event in the outbox. One that is
// written to meanwhile is kept. It returns those it erased, also with an error.
func (l *Log) EraseIdle(
	ctx context.Context, before time.Time, limit int, cleanups ...Cleanup,
) (erased []Head, err error) {
	// IDs are ordered by creation, so the test of id keeps newer sessions out of the scan.
	const where = `id < $1 AND updated_at < $2 AND lease_node IS NULL AND wake_at IS NULL
		AND NOT EXISTS (SELECT 1 FROM outbox WHERE session = sessions.id) ORDER BY id LIMIT $3`
	millis := before.UnixMilli()
	idle, err := l.heads(ctx, where, millis<<idCountBits, millis, limit)
	if err != nil {
		return nil, err
	}

	for _, h := range idle {
		deleteUnchanged := db.Statement{
			SQL:  `DELETE FROM sessions WHERE id = $1 AND stamp = $2`,
			Args: []any{h.ID, h.stamp},
		}
		gone, err := l.erase(ctx, h, deleteUnchanged, cleanups)
		if err != nil {
			return erased, err
		}
		if gone {
			erased = append(erased, h)
		}
	}
	return erased, nil
}

// erase removes the session's events if deleteRow removes the session.
func (l *Log) erase(ctx context.Context, h Head, deleteRow db.Statement, cleanups []Cleanup) (gone bool, err error) {
	const orphans = ` WHERE session = $1 AND NOT EXISTS (SELECT 1 FROM sessions WHERE id = $1)`
	batch := []db.Statement{
		deleteRow,
		{SQL: `DELETE FROM events` + orphans, Args: []any{h.ID}},
		{SQL: `DELETE FROM event_tags` + orphans, Args: []any{h.ID}},
	}
	for _, cleanup := range cleanups {
		for _, statement := range cleanup(h.Key) {
			batch = append(batch, unlessExists(statement, h.Key))
		}
	}

	changed, err := l.db.Batch(ctx, batch)
	gone = err == nil && changed[0] > 0
	if gone {
		l.hub.erase(h)
		l.hub.peers.sendErase(h)
	}
	return gone, err
}

// unlessExists makes a statement change nothing while a session has this key.
func unlessExists(s db.Statement, key Key) db.Statement {
	const guard = ` AND NOT EXISTS (SELECT 1 FROM sessions WHERE account = $%d AND agent = $%d AND name = $%d)`
	taken := len(s.Args)
	return db.Statement{
		SQL:  s.SQL + fmt.Sprintf(guard, taken+1, taken+2, taken+3),
		Args: append(slices.Clip(s.Args), key.Account, key.Agent, key.Session),
	}
}
