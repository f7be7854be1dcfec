package proc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// StartRedis starts an empty Redis that saves nothing, and returns its address.
func StartRedis(ctx context.Context, dir string) (*Process, string, error) {
	free, err := FreeAddresses(1)
	if err != nil {
		return nil, "", err
	}
	host, port, _ := net.SplitHostPort(free[0])
	cmd := exec.Command("redis-server", "--bind", host, "--port", port, "--dir", dir, "--save", "")
	p, err := Start(ctx, cmd, dir, Listening(free[0]))
	return p, free[0], err
}

// Postgres is a PostgreSQL server with its default settings, synced commits among them.
type Postgres struct {
	*Process
	bin     string
	dir     string
	address string
}

// StartPostgres starts an empty server in a temporary directory of its own.
func StartPostgres(ctx context.Context) (_ *Postgres, err error) {
	p := &Postgres{}
	p.bin, err = postgresPrograms()
	if err != nil {
		return nil, err
	}
	free, err := FreeAddresses(1)
	if err != nil {
		return nil, err
	}
	p.address = free[0]
	p.dir, err = os.MkdirTemp("", "turnway-bench-postgres-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(p.dir)
		}
	}()

	attributes, err := unprivileged(p.dir)
	if err != nil {
		return nil, err
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(p.bin, name), append(args, "-D", filepath.Join(p.dir, "data"))...)
		cmd.Dir = p.dir
		cmd.SysProcAttr = attributes
		return cmd
	}

	if err := Run(command("initdb", "-U", "bench", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")); err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(p.address)
	ready := func() error { return p.exec("SELECT 1") }
	p.Process, err = Start(ctx, command("postgres", "-h", host, "-p", port, "-k", ""), p.dir, ready)
	if err != nil {
		return nil, err
	}
	p.stopBy = syscall.SIGQUIT // which also ends its children
	return p, nil
}

func postgresPrograms() (string, error) {
	if initdb, err := exec.LookPath("initdb"); err == nil {
		initdb, err = filepath.EvalSymlinks(initdb) // psql and postgres are beside the real one
		return filepath.Dir(initdb), err
	}
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(debian) > 0 {
		return filepath.Dir(debian[len(debian)-1]), nil
	}
	return "", errors.New("this row needs PostgreSQL; install it, or put initdb on PATH")
}

// Program is the path of the server's executable.
func (p *Postgres) Program() string { return p.cmd.Path }

// Create makes the server's one database, and returns its URL.
func (p *Postgres) Create() (string, error) {
	return p.url("turnway"), p.exec("CREATE DATABASE turnway")
}

// Drop removes the database, so that its upkeep disturbs no later run.
func (p *Postgres) Drop() error { return p.exec("DROP DATABASE turnway WITH (FORCE)") }

// Close stops the server and removes its files.
func (p *Postgres) Close() {
	p.Stop()
	_ = os.RemoveAll(p.dir)
}

func (p *Postgres) url(database string) string {
	return fmt.Sprintf("postgres://bench@%s/%s?sslmode=disable", p.address, database)
}

func (p *Postgres) exec(query string) error {
	return Run(exec.Command(filepath.Join(p.bin, "psql"), "-X", "-c", query, p.url("postgres")))
}

// Run runs cmd to its end. A failure carries what it printed.
func Run(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
