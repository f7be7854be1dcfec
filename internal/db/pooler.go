package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// ErrStatementPooling is the refusal of a pooler that allows no transactions.
var ErrStatementPooling = errors.New("its pooler allows no transactions; set pool_mode to session or transaction")

// A pooler, such as PgBouncer, may run each transaction in another of the server's sessions. So
// behind one nothing is kept in a session, and each transaction that writes begins with this.
var transactionSettings = settingsQuery(true)

// detectPooler reports whether config leads to a pooler. A pooler gives its client a
// process id of its own making, which differs from the server's.
func detectPooler(ctx context.Context, config *pgx.ConnConfig) (pooled bool, err error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	defer conn.Close(ctx)

	var serverPID uint32
	err = conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&serverPID)
	if err != nil || serverPID == conn.PgConn().PID() {
		return false, err
	}

	err = pgx.BeginFunc(ctx, conn, func(pgx.Tx) error { return nil })
	if postgresCode(err) == "08P01" { // protocol_violation
		return true, fmt.Errorf("%w (%w)", ErrStatementPooling, err)
	}
	return true, err
}

// setUpTransaction gives a transaction the settings that its session cannot keep.
func (d *DB) setUpTransaction(ctx context.Context, tx *sql.Tx) error {
	if !d.pooled {
		return nil
	}
	_, err := tx.ExecContext(ctx, transactionSettings)
	return err
}
