package db

import (
	"context"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// generationKey is where a connection keeps the DB's generation as of when it was dialled.
const generationKey = "turnway.generation"

func (d *DB) postgresPool(config *pgx.ConnConfig, size int) *pool {
	conns := stdlib.OpenDB(*config,
		stdlib.OptionBeforeConnect(d.beforeConnect),
		stdlib.OptionAfterConnect(d.afterConnect),
		stdlib.OptionShouldPing(d.shouldPing),
		stdlib.OptionResetSession(d.beforeReuse),
	)
	conns.SetMaxOpenConns(size)
	conns.SetMaxIdleConns(size)
	return &pool{DB: conns}
}

func (d *DB) beforeConnect(_ context.Context, config *pgx.ConnConfig) error {
	generation := d.generation.Load()
	config.AfterConnect = func(_ context.Context, conn *pgconn.PgConn) error {
		conn.CustomData()[generationKey] = generation
		return nil
	}
	return nil
}

func (d *DB) afterConnect(ctx context.Context, conn *pgx.Conn) error {
	if d.pooled {
		return nil
	}
	_, err := conn.Exec(ctx, settingsQuery(false))
	if err != nil {
		return errors.Join(err, conn.Close(ctx))
	}
	return nil
}

// shouldPing spares an outdated connection, which may lead to a silent host.
func (d *DB) shouldPing(_ context.Context, p stdlib.ShouldPingParams) bool {
	return p.IdleDuration > time.Second && !d.outdated(p.Conn)
}

func (d *DB) beforeReuse(_ context.Context, conn *pgx.Conn) error {
	// From version 14 the server announces this, which is the only sign that a reader gets.
	// A pooler may repeat what an earlier server announced.
	demoted := !d.pooled && conn.PgConn().ParameterStatus("default_transaction_read_only") == "on"
	if demoted || d.outdated(conn) {
		return driver.ErrBadConn
	}
	return nil
}

func (d *DB) outdated(conn *pgx.Conn) bool {
	return conn.PgConn().CustomData()[generationKey] != d.generation.Load()
}

// dropConnections makes every later call connect anew, and so find where the URL leads now.
func (d *DB) dropConnections() {
	d.generation.Add(1)
	d.reader.SetMaxIdleConns(0)
	d.reader.SetMaxIdleConns(postgresReaders)
	d.writer.SetMaxIdleConns(0)
	d.writer.SetMaxIdleConns(postgresWriters)
}
