package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

func openSQLite(ctx context.Context, path string) (*DB, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(absolute); err == nil && info.IsDir() {
		return nil, fmt.Errorf("database: %s is a folder; give the path of a file in it", path)
	}
	if err := refuseNewer(ctx, path); err != nil {
		return nil, err
	}
	// Chats are private, and SQLite alone would make the file world-readable.
	// An existing file is not opened: closing it would drop this process's locks.
	if file, err := os.OpenFile(absolute, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return nil, fmt.Errorf("database: %w", err)
	}
	source := "file:" + (&url.URL{Path: filepath.ToSlash(absolute)}).EscapedPath() + "?_pragma=busy_timeout(5000)"
	writer, err := sqlitePool(source+"&_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=secure_delete(ON)&_pragma=foreign_keys(ON)", 1)
	if err != nil {
		return nil, err
	}
	reader, err := sqlitePool(source+"&_pragma=query_only(ON)", max(2, runtime.GOMAXPROCS(0)))
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	d := &DB{reader: reader, writer: writer}
	if err := connect(ctx, writer); err != nil {
		return nil, errors.Join(fmt.Errorf("database: open %s: %w", path, err), d.Close())
	}
	return d, nil
}

// connect waits for another process that is turning a new file to WAL, which
// SQLite's busy timeout does not cover.
func connect(ctx context.Context, p *pool) error {
	for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		err := p.PingContext(ctx)
		if failure, ok := errors.AsType[*sqlite.Error](err); !ok || failure.Code()&0xff != sqlite3.SQLITE_BUSY || time.Since(began) > callTimeout {
			return err
		}
	}
}

func sqlitePool(source string, size int) (*pool, error) {
	conns, err := sql.Open("sqlite", source)
	if err != nil {
		return nil, fmt.Errorf("database: %w", err)
	}
	conns.SetMaxOpenConns(size)
	conns.SetMaxIdleConns(size)
	return &pool{DB: conns, prepares: true}, nil
}

func (d *DB) batchSQLite(ctx context.Context, statements []Statement) ([]int64, error) {
	// Preparing needs the one write connection, so it precedes the transaction.
	prepared := map[string]*sql.Stmt{}
	for _, s := range statements {
		if prepared[s.SQL] == nil {
			stmt, err := d.writer.prepared(ctx, s.SQL)
			if err != nil {
				return nil, err
			}
			prepared[s.SQL] = stmt
		}
	}
	changed := make([]int64, len(statements))
	return changed, d.Tx(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for query, stmt := range prepared {
			prepared[query] = tx.StmtContext(ctx, stmt)
		}
		for i, s := range statements {
			result, err := prepared[s.SQL].ExecContext(ctx, s.Args...)
			if err == nil {
				changed[i], err = result.RowsAffected()
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
