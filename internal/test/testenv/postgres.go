package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

var (
	initdbFlags      = []string{"-U", "turnway", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync", "--wal-segsize=1"}
	postgresSettings = []string{
		"shared_buffers=32MB",
		"max_connections=500",
		"max_wal_size=1GB",
		"fsync=off",
		"full_page_writes=off",
		"autovacuum=off",
		"jit=off",
	}
)

// Postgres is a PostgreSQL server of a test's own.
type Postgres struct {
	process
	port      int
	databases atomic.Int64
}

// StartPostgres starts an empty server, with any further settings, such as "fsync=on".
//
// It does not sync to disk. A test can crash the server but not the machine, so no commit is lost.
func StartPostgres(t testing.TB, settings ...string) *Postgres {
	t.Helper()
	initdb := Program(t, "initdb", "/usr/lib/postgresql/*/bin")
	dir := postgresFolder(t)
	data := filepath.Join(dir, "data")
	copyEmptyCluster(t, initdb, data)
	attributes := unprivileged(t, dir)

	p := &Postgres{port: FreePort(t)}
	args := []string{"-D", data, "-h", "127.0.0.1", "-p", strconv.Itoa(p.port), "-k", ""}
	for _, setting := range slices.Concat(postgresSettings, settings) {
		args = append(args, "-c", setting)
	}
	p.process = process{
		t:          t,
		stopSignal: syscall.SIGQUIT,
		logPath:    filepath.Join(dir, "log"),
		command: func() *exec.Cmd {
			cmd := exec.Command(filepath.Join(filepath.Dir(initdb), "postgres"), args...)
			cmd.Dir = dir
			cmd.SysProcAttr = attributes
			return cmd
		},
		ready: func() bool { return p.exec("SELECT 1") == nil },
	}
	t.Cleanup(p.Stop)
	p.Start()
	return p
}

// postgresFolder stands in for t.TempDir, whose parent the server's user may be unable to enter.
func postgresFolder(t testing.TB) string {
	dir, err := os.MkdirTemp("", "turnway-postgres-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// copyEmptyCluster fills the folder data as initdb would. It runs initdb once for each installation of PostgreSQL.
func copyEmptyCluster(t testing.TB, initdb, data string) {
	installed, err := os.Stat(initdb)
	must(t, err)
	key := append([]string{initdb, installed.ModTime().UTC().String()}, initdbFlags...)

	var template string
	WithCache(t, "postgres", key, func(folder string) {
		template = filepath.Join(folder, "data")
		if _, err := os.Stat(template); err == nil {
			return
		}
		// The template appears whole or not at all, even if this test is killed.
		partial := filepath.Join(folder, "partial")
		must(t, os.RemoveAll(partial))
		must(t, os.CopyFS(partial, os.DirFS(runInitdb(t, initdb))))
		must(t, os.Rename(partial, template))
	})
	must(t, os.CopyFS(data, os.DirFS(template)))
	must(t, os.Chmod(data, 0o700))
}

// runInitdb returns a new data folder.
func runInitdb(t testing.TB, initdb string) string {
	dir := postgresFolder(t)
	data := filepath.Join(dir, "data")
	cmd := exec.Command(initdb, append([]string{"-D", data}, initdbFlags...)...)
	cmd.Dir = dir
	cmd.SysProcAttr = unprivileged(t, dir)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	return data
}

// NewDatabase creates an empty database and returns its URL.
func (p *Postgres) NewDatabase(t testing.TB) string {
	t.Helper()
	name := fmt.Sprintf("test%d", p.databases.Add(1))
	must(t, p.exec("CREATE DATABASE "+name))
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
