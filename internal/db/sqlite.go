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

	sqlite3 "modernc.org/sqlite/lib"
)

func openSQLite(ctx context.Context, path string) (*DB, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(absolute)
	if err == nil && info.IsDir() {
		return nil, fmt.Errorf("database: %s is a folder; give the path of a file in it", path)
	}
	if err := refuseNewer(ctx, path); err != nil {
		return nil, err
	}

	if err := createPrivate(absolute); err != nil {
		return nil, fmt.Errorf("database: %w", err)
	}

	source := fileURI(absolute) + "?_pragma=busy_timeout(5000)"
	writer, err := sqlitePool(source+writerOptions, 1)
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
	d.reserve = reserveOf(absolute) // only now is a link sure to lead to a file
	d.reserve.emptyIfSparse()
	return d, nil
}

// writerOptions make each transaction take the write lock at once, and each commit sync.
const writerOptions = "&_txlock=immediate" +
	"&_pragma=journal_mode(WAL)" +
	"&_pragma=synchronous(FULL)" +
	"&_pragma=secure_delete(ON)" +
	"&_pragma=foreign_keys(ON)"

func fileURI(absolute string) string {
	location := url.URL{Path: filepath.ToSlash(absolute)}
	return "file:" + location.EscapedPath()
}

// createPrivate makes the file, which SQLite alone would make world-readable. An
// existing one is not opened: closing it would drop this process's locks.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	_ = file.Close() // nothing was written
	return nil
}

// connect waits for another process that is turning a new file to WAL, which
// SQLite's busy timeout does not cover.
func connect(ctx context.Context, p *pool) error {
	began := time.Now()
	for {
		err := p.PingContext(ctx)
		if !isBusy(err) || time.Since(began) > callTimeout {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func isBusy(err error) bool {
	return sqliteCode(err)&primaryCode == sqlite3.SQLITE_BUSY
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

// runStatements runs them in one transaction. The caller holds d.writing.
func (d *DB) runStatements(ctx context.Context, statements []Statement) ([]int64, error) {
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
	return changed, d.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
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
