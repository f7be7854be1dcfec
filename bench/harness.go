package main

import (
	"context"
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
)

// A harness holds what outlives a trial. Trials run one at a time.
type harness struct {
	options
	dir      string
	model    *mock.Server
	postgres *proc.Postgres // started when first needed
	tapes    tapes
	// turnCosts holds Turnway's CPU per streamed turn, in each run of that row so far.
	turnCosts []time.Duration
}

func newHarness(o options) (_ *harness, err error) {
	h := &harness{options: o, tapes: tapes{turns: map[*mock.Reply]*peer.Tape{}}}
	if o.profile != "" {
		if err := os.MkdirAll(o.profile, 0o755); err != nil {
			return nil, err
		}
	}
	h.model, err = mock.Start()
	if err != nil {
		return nil, err
	}
	h.dir, err = os.MkdirTemp("", "turnway-bench-")
	return h, err
}

func (h *harness) close() {
	_ = h.model.Close()
	if h.postgres != nil {
		h.postgres.Close()
	}
	_ = os.RemoveAll(h.dir)
}

func programOf(server string) string {
	program, _, _ := strings.Cut(server, "-")
	return program
}

// build makes the servers' programs, and always Turnway's, whose frames the others repeat.
func (h *harness) build(ctx context.Context, servers []string) (err error) {
	var steps [][]string
	if h.binary == "" {
		h.binary = filepath.Join(h.dir, turnway)
		steps = append(steps, []string{"go", "build", "-C", "..", "-o", h.binary, "./cmd/turnway"})
	} else {
		h.binary, err = filepath.Abs(h.binary)
		if err != nil {
			return err
		}
		if _, err := exec.LookPath(h.binary); err != nil {
			return fmt.Errorf("-binary: %w", err)
		}
	}

	needs := func(program string) bool {
		return slices.ContainsFunc(servers, func(server string) bool { return programOf(server) == program })
	}
	for _, program := range []string{centrifuge, floor} {
		if needs(program) {
			steps = append(steps, []string{"go", "build", "-o", h.dir, "./peers/" + program})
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
func (h *harness) versions() string {
	list := []string{runtime.Version()}
	add := func(name, program string) {
		if output, err := exec.Command(program, "--version").Output(); err == nil {
			list = append(list, name+" "+string(regexp.MustCompile(`\d+(\.\d+)+`).Find(output)))
		}
	}
	add("Node", "node")
	add("Redis", "redis-server")
	if h.postgres != nil {
		add("PostgreSQL", h.postgres.Program())
	}
	return strings.Join(list, ", ")
}
