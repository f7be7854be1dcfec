package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// Writers have connections of their own, so that a crowd of readers cannot
// hold up commits and heartbeats.
const (
	postgresReaders = 10
	postgresWriters = 6
)

// sessionSettings run on each connection. An acknowledgement must mean that
// the commit is on disk, and a frozen node must not keep its locks.
const sessionSettings = `
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
SET idle_in_transaction_session_timeout = '5s'`

func openPostgres(ctx context.Context, url string) (*DB, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("database: %w", err)
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = callTimeout
	}

	newPool := func(size int) *pool {
		conns := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, sessionSettings)
			return err
		}))
		conns.SetMaxOpenConns(size)
		conns.SetMaxIdleConns(size)
		return &pool{DB: conns}
	}
	d := &DB{postgres: true, reader: newPool(postgresReaders), writer: newPool(postgresWriters)}
	if err := d.writer.PingContext(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("database: %w", err), d.Close())
	}
	return d, nil
}

func (d *DB) batchPostgres(ctx context.Context, statements []Statement) ([]int64, error) {
	conn, err := d.writer.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return pipeline(ctx, conn, statements)
}

// pipeline sends the statements at once; the server runs them as one implicit
// transaction.
func pipeline(ctx context.Context, conn *sql.Conn, statements []Statement) ([]int64, error) {
	var batch pgx.Batch
	for _, s := range statements {
		batch.Queue(s.SQL, s.Args...)
	}

	changed := make([]int64, len(statements))
	return changed, conn.Raw(func(driver any) error {
		results := driver.(*stdlib.Conn).Conn().SendBatch(ctx, &batch)
		for i := range changed {
			tag, err := results.Exec()
			if err != nil {
				break // Close returns it
			}
			changed[i] = tag.RowsAffected()
		}
		return results.Close()
	})
}
