//go:build unix

package ops

import (
	"bytes"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func moves(t *testing.T, turnway binary) {
	postgres := testenv.StartPostgres(t)

	t.Run("a store in use", func(t *testing.T) {
		setup := sampleSetup(t, testenv.SQLitePath(t))
		url := postgres.NewDatabase(t)
		n := gt.Start(t, setup)
		s := fill(t, n, setup.Model)
		turnway.refuses(t, "stop it first", "move", "--database", setup.Database, url)
		must(t, n.Gateway.Shutdown(t.Context()))
		before := read(t, setup.Database)
		turnway.succeeds(t, "move", "--database", setup.Database, url)
		if !bytes.Equal(read(t, setup.Database), before) {
			t.Error("the move changed its source")
		}
		wantSameRows(t, setup.Database, url)
		turnway.refuses(t, "not empty", "move", "--database", setup.Database, url)
		s.verify(t, url)
	})

	t.Run("every table, after a failure", func(t *testing.T) {
		path := testenv.SQLitePath(t)
		url := postgres.NewDatabase(t)
		must(t, testenv.OpenDB(t, path).Close())
		source := connect(t, path)
		for _, table := range tablesOf(t, source) {
			addRow(t, source, table)
		}
		execute(t, path, `UPDATE nodes SET expires_at = 0; UPDATE events SET private = NULL; UPDATE knowledge_embeddings SET vector = x''`)
		execute(t, path, `UPDATE uploads SET name = CAST(x'ff' AS TEXT)`)
		turnway.refuses(t, "table uploads", "move", "--database", path, url)
		if left := column(t, connect(t, url), `SELECT name FROM sessions UNION SELECT name FROM settings`); len(left) > 0 {
			t.Errorf("a failed move left %v", left)
		}
		execute(t, path, `UPDATE uploads SET name = 'mended'`)
		turnway.succeeds(t, "move", "--database", path, url)
		wantSameRows(t, path, url)
	})

	t.Run("refusals", func(t *testing.T) {
		path := testenv.SQLitePath(t)
		url := postgres.NewDatabase(t)
		must(t, testenv.OpenDB(t, path).Close())
		execute(t, url, `CREATE ROLE mover LOGIN`)
		turnway.refuses(t, "GRANT CREATE", "move", "--database", path, strings.Replace(url, "turnway@", "mover@", 1))
		execute(t, url, `CREATE TABLE invoices (id BIGINT)`)
		turnway.refuses(t, "not empty", "move", "--database", path, url)
		turnway.refuses(t, "postgres:// URL", "move", "--database", path, "other.db")
		turnway.refuses(t, "PostgreSQL already", "move", "--database", url, url)
		turnway.refuses(t, "there is no turnway.db", "move", url)
		execute(t, path, `DELETE FROM schema_versions WHERE version_id > 1`)
		turnway.refuses(t, "format 1;", "move", "--database", path, url)
		if tables := column(t, connect(t, url), `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`); len(tables) != 1 {
			t.Errorf("the refused destination now has %v", tables)
		}
	})
}

func tablesOf(t *testing.T, sqlite *sql.DB) []string {
	return column(t, sqlite, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('schema_versions', 'sqlite_sequence')`)
}

// addRow gives all columns of a type one value, which satisfies any foreign key.
func addRow(t *testing.T, sqlite *sql.DB, table string) {
	literals := map[string]string{
		"TEXT": `'tab	"quote" \ é🍵'`, "BIGINT": "9223372036854775807", "INTEGER": "9223372036854775807", "BYTEA": "x'00ff5c0a'",
	}
	var values []string
	for _, declared := range column(t, sqlite, `SELECT type FROM pragma_table_info($1)`, table) {
		values = append(values, literals[declared])
		if literals[declared] == "" {
			t.Fatalf("%s has a column of type %s; add a value of that type here", table, declared)
		}
	}
	_, err := sqlite.Exec(fmt.Sprintf(`INSERT INTO %s VALUES (%s)`, table, strings.Join(values, ", ")))
	must(t, err)
}

func wantSameRows(t *testing.T, path, url string) {
	t.Helper()
	from := connect(t, path)
	to := connect(t, url)
	for _, table := range tablesOf(t, from) {
		if want, got := rowsOf(t, from, table), rowsOf(t, to, table); !slices.Equal(got, want) {
			t.Errorf("%s holds\n%v, want\n%v", table, got, want)
		}
	}
}

func rowsOf(t *testing.T, d *sql.DB, table string) (all []string) {
	rows, err := d.Query(`SELECT * FROM ` + table)
	must(t, err)
	defer rows.Close()
	names, err := rows.Columns()
	must(t, err)
	for rows.Next() {
		values := make([]sql.NullString, len(names))
		pointers := make([]any, len(names))
		for i := range values {
			pointers[i] = &values[i]
		}
		must(t, rows.Scan(pointers...))
		all = append(all, fmt.Sprintf("%#v", values))
	}
	must(t, rows.Err())
	slices.Sort(all)
	return all
}
