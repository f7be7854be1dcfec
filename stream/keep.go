package stream

import (
	"context"
	"database/sql"
	"errors"
)

// Keep makes an erasure of the session with this ID wait until tx, a transaction of DB, has
// ended. So the erasure's Cleanups see all that tx writes. Commits to the session do not wait.
// It fails with ErrErased if there is no such session. Call it before tx takes any other lock.
func (l *Log) Keep(ctx context.Context, tx *sql.Tx, id int64) error {
	query := `SELECT 1 FROM sessions WHERE id = $1` // SQLite has one writer
	if l.db.Postgres() {
		query += ` FOR KEY SHARE`
	}
	err := tx.QueryRowContext(ctx, query, id).Scan(new(int))
	if errors.Is(err, sql.ErrNoRows) {
		return ErrErased
	}
	return err
}
