package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/pressly/goose/v3"
)

// ErrNewer is in the refusal of a database that a later release has written.
var ErrNewer = errors.New("run a newer turnway")

func errNewerFormat(stored int64) error {
	return fmt.Errorf("its schema is version %d and this turnway knows up to %d; %w", stored, Format(), ErrNewer)
}

// An Inspection is a database that was opened as it is, for reading.
type Inspection struct {
	// DB has no ID if no server has used it yet.
	*DB
	// Format is its last migration, or 0 if it is not Turnway's or is empty.
	Format int64
	// Tables leaves out the record of migrations.
	Tables []string
}

// Format is the schema version that Open brings a database to.
func Format() (latest int64) {
	names, _ := fs.Glob(migrationFiles, "migrations/*.sql") // the pattern is well formed
	for _, name := range names {
		version, _ := goose.NumericComponent(name) // Open reports a bad name
		latest = max(latest, version)
	}
	return latest
}

// Inspect is Open that neither creates nor migrates. It refuses a newer format too.
func Inspect(ctx context.Context, target string) (*Inspection, error) {
	open := openSQLiteReadOnly
	if IsPostgres(target) {
		open = openPostgresToRead
	}
	d, err := open(ctx, target)
	if err != nil {
		return nil, err
	}
	i := &Inspection{DB: d}
	if err := i.read(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("database: %w", err), d.Close())
	}
	return i, nil
}

// refuseNewer comes before a SQLite file is opened for writing, which by itself
// can change the file. It leaves every other fault for that opening to report.
func refuseNewer(ctx context.Context, path string) error {
	i, err := Inspect(ctx, path)
	if err == nil {
		return i.Close()
	}
	if errors.Is(err, ErrNewer) {
		return err
	}
	return nil
}

func openSQLiteReadOnly(ctx context.Context, path string) (*DB, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}

	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("database: %w", err)
	}
	if info.IsDir() {
		return nil, fmt.Errorf("database: %s is a folder; give the path of a file in it", path)
	}

	conns, err := sqlitePool(fileURI(absolute)+"?mode=ro&_pragma=busy_timeout(5000)", 2)
	if err != nil {
		return nil, err
	}
	if err := conns.PingContext(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("database: open %s: %w", path, err), conns.Close())
	}
	return &DB{reader: conns, writer: conns, reserve: reserveOf(absolute)}, nil
}

func (i *Inspection) read(ctx context.Context) (err error) {
	query := `SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name`
	if i.postgres {
		query = `SELECT tablename FROM pg_tables WHERE schemaname = current_schema() ORDER BY tablename`
	}

	i.Tables, err = i.texts(ctx, query)
	if err != nil {
		return err
	}

	versions := slices.Index(i.Tables, "schema_versions")
	if versions < 0 {
		return nil
	}

	i.Tables = slices.Delete(i.Tables, versions, versions+1)
	const formatQuery = `SELECT COALESCE(max(version_id), 0) FROM schema_versions`
	err = i.reader.QueryRowContext(ctx, formatQuery).Scan(&i.Format)
	if err != nil || i.Format == 0 {
		return err
	}
	if i.Format > Format() {
		return errNewerFormat(i.Format)
	}
	const idQuery = `SELECT COALESCE(max(value), '') FROM settings WHERE name = 'database_id'`
	return i.reader.QueryRowContext(ctx, idQuery).Scan(&i.ID)
}

// texts reads a query of one column, and keeps the database's own error.
func (i *Inspection) texts(ctx context.Context, query string, args ...any) (all []string, err error) {
	var rows *sql.Rows
	rows, err = i.reader.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var text string
		if err := rows.Scan(&text); err != nil {
			return nil, err
		}
		all = append(all, text)
	}
	return all, rows.Err()
}

// Count reads a query that gives one number. Unlike Row, it returns the
// database's own error.
func (i *Inspection) Count(ctx context.Context, query string) (count int, err error) {
	err = i.reader.QueryRowContext(ctx, query).Scan(&count)
	return count, err
}

// Verify reads the whole of a SQLite file, and reports the first damage in it.
func (i *Inspection) Verify(ctx context.Context) error {
	verdict, err := i.texts(ctx, `PRAGMA quick_check(1)`)
	if err == nil && verdict[0] != "ok" {
		err = errors.New(verdict[0])
	}
	if err != nil {
		return fmt.Errorf("database: it is damaged: %w", err)
	}
	return nil
}

// inspectSource opens the SQLite file that a backup or a move copies.
func inspectSource(ctx context.Context, path string) (*Inspection, error) {
	source, err := Inspect(ctx, path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no %s; run this in the server's folder, or give its --config or --database", path)
	case err == nil && source.ID == "":
		return nil, errors.Join(fmt.Errorf("%s is not a Turnway database", path), source.Close())
	}
	return source, err
}
