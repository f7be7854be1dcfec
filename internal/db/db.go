// Package db opens SQLite or PostgreSQL behind one set of queries, written
// with $1 placeholders.
//
// A write has been synced to disk when it returns. A call that may succeed later, as
// when the database is down, full or read-only, fails with fault.Unavailable. The outcome
// of such a write is unknown. A call that is itself at fault, as when it breaks a
// constraint, fails with fault.Internal and writes nothing.
package db

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// callTimeout bounds one call to PostgreSQL, so that a hung server shows as
// unavailable.
const callTimeout = 5 * time.Second

// A DB is safe for concurrent use.
type DB struct {
	// ID tells this database from any other.
	ID string

	postgres bool
	reader   *pool
	writer   *pool
	health   health

	// For PostgreSQL.

	// pooled means that a pooler is in between.
	pooled bool
	// generation rises when all connections must be replaced.
	generation atomic.Int64

	// For SQLite.

	// writing is held for each use of the writer, so that nobody else takes space that was freed for one.
	writing sync.Mutex
	reserve reserve
}

// A Statement is one step of a Batch.
type Statement struct {
	SQL  string
	Args []any
}

// IsPostgres reports whether target is a PostgreSQL URL and not a file's path.
func IsPostgres(target string) bool {
	return strings.HasPrefix(target, "postgres://") || strings.HasPrefix(target, "postgresql://")
}

// Open connects to a postgres:// URL or opens a SQLite file, creating it if
// need be, and brings its schema up to date.
func Open(ctx context.Context, target string) (*DB, error) {
	d, err := openAndMigrate(ctx, target)
	// SQLite needs a little room to start. The first Check takes back what it can.
	if IsFull(err) && !IsPostgres(target) && reserveOf(target).shrink(0) == nil {
		d, err = openAndMigrate(ctx, target)
	}
	if IsFull(err) {
		return nil, classify(err) // SQLite's own words may be only "disk I/O error"
	}
	return d, err
}

func openAndMigrate(ctx context.Context, target string) (*DB, error) {
	open := openSQLite
	scheme, _, isURL := strings.Cut(target, "://")
	if IsPostgres(target) {
		open = openPostgres
	} else if isURL {
		return nil, fmt.Errorf("database: %s:// is not supported; give a file's path or a postgres:// URL", scheme)
	}

	d, err := open(ctx, target)
	if err != nil {
		return nil, err
	}
	err = d.migrate(ctx)
	if err == nil {
		d.ID, err = d.Setting(ctx, "database_id", strings.ToLower(rand.Text()[:16]))
	}
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Close releases every connection.
func (d *DB) Close() error { return errors.Join(d.reader.Close(), d.writer.Close()) }

// Postgres reports whether the database is PostgreSQL.
func (d *DB) Postgres() bool { return d.postgres }

// Now is an SQL expression for the database's own clock, in Unix milliseconds.
func (d *DB) Now() string {
	if d.postgres {
		return "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)"
	}
	return "CAST(unixepoch('subsec') * 1000 AS INTEGER)"
}

// Setting returns the named value, storing initial first if there is none.
func (d *DB) Setting(ctx context.Context, name, initial string) (value string, err error) {
	const insert = `INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING`
	if _, err := d.Exec(ctx, insert, name, initial); err != nil {
		return "", err
	}
	_, err = d.Row(ctx, `SELECT value FROM settings WHERE name = $1`, []any{name}, &value)
	return value, err
}

// Rows calls scan for each row of a read-only query. The query stays prepared,
// so its text must come from a small fixed set. scan must not use the database.
func (d *DB) Rows(ctx context.Context, query string, args []any, scan func(*sql.Rows) error) error {
	ctx, cancel := d.withDeadline(ctx)
	defer cancel()
	rows, err := d.reader.query(ctx, query, args)
	if err != nil {
		return classify(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return classify(err)
		}
	}
	return classify(rows.Err())
}

// Row reads a query that gives at most one row.
func (d *DB) Row(ctx context.Context, query string, args []any, into ...any) (found bool, err error) {
	err = d.Rows(ctx, query, args, func(rows *sql.Rows) error {
		found = true
		return rows.Scan(into...)
	})
	return found, err
}

// Exec runs one write and returns how many rows it changed.
func (d *DB) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	changed, err := d.Batch(ctx, []Statement{{SQL: query, Args: args}})
	if err != nil {
		return 0, err
	}
	return changed[0], nil
}

// Batch runs writes in one transaction and returns how many rows each changed.
// On PostgreSQL it takes one round trip, so a stalled client holds no lock.
func (d *DB) Batch(ctx context.Context, statements []Statement) ([]int64, error) {
	ctx, cancel := d.withDeadline(ctx)
	defer cancel()
	run := d.batchSQLite
	if d.postgres {
		run = d.batchPostgres
	}
	changed, err := run(ctx, statements)
	if err != nil {
		return nil, d.writeFailed(err, statements)
	}
	return changed, nil
}

// Tx runs fn in a write transaction, committed if fn returns nil. fn must be
// brief and use only tx: on SQLite it holds the one writer. An error from fn
// that is not a *fault.Error is classified like the database's own.
func (d *DB) Tx(ctx context.Context, fn func(ctx context.Context, tx *sql.Tx) error) error {
	ctx, cancel := d.withDeadline(ctx)
	defer cancel()
	if !d.postgres {
		d.writing.Lock()
		defer d.writing.Unlock()
	}
	if err := d.transact(ctx, fn); err != nil {
		return d.writeFailed(err, nil)
	}
	return nil
}

func (d *DB) transact(ctx context.Context, fn func(ctx context.Context, tx *sql.Tx) error) error {
	tx, err := d.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := d.setUpTransaction(ctx, tx); err != nil {
		return err
	}
	if err := fn(ctx, tx); err != nil {
		return err
	}

	err = tx.Commit()
	answered := postgresCode(err) != "" || sqliteCode(err) != 0
	if err != nil && !answered {
		return unavailable(err) // the commit may have been stored
	}
	return err
}

// withDeadline gives a call its deadline. SQLite's calls are local and short, and a
// context that can end would cost each of them a goroutine.
func (d *DB) withDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	if d.postgres {
		return context.WithTimeout(ctx, callTimeout)
	}
	return context.Background(), func() {}
}
