package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// Writers have connections of their own, so that a crowd of readers cannot
// hold up commits and heartbeats.
const (
	postgresReaders = 10
	postgresWriters = 6
)

// settingsQuery makes an acknowledgement mean that the commit is on disk, and keeps a frozen
// node from holding its locks. The settings last for the session, or only for the transaction.
func settingsQuery(onlyTransaction bool) string {
	return fmt.Sprintf(`SELECT set_config('idle_in_transaction_session_timeout', '5s', %[1]t),
		CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', %[1]t) END`,
		onlyTransaction)
}

// openPostgres connects only to a server that takes writes, among those that the URL leads to.
// That goes for readers too, because any other server may lack commits.
func openPostgres(ctx context.Context, url string) (*DB, error) {
	return connectPostgres(ctx, url, pgconn.ValidateConnectTargetSessionAttrsReadWrite)
}

// openPostgresToRead is openPostgres that settles for a read-only server if there is no other.
func openPostgresToRead(ctx context.Context, url string) (*DB, error) {
	d, err := openPostgres(ctx, url)
	if IsReadOnly(err) {
		return connectPostgres(ctx, url, nil)
	}
	return d, err
}

func connectPostgres(ctx context.Context, url string, accept pgconn.ValidateConnectFunc) (*DB, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("database: %w", err)
	}
	config.ValidateConnect = accept
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout(config)
	}

	d := &DB{postgres: true}
	d.health.roomWanted = minRoom // the disk may be full already, and only a trial shows that
	d.pooled, err = detectPooler(ctx, config)
	if IsReadOnly(err) {
		return nil, fmt.Errorf("database: it is read-only; point the URL at the primary: %w", err)
	}
	if err != nil {
		return nil, fmt.Errorf("database: %w", err)
	}
	if d.pooled && !strings.Contains(url, "default_query_exec_mode=") {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // which leaves no prepared statement on the server
	}

	d.reader = d.postgresPool(config, postgresReaders)
	d.writer = d.postgresPool(config, postgresWriters)
	return d, nil
}

// connectTimeout is the wait for one host. It leaves a call the time to try the others.
func connectTimeout(config *pgx.ConnConfig) time.Duration {
	hosts := map[string]bool{fmt.Sprint(config.Host, ":", config.Port): true}
	for _, other := range config.Fallbacks {
		hosts[fmt.Sprint(other.Host, ":", other.Port)] = true
	}
	return max(time.Second, callTimeout/time.Duration(len(hosts)))
}

// batchPostgres sends the statements at once; the server runs them as one implicit transaction.
func (d *DB) batchPostgres(ctx context.Context, statements []Statement) ([]int64, error) {
	conn, err := d.writer.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()

	var batch pgx.Batch
	if d.pooled {
		batch.Queue(transactionSettings)
	}
	first := batch.Len()
	for _, s := range statements {
		batch.Queue(s.SQL, s.Args...)
	}
	changed, err := pipeline(ctx, conn, &batch)
	return changed[first:], err
}

func pipeline(ctx context.Context, conn *sql.Conn, batch *pgx.Batch) ([]int64, error) {
	changed := make([]int64, batch.Len())
	return changed, conn.Raw(func(raw any) error {
		native := raw.(*stdlib.Conn).Conn()
		results := native.SendBatch(ctx, batch)
		for i := range changed {
			tag, err := results.Exec()
			if err != nil {
				break // Close returns it
			}
			changed[i] = tag.RowsAffected()
		}

		err := results.Close()
		if err != nil && native.IsClosed() {
			return errors.Join(err, pgconn.ErrConnClosed) // whatever broke it, the outcome is unknown
		}
		return err
	})
}
