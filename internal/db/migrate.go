package db

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// A released migration never changes. Each is plain SQL for both databases,
// but for two words: ROWKEY, a 64-bit primary key, and CLUSTERED, which after a
// table asks SQLite to store it in primary key order.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

var (
	sqliteWords   = strings.NewReplacer("ROWKEY", "INTEGER PRIMARY KEY", "CLUSTERED", "WITHOUT ROWID")
	postgresWords = strings.NewReplacer("ROWKEY", "BIGINT PRIMARY KEY", "CLUSTERED", "")
)

func (d *DB) migrate(ctx context.Context) error {
	provider, err := d.migrator()
	if err != nil {
		return fmt.Errorf("database: %w", err)
	}

	for {
		stored, known, err := provider.GetVersions(ctx)
		if err != nil {
			return fmt.Errorf("database: read its version: %w", err)
		}
		if stored > known {
			return fmt.Errorf("database: %w", errNewerFormat(stored))
		}
		if stored == known {
			return nil
		}
		_, err = provider.Up(ctx)
		if err != nil && !errors.Is(err, errAlreadyRun) {
			return fmt.Errorf("database: migrate: %w", err)
		}
	}
}

// errAlreadyRun arises because no lock spans several migrations.
var errAlreadyRun = errors.New("another process has run this migration")

func (d *DB) migrator() (*goose.Provider, error) {
	dialect := goose.DialectSQLite3
	words := sqliteWords
	options := []goose.ProviderOption{goose.WithTableName("schema_versions"), goose.WithDisableGlobalRegistry(true)}
	if d.postgres {
		dialect = goose.DialectPostgres
		words = postgresWords
	}

	names, err := fs.Glob(migrationFiles, "migrations/*.sql")
	if err != nil {
		return nil, err
	}

	for _, name := range names {
		migration, err := d.loadMigration(name, words)
		if err != nil {
			return nil, err
		}
		options = append(options, goose.WithGoMigrations(migration))
	}
	return goose.NewProvider(dialect, d.writer.DB, nil, options...)
}

// loadMigration reads a migration's file, and puts it in one database's words.
func (d *DB) loadMigration(name string, words *strings.Replacer) (*goose.Migration, error) {
	version, err := goose.NumericComponent(name)
	if err != nil {
		return nil, err
	}
	text, err := migrationFiles.ReadFile(name)
	if err != nil {
		return nil, err
	}

	up := func(ctx context.Context, tx *sql.Tx) error {
		if err := d.lockMigrations(ctx, tx); err != nil {
			return err
		}
		const countRuns = `SELECT count(*) FROM schema_versions WHERE version_id = $1`
		var runs int
		if err := tx.QueryRowContext(ctx, countRuns, version).Scan(&runs); err != nil {
			return err
		}
		if runs > 0 {
			return errAlreadyRun
		}
		_, err := tx.ExecContext(ctx, words.Replace(string(text)))
		return err
	}
	return goose.NewGoMigration(version, &goose.GoFunc{RunTx: up}, nil), nil
}

// lockMigrations makes other nodes wait until tx ends. On SQLite the transaction itself does.
func (d *DB) lockMigrations(ctx context.Context, tx *sql.Tx) error {
	if !d.postgres {
		return nil
	}
	if err := d.setUpTransaction(ctx, tx); err != nil {
		return err
	}
	// Earlier releases take the same lock, for their whole session.
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, lock.DefaultLockID)
	return err
}
