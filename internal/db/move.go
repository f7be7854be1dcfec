package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

var errTargetInUse = errors.New(
	"the PostgreSQL database is not empty; make a new one with createdb, and start no server on it before the move")

// A NodeCounter counts the servers that are using a database.
type NodeCounter func(ctx context.Context, database string) (int, error)

// Move copies a SQLite database that no server is using into an empty PostgreSQL
// one, and returns the rows of each table. The tables come from the catalogue, so
// a new migration needs nothing here. The file is only read, and the rows arrive in
// one transaction: a move that failed can be run again.
func Move(ctx context.Context, path, url string, countNodes NodeCounter) (rows map[string]int64, err error) {
	if IsPostgres(path) {
		return nil, errors.New("the database is PostgreSQL already; give the SQLite file with --database")
	}
	if !IsPostgres(url) {
		return nil, errors.New("the destination must be a postgres:// URL")
	}

	source, err := inspectSource(ctx, path)
	if err != nil {
		return nil, err
	}
	defer source.Close()

	if source.Format < Format() {
		return nil, fmt.Errorf("%s is in format %d; run this turnway's serve on it once, which brings it to %d",
			path, source.Format, Format())
	}
	if err := checkStopped(ctx, path, countNodes); err != nil {
		return nil, err
	}

	target, err := Inspect(ctx, url)
	if err != nil {
		return nil, err
	}
	defer target.Close()

	if err := target.prepareForMove(ctx); err != nil {
		return nil, err
	}

	tables, err := source.parentsFirst(ctx, target.Tables)
	if err != nil {
		return nil, err
	}

	conn, err := target.writer.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()

	err = conn.Raw(func(driver any) error {
		return pgx.BeginFunc(ctx, driver.(*stdlib.Conn).Conn(), func(tx pgx.Tx) (err error) {
			rows, err = source.copyTables(ctx, tx, tables)
			if err != nil {
				return err
			}
			// A server may have started during the copy.
			return checkStopped(ctx, path, countNodes)
		})
	})
	return rows, err
}

// prepareForMove checks that a PostgreSQL database is empty, and gives it its tables.
func (i *Inspection) prepareForMove(ctx context.Context) error {
	// Turnway's schema without an id is what a failed move leaves, and counts as empty.
	foreignTables := i.Format == 0 && len(i.Tables) > 0
	if i.ID != "" || foreignTables {
		return errTargetInUse
	}
	if err := i.checkMayMigrate(ctx); err != nil {
		return err
	}
	if err := i.migrate(ctx); err != nil {
		return err
	}
	return i.read(ctx)
}

func (i *Inspection) checkMayMigrate(ctx context.Context) error {
	var mayCreate bool
	_, err := i.Row(ctx, `SELECT COALESCE(has_schema_privilege(current_schema(), 'CREATE'), FALSE)`, nil, &mayCreate)
	if err == nil && !mayCreate && i.Format < Format() {
		return errors.New(
			"this user may not make tables; make it the database's owner, or run GRANT CREATE ON SCHEMA public for it")
	}
	return err
}

func checkStopped(ctx context.Context, path string, countNodes NodeCounter) error {
	running, err := countNodes(ctx, path)
	if running > 0 {
		return errors.New(
			"a server is using the SQLite database, and what it wrote next would be left behind; " +
				"stop it first (one that was killed counts for 8 s more)")
	}
	return err
}

// parentsFirst orders tables so that each follows those that it refers to.
func (i *Inspection) parentsFirst(ctx context.Context, tables []string) (ordered []string, err error) {
	seen := map[string]bool{}
	var visit func(tables []string) error
	visit = func(tables []string) error {
		for _, table := range tables {
			if seen[table] {
				continue
			}
			seen[table] = true
			parents, err := i.texts(ctx, `SELECT "table" FROM pragma_foreign_key_list($1)`, table)
			if err == nil {
				err = visit(parents)
			}
			if err != nil {
				return err
			}
			ordered = append(ordered, table)
		}
		return nil
	}
	err = visit(tables)
	return ordered, err
}

func (i *Inspection) copyTables(ctx context.Context, to pgx.Tx, tables []string) (map[string]int64, error) {
	if _, err := to.Exec(ctx, transactionSettings); err != nil {
		return nil, err
	}
	const lock = `SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0;
		LOCK TABLE settings`
	if _, err := to.Exec(ctx, lock); err != nil {
		return nil, err
	}
	const hasID = `SELECT EXISTS (SELECT 1 FROM settings WHERE name = 'database_id')`
	var used bool
	if err := to.QueryRow(ctx, hasID).Scan(&used); err != nil {
		return nil, err
	}
	if used {
		return nil, errTargetInUse
	}

	from, err := i.reader.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = from.Rollback() }() // it only read

	copied := map[string]int64{}
	for _, table := range tables {
		copied[table], err = copyTable(ctx, from, to, pgx.Identifier{table})
		if err != nil {
			refusal, ok := errors.AsType[*pgconn.PgError](err)
			if ok && refusal.Where != "" {
				err = fmt.Errorf("%w, at %s", err, refusal.Where)
			}
			return nil, fmt.Errorf("table %s: %w; nothing was moved", table, err)
		}
	}
	return copied, nil
}

func copyTable(ctx context.Context, from *sql.Tx, to pgx.Tx, table pgx.Identifier) (int64, error) {
	rows, err := from.QueryContext(ctx, `SELECT * FROM `+table.Sanitize())
	if err != nil {
		return 0, err
	}
	defer rows.Close()

	columns, err := rows.ColumnTypes()
	if err != nil {
		return 0, err
	}

	names := make([]string, len(columns))
	values := make([]any, len(columns))
	pointers := make([]any, len(columns))
	for c, column := range columns {
		names[c] = column.Name()
		pointers[c] = &values[c]
	}

	if _, err := to.Exec(ctx, `DELETE FROM `+table.Sanitize()); err != nil { // the rows that migrations seed
		return 0, err
	}
	return to.CopyFrom(ctx, table, names, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		err := rows.Scan(pointers...)
		for c, column := range columns {
			values[c] = asDeclared(values[c], column.DatabaseTypeName())
		}
		return values, err
	}))
}

// asDeclared gives a value its column's type, which SQLite does not enforce.
func asDeclared(value any, declared string) any {
	switch v := value.(type) {
	case string:
		if declared == "BYTEA" {
			return []byte(v)
		}
	case []byte:
		if v == nil { // the driver's empty blob, which pgx would take for NULL
			return []byte{}
		}
	case int64:
		if strings.HasPrefix(declared, "BOOL") {
			return v != 0
		}
	}
	return value
}
