package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/turnway/turnway/internal/base/periodic"
	"github.com/turnway/turnway/internal/db"
)

// A Cleanup gives statements for the transaction that erases a session. They run
// last, and change nothing if a session with that Key still exists. For that, each
// must end in a WHERE clause to which " AND condition" can be added.
type Cleanup func(Key) []db.Statement

// Erase deletes a session and its events, and ends its followers and its lease.
// If h is of a session that does not exist, only the cleanups have an effect.
func (l *Log) Erase(ctx context.Context, h Head, cleanups ...Cleanup) error {
	_, err := l.erase(ctx, erasure{head: h, where: `id = $1`, args: []any{h.ID}}, cleanups)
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
		unchanged := erasure{head: h, where: `id = $1 AND stamp = $2`, args: []any{h.ID, h.stamp}}
		gone, err := l.erase(ctx, unchanged, cleanups)
		if gone {
			erased = append(erased, h)
		}
		if err != nil {
			return erased, err
		}
	}
	return erased, nil
}

// An erasure is the work of deleting one session.
type erasure struct {
	head Head
	// where and args select the session's row. If they find none, the session is kept.
	where string
	args  []any

	cleanups []db.Statement
	notices  []db.Statement
}

// erase uses one transaction, unless the disk has no room for that.
func (l *Log) erase(ctx context.Context, e erasure, cleanups []Cleanup) (gone bool, err error) {
	for _, cleanup := range cleanups {
		for _, statement := range cleanup(e.head.Key) {
			e.cleanups = append(e.cleanups, unlessExists(statement, e.head.Key))
		}
	}
	e.notices, err = l.notices(ctx, e.head)
	if err != nil {
		return false, err
	}

	const orphans = ` WHERE session = $1 AND NOT EXISTS (SELECT 1 FROM sessions WHERE id = $1)`
	deleteEvents := []db.Statement{
		{SQL: `DELETE FROM events` + orphans, Args: []any{e.head.ID}},
		{SQL: `DELETE FROM event_tags` + orphans, Args: []any{e.head.ID}},
	}
	gone, err = l.deleteSession(ctx, e, slices.Concat(deleteEvents, e.cleanups, e.notices))
	switch {
	case db.IsFull(err) && l.db.Postgres():
		// There it is the notices that need room, and the erasure matters more.
		gone, err = l.deleteSession(ctx, e, slices.Concat(deleteEvents, e.cleanups))
	case db.IsFull(err):
		gone, err = l.eraseInSteps(ctx, e)
	}
	if gone {
		l.db.RoomWasMade()
	}
	return gone, err
}

// deleteSession deletes the session's row, runs the rest in the same transaction, and sends the news.
func (l *Log) deleteSession(ctx context.Context, e erasure, rest []db.Statement) (gone bool, err error) {
	deleteRow := db.Statement{SQL: `DELETE FROM sessions WHERE ` + e.where, Args: e.args}
	changed, err := l.db.Batch(ctx, append([]db.Statement{deleteRow}, rest...))
	gone = err == nil && changed[0] > 0
	if gone {
		l.hub.erase(e.head)
		l.hub.peers.sendErase(e.head)
	}
	return gone, err
}

// tidyInterval is how often a node deletes what erasures have left.
const tidyInterval = time.Minute

func (l *Log) runTidying(ctx context.Context) {
	tidy := func() {
		err := errors.Join(l.finishErasures(ctx), l.deleteOldNotices(ctx))
		if err != nil && ctx.Err() == nil {
			l.logger.Warn("what erasures have left could not be deleted, and will be tried again", "error", err)
		}
	}
	tidy()
	periodic.Run(ctx, tidyInterval, tidy)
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
