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
	// Disk holds the server's data. It is nil unless StartPostgresOn started the server.
	Disk *Disk

	port       int
	programs   string
	data       string
	attributes *syscall.SysProcAttr
	// upstream is how the server reaches its primary while it is a standby.
	upstream  string
	databases atomic.Int64
}

// StartPostgres starts an empty server, with any further settings, such as "fsync=on".
//
// It does not sync to disk. A test can crash the server but not the machine, so no commit is lost.
func StartPostgres(t testing.TB, settings ...string) *Postgres {
	t.Helper()
	return startPostgres(t, sharedFolder(t, "postgres"), settings)
}

// StartPostgresOn is StartPostgres with the data on a Disk, of which a server with one database needs about 64 MiB.
//
// On a full disk, a write that extends a table fails with SQLSTATE 53100. One that needs a new file
// of the write-ahead log crashes the server, which may then exit. Call Revive after freeing the Disk.
func StartPostgresOn(t testing.TB, disk *Disk, settings ...string) *Postgres {
	t.Helper()
	dir, err := os.MkdirTemp(disk.Dir, "postgres-")
	must(t, err)
	p := startPostgres(t, dir, slices.Concat([]string{"min_wal_size=8MB", "max_wal_size=16MB"}, settings))
	p.Disk = disk
	return p
}

func startPostgres(t testing.TB, dir string, settings []string) *Postgres {
	t.Helper()
	initdb := Program(t, "initdb", "/usr/lib/postgresql/*/bin")
	p := &Postgres{port: FreePort(t), programs: filepath.Dir(initdb), data: filepath.Join(dir, "data")}
	copyEmptyCluster(t, initdb, p.data)
	p.attributes = unprivileged(t, dir)

	p.process = process{
		t:          t,
		stopSignal: syscall.SIGQUIT,
		logPath:    filepath.Join(t.TempDir(), "log"),
		command: func() *exec.Cmd {
			args := []string{"-D", p.data, "-h", "127.0.0.1", "-p", strconv.Itoa(p.port), "-k", ""}
			for _, setting := range slices.Concat(postgresSettings, settings, []string{"primary_conninfo=" + p.upstream}) {
				args = append(args, "-c", setting)
			}
			return p.program("postgres", args...)
		},
		ready: func() bool { return p.holds("true") },
	}
	t.Cleanup(p.Stop)
	p.Start()
	return p
}

// program prepares one of PostgreSQL's programs to run as the server's user.
func (p *Postgres) program(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.programs, name), args...)
	cmd.Dir = filepath.Dir(p.data)
	cmd.SysProcAttr = p.attributes
	return cmd
}

// sharedFolder stands in for t.TempDir, whose parent the server's user may be unable to enter.
func sharedFolder(t testing.TB, name string) string {
	dir, err := os.MkdirTemp("", "turnway-"+name+"-")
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
	dir := sharedFolder(t, "postgres")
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

// Addr is the server's host and port.
func (p *Postgres) Addr() string { return "127.0.0.1:" + strconv.Itoa(p.port) }

func (p *Postgres) url(database string) string {
	return fmt.Sprintf("postgres://turnway@%s/%s?sslmode=disable", p.Addr(), database)
}

// holds reports whether the server answers, and finds an SQL condition true.
func (p *Postgres) holds(condition string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	defer cancel()
	conn, err := pgx.Connect(ctx, p.url("postgres"))
	if err != nil {
		return false
	}
	defer conn.Close(ctx)

	var result bool
	err = conn.QueryRow(ctx, "SELECT "+condition).Scan(&result)
	return err == nil && result
}

func (p *Postgres) exec(query string) error {
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	defer cancel()
	conn, err := pgx.Connect(ctx, p.url("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, query)
	return err
}
