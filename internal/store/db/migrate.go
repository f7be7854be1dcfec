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
			return fmt.Errorf("database: %w", newer(stored))
		}
		if stored == known {
			return nil
		}
		if _, err := provider.Up(ctx); err != nil && !errors.Is(err, errOvertaken) {
			return fmt.Errorf("database: migrate: %w", err)
		}
	}
}

// errOvertaken arises on SQLite, where no lock spans several migrations.
var errOvertaken = errors.New("another process has run this migration")

func (d *DB) migrator() (*goose.Provider, error) {
	dialect := goose.DialectSQLite3
	words := sqliteWords
	options := []goose.ProviderOption{goose.WithTableName("schema_versions"), goose.WithDisableGlobalRegistry(true)}
	if d.postgres {
		dialect = goose.DialectPostgres
		words = postgresWords
		locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
		if err != nil {
			return nil, err
		}
		options = append(options, goose.WithSessionLocker(locker))
	}
	names, err := fs.Glob(migrationFiles, "migrations/*.sql")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		version, err := goose.NumericComponent(name)
		if err != nil {
			return nil, err
		}
		text, err := migrationFiles.ReadFile(name)
		if err != nil {
			return nil, err
		}
		up := &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			var runs int
			if err := tx.QueryRowContext(ctx, `SELECT count(*) FROM schema_versions WHERE version_id = $1`, version).Scan(&runs); err != nil {
				return err
			}
			if runs > 0 {
				return errOvertaken
			}
			_, err := tx.ExecContext(ctx, words.Replace(string(text)))
			return err
		}}
		options = append(options, goose.WithGoMigrations(goose.NewGoMigration(version, up, nil)))
	}
	return goose.NewProvider(dialect, d.writer.DB, nil, options...)
}
