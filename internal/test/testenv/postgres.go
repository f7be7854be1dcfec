package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/turnway/turnway/internal/store/db"
)

// Postgres is a PostgreSQL server of a test's own.
type Postgres struct {
	process
	port      int
	databases atomic.Int64
}

// StartPostgres starts an empty server.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	initdb := Program(t, "initdb", "/usr/lib/postgresql/*/bin")
	// Not t.TempDir, whose parent the server's user may be unable to enter.
	dir, err := os.MkdirTemp("", "turnway-postgres-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	attributes := unprivileged(t, dir)
	data := filepath.Join(dir, "data")
	command := func(path string, args ...string) *exec.Cmd {
		cmd := exec.Command(path, args...)
		cmd.Dir = dir
		cmd.SysProcAttr = attributes
		return cmd
	}
	if output, err := command(initdb, "-D", data, "-U", "turnway", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	p := &Postgres{port: FreePort(t)}
	p.process = process{
		t: t, stopBy: syscall.SIGQUIT, logPath: filepath.Join(dir, "log"),
		command: func() *exec.Cmd {
			return command(filepath.Join(filepath.Dir(initdb), "postgres"),
				"-D", data, "-h", "127.0.0.1", "-p", strconv.Itoa(p.port), "-k", "", "-c", "shared_buffers=32MB", "-c", "max_connections=500")
		},
		ready: func() bool { return p.exec("SELECT 1") == nil },
	}
	t.Cleanup(p.Stop)
	p.Start()
	return p
}

// NewDatabase creates an empty database and returns its URL.
func (p *Postgres) NewDatabase(t testing.TB) string {
	t.Helper()
	name := fmt.Sprintf("test%d", p.databases.Add(1))
	if err := p.exec("CREATE DATABASE " + name); err != nil {
		t.Fatal(err)
	}
	return p.url(name)
}

func (p *Postgres) url(database string) string {
	return fmt.Sprintf("postgres://turnway@127.0.0.1:%d/%s?sslmode=disable", p.port, database)
}

func (p *Postgres) exec(query string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, p.url("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, query)
	return err
}

// SQLitePath returns the path of a database file that does not exist yet.
func SQLitePath(t testing.TB) string { return filepath.Join(t.TempDir(), "turnway.db") }

// OpenDB opens target until the test ends.
func OpenDB(t testing.TB, target string) *db.DB {
	t.Helper()
	d, err := db.Open(context.Background(), target)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	return d
}

// EachDatabase runs suite on SQLite and on PostgreSQL. Each call of fresh gives
// the path or URL of a new, empty database.
func EachDatabase(t *testing.T, suite func(t *testing.T, fresh func(testing.TB) string)) {
	t.Run("sqlite", func(t *testing.T) { suite(t, SQLitePath) })
	t.Run("postgres", func(t *testing.T) { suite(t, StartPostgres(t).NewDatabase) })
}
