package db_test

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/internal/test/testenv"
)

func TestMain(m *testing.M) {
	testenv.Parallelism(8)
	goleak.VerifyTestMain(m)
}

const insertSetting = `INSERT INTO settings (name, value) VALUES ($1, $2)`

func number(t *testing.T, d *db.DB, query string) (n int64) {
	t.Helper()
	if _, err := d.Row(t.Context(), query, nil, &n); err != nil {
		t.Fatal(err)
	}
	return n
}

func exec(t *testing.T, d *db.DB, query string, args ...any) {
	t.Helper()
	if _, err := d.Exec(t.Context(), query, args...); err != nil {
		t.Fatal(err)
	}
}

func TestDatabase(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		for name, test := range map[string]func(*testing.T, string){
			"migrations run once":             migrationsRunOnce,
			"first starts race":               firstStartsRace,
			"a newer schema is left alone":    newerSchemaIsLeftAlone,
			"a failed migration is undone":    failedMigrationIsUndone,
			"writes are all or nothing":       writesAreAllOrNothing,
			"the clock counts in Unix millis": clockCountsMillis,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, fresh(t))
			})
		}
	})
}

func migrationsRunOnce(t *testing.T, target string) {
	first := testenv.OpenDB(t, target)
	exec(t, first, insertSetting, "kept", "yes")
	second := testenv.OpenDB(t, target)
	files, _ := filepath.Glob("migrations/*.sql")
	if applied := number(t, second, `SELECT count(*) FROM schema_versions WHERE version_id > 0`); applied != int64(len(files)) {
		t.Errorf("%d migrations are recorded, of %d", applied, len(files))
	}
	if value, err := second.Setting(t.Context(), "kept", "no"); value != "yes" || first.ID == "" || second.ID != first.ID {
		t.Errorf("reopened with the id %q for %q, and the setting %q, %v", second.ID, first.ID, value, err)
	}
}

func firstStartsRace(t *testing.T, target string) {
	ids := make([]string, 6)
	var starts sync.WaitGroup
	for i := range ids {
		starts.Go(func() {
			d, err := db.Open(t.Context(), target)
			if err != nil {
				t.Error(err)
				return
			}
			defer d.Close()
			ids[i] = d.ID
		})
	}
	starts.Wait()
	for _, id := range ids {
		if id != ids[0] {
			t.Fatalf("the starts disagree on the database's id: %q", ids)
		}
	}
	migrationsRunOnce(t, target)
}

func newerSchemaIsLeftAlone(t *testing.T, target string) {
	d := testenv.OpenDB(t, target)
	// A later release may have dropped the early records, and anything else.
	exec(t, d, `DELETE FROM schema_versions WHERE version_id > 1`)
	exec(t, d, `INSERT INTO schema_versions (version_id, is_applied) VALUES (999, TRUE)`)
	exec(t, d, `DELETE FROM settings`)
	_, err := db.Open(t.Context(), target)
	if err == nil || !strings.Contains(err.Error(), "version 999") || !strings.Contains(err.Error(), "newer turnway") {
		t.Errorf("got %v, want a refusal that names the version", err)
	}
	settings := number(t, d, `SELECT count(*) FROM settings`)
	versions := number(t, d, `SELECT count(*) FROM schema_versions WHERE version_id > 0`)
	if settings != 0 || versions != 2 {
		t.Errorf("the refused database now has %d settings and %d versions", settings, versions)
	}
}

func failedMigrationIsUndone(t *testing.T, target string) {
	d := testenv.OpenDB(t, target)
	// The first migration can now make `settings`, and then meets `sessions`.
	exec(t, d, `DELETE FROM schema_versions WHERE version_id > 0`)
	exec(t, d, `DROP TABLE settings`)
	if _, err := db.Open(t.Context(), target); err == nil || !strings.Contains(err.Error(), "sessions") {
		t.Errorf("got %v, want an error that names the table", err)
	}
	if _, err := d.Row(t.Context(), `SELECT count(*) FROM settings`, nil, new(int)); err == nil {
		t.Error("half of the migration stayed")
	}
}

func writesAreAllOrNothing(t *testing.T, target string) {
	d := testenv.OpenDB(t, target)
	twice := db.Statement{SQL: insertSetting, Args: []any{"a", "1"}}
	if _, err := d.Batch(t.Context(), []db.Statement{twice, twice}); err == nil {
		t.Error("a batch with a repeated key was accepted")
	}
	refusal := fault.New(fault.Conflict, "no")
	err := d.Tx(t.Context(), func(ctx context.Context, tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, insertSetting, "a", "1"); err != nil {
			return err
		}
		return refusal
	})
	if !errors.Is(err, refusal) {
		t.Errorf("got %v, want the function's own error", err)
	}
	changed, err := d.Batch(t.Context(), []db.Statement{twice, {SQL: `DELETE FROM settings WHERE name = $1`, Args: []any{"b"}}})
	if err != nil || changed[0] != 1 || changed[1] != 0 {
		t.Errorf("changed %v, %v; want [1 0], with nothing left of the failed writes", changed, err)
	}
}

func clockCountsMillis(t *testing.T, target string) {
	d := testenv.OpenDB(t, target)
	before := time.Now().UnixMilli()
	if now := number(t, d, `SELECT `+d.Now()); now < before-1 || now > time.Now().UnixMilli()+1 {
		t.Errorf("the clock says %d just after %d", now, before)
	}
}

func TestSQLiteIsSyncedAndPrivateUnderAnyName(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix names and modes")
	}
	path := filepath.Join(t.TempDir(), "my chats?#%20ü.db")
	err := testenv.OpenDB(t, path).Tx(t.Context(), func(ctx context.Context, tx *sql.Tx) error {
		var synchronous int
		err := tx.QueryRowContext(ctx, `PRAGMA synchronous`).Scan(&synchronous)
		if synchronous != 2 {
			t.Errorf("synchronous is %d, want FULL", synchronous)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{path, path + "-wal"} {
		if info, err := os.Stat(name); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestBadTargetsAreNamed(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	notes := strings.Repeat("These are someone's notes.\n", 100)
	text := filepath.Join(folder, "notes.txt")
	if err := os.WriteFile(text, []byte(notes), 0o600); err != nil {
		t.Fatal(err)
	}
	link := testenv.StartLink(t, "")
	link.Cut()
	for target, want := range map[string]string{
		text:                                     "not a database",
		folder:                                   "is a folder",
		filepath.Join(folder, "missing", "t.db"): "missing",
		"mysql://ana:hunter2@" + link.Addr():     "mysql:// is not supported",
		"postgres://ana:hunter2@" + link.Addr():  "failed to connect",
		"postgres://ana:hunter2@127.0.0.1:port":  "cannot parse",
	} {
		_, err := db.Open(t.Context(), target)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q and no password", target, err, want)
		}
	}
	if kept, _ := os.ReadFile(text); string(kept) != notes {
		t.Error("the text file was changed")
	}
}

func TestPostgresOutagesAreUnavailableAndPass(t *testing.T) {
	t.Parallel()
	link, target := testenv.LinkTo(t, testenv.StartPostgres(t).NewDatabase(t)+"&synchronous_commit=off")
	d := testenv.OpenDB(t, target)
	if number(t, d, `SELECT count(*) WHERE current_setting('synchronous_commit') = 'on'`) != 1 {
		t.Error("commits would be acknowledged before they are on disk")
	}
	write := func() error {
		_, err := d.Exec(t.Context(), `DELETE FROM nodes`)
		return err
	}
	for name, fail := range map[string]func(){"cut": link.Cut, "silent": link.Mute} {
		fail()
		if err := write(); !fault.Is(err, fault.Unavailable) {
			t.Errorf("%s: got %v, want UNAVAILABLE", name, err)
		}
		link.Restore()
		testenv.Eventually(t, "a write after the outage", func() bool { return write() == nil })
	}
}
