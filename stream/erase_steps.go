package stream

import (
	"context"
	"database/sql"
	"slices"

	"github.com/turnway/turnway/internal/db"
)

// To erase a session in one transaction, SQLite needs as much free space as the session takes.
// Where there is less, it erases in steps, each of which reuses the space of the one before.

// maxStepRows is how many rows a step deletes, unless those do not fit either.
const maxStepRows = 1024

// eraseInSteps deletes the session's files, then the session, and then its events. The
// second step leaves a record, by which any node finishes the third after a crash.
func (l *Log) eraseInSteps(ctx context.Context, e erasure) (gone bool, err error) {
	// The files would otherwise all go with the session's row.
	deleteFile := `DELETE FROM uploads WHERE id = (
		SELECT id FROM uploads WHERE session = (SELECT id FROM sessions WHERE ` + e.where + `) LIMIT 1)`
	for deleted := int64(1); deleted > 0; {
		deleted, err = l.db.Exec(ctx, deleteFile, e.args...)
		if err != nil {
			return false, err
		}
	}

	record := db.Statement{
		SQL: `INSERT INTO unfinished_erasures (session)
			SELECT $1 WHERE NOT EXISTS (SELECT 1 FROM sessions WHERE id = $1) ON CONFLICT DO NOTHING`,
		Args: []any{e.head.ID},
	}
	gone, err = l.deleteSession(ctx, e, slices.Concat(e.cleanups, e.notices, []db.Statement{record}))
	if err != nil {
		return false, err
	}
	return gone, l.finishErasures(ctx)
}

// finishErasures deletes the events of the sessions that eraseInSteps has deleted.
func (l *Log) finishErasures(ctx context.Context) error {
	var sessionIDs []int64
	err := l.db.Rows(ctx, `SELECT session FROM unfinished_erasures`, nil, func(rows *sql.Rows) error {
		var id int64
		err := rows.Scan(&id)
		sessionIDs = append(sessionIDs, id)
		return err
	})
	if err != nil {
		return err
	}

	steps := []string{
		`DELETE FROM events WHERE session = $1 AND seq IN (SELECT seq FROM events WHERE session = $1 LIMIT $2)`,
		`DELETE FROM event_tags WHERE session = $1 AND tag IN (SELECT tag FROM event_tags WHERE session = $1 LIMIT $2)`,
	}
	for _, id := range sessionIDs {
		for _, step := range steps {
			if err := l.repeatStep(ctx, step, id); err != nil {
				return err
			}
		}
		if _, err := l.db.Exec(ctx, `DELETE FROM unfinished_erasures WHERE session = $1`, id); err != nil {
			return err
		}
	}
	return nil
}

// repeatStep runs a deletion until it finds no rows. It takes as many at a time as there is room for.
func (l *Log) repeatStep(ctx context.Context, query string, sessionID int64) error {
	limit := maxStepRows
	successes := 0
	for {
		deleted, err := l.db.Exec(ctx, query, sessionID, limit)
		switch {
		case db.IsFull(err) && limit > 1:
			limit /= 2
			successes = 0
		case err != nil || deleted == 0:
			return err
		case successes < 8:
			successes++
		default: // the large events may be past
			limit = min(2*limit, maxStepRows)
			successes = 0
		}
	}
}
