package testenv

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/turnway/turnway/internal/db"
)

// SQLitePath returns the path of a database file that does not exist yet.
func SQLitePath(t testing.TB) string { return filepath.Join(t.TempDir(), "turnway.db") }

// OpenDB opens target until the test ends.
func OpenDB(t testing.TB, target string) *db.DB {
	t.Helper()
	d, err := db.Open(context.Background(), target)
	must(t, err)
	t.Cleanup(func() { _ = d.Close() })
	return d
}

// EachDatabase runs suite on SQLite and on PostgreSQL. Each call of fresh gives
// the path or URL of a new, empty database.
func EachDatabase(t *testing.T, suite func(t *testing.T, fresh func(testing.TB) string)) {
	t.Run("sqlite", func(t *testing.T) { suite(t, SQLitePath) })
	t.Run("postgres", func(t *testing.T) { suite(t, StartPostgres(t).NewDatabase) })
}
