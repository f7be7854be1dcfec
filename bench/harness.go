package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/bench/internal/mock"
	"github.com/turnway/turnway/bench/internal/peer"
	"github.com/turnway/turnway/bench/internal/proc"
	"github.com/turnway/turnway/bench/internal/report"
)

// trialLimit ends a trial whose server has stalled or lost a frame.
const trialLimit = 3 * time.Minute

// A lab holds what outlives a trial. Trials run one at a time.
type lab struct {
	options
	dir      string
	model    *mock.Server
	postgres *proc.Postgres // started when first needed
	tapes    tapes
	// turnCosts holds Turnway's CPU per streamed turn, in each run of that row so far.
	turnCosts []time.Duration
}

func openLab(o options) (_ *lab, err error) {
	l := &lab{options: o, tapes: tapes{turns: map[*mock.Reply]*peer.Tape{}}}
	if o.profile != "" {
		if err := os.MkdirAll(o.profile, 0o755); err != nil {
			return nil, err
		}
	}
	l.model, err = mock.Start()
	if err != nil {
		return nil, err
	}
	l.dir, err = os.MkdirTemp("", "turnway-bench-")
	return l, err
}

func (l *lab) close() {
	_ = l.model.Close()
	if l.postgres != nil {
		l.postgres.Close()
	}
	_ = os.RemoveAll(l.dir)
}

func programOf(server string) string {
	program, _, _ := strings.Cut(server, "-")
	return program
}

// build makes the servers' programs, and always Turnway's, whose frames the others repeat.
func (l *lab) build(ctx context.Context, servers []string) (err error) {
	var steps [][]string
	if l.binary == "" {
		l.binary = filepath.Join(l.dir, turnway)
		steps = append(steps, []string{"go", "build", "-C", "..", "-o", l.binary, "./cmd/turnway"})
	} else if l.binary, err = filepath.Abs(l.binary); err != nil {
		return err
	} else if _, err := exec.LookPath(l.binary); err != nil {
		return fmt.Errorf("-binary: %w", err)
	}
	needs := func(program string) bool {
		return slices.ContainsFunc(servers, func(server string) bool { return programOf(server) == program })
	}
	for _, program := range []string{centrifuge, floor} {
		if needs(program) {
			steps = append(steps, []string{"go", "build", "-o", l.dir, "./peers/" + program})
		}
	}
	if needs("node") {
		if _, err := os.Stat("node/node_modules"); err != nil {
			steps = append(steps, []string{"npm", "--prefix", "node", "ci"})
		}
		steps = append(steps, []string{"npm", "--prefix", "node", "run", "build"})
	}
	for _, step := range steps {
		log.Print(strings.Join(step, " "))
		if err := proc.Run(exec.CommandContext(ctx, step[0], step[1:]...)); err != nil {
			return err
		}
	}
	return nil
}

// versions lists those of the installed programs that the figures depend on.
func (l *lab) versions() string {
	list := []string{runtime.Version()}
	add := func(name, program string) {
		if output, err := exec.Command(program, "--version").Output(); err == nil {
			list = append(list, name+" "+string(regexp.MustCompile(`\d+(\.\d+)+`).Find(output)))
		}
	}
	add("Node", "node")
	add("Redis", "redis-server")
	if l.postgres != nil {
		add("PostgreSQL", l.postgres.Program())
	}
	return strings.Join(list, ", ")
}

// A trial is one server's run of one row, in fresh processes.
type trial struct {
	*lab
	ctx context.Context
	// fail ends the trial, and with it every client.
	fail        context.CancelCauseFunc
	row, server string
	dir         string
	cleanups    []func()

	// nodes[0] takes requests, and the last node holds the watchers.
	nodes    []*node
	redis    *proc.Process
	database *proc.Process
}

// try runs m, and stops everything that it started. A trial that is part of no row is not profiled.
func (l *lab) try(ctx context.Context, row, server string, m measure) (_ report.Sample, err error) {
	t := &trial{lab: l, row: row, server: server}
	t.dir, err = os.MkdirTemp(l.dir, "")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(t.dir)
	ctx, cancel := context.WithTimeoutCause(ctx, trialLimit, fmt.Errorf("not finished after %s", trialLimit))
	defer cancel()
	t.ctx, t.fail = context.WithCancelCause(ctx)
	sample, err := m(t)
	t.fail(err)
	if cause := context.Cause(t.ctx); err != nil || cause != context.Canceled { //nolint:errorlint // only fail(nil) gives the bare value
		if !errors.Is(err, cause) {
			err = cause
		}
		for _, n := range t.nodes {
			err = fmt.Errorf("%w\n%s", err, n.LogTail())
		}
	}
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
	return sample, err
}

// sleep returns early if the trial ends.
func (t *trial) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-t.ctx.Done():
	}
}

// await returns when done is closed, or with the reason why the trial ended first.
func (t *trial) await(done <-chan struct{}) error {
	select {
	case <-done:
	case <-t.ctx.Done():
	}
	return context.Cause(t.ctx)
}
