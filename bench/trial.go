package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/turnway/turnway/bench/internal/proc"
	"github.com/turnway/turnway/bench/internal/report"
)

// trialLimit ends a trial whose server has stalled or lost a frame.
const trialLimit = 3 * time.Minute

// A trial is one server's run of one row, in fresh processes.
type trial struct {
	*harness
	ctx context.Context
	// fail ends the trial, and with it every client.
	fail     context.CancelCauseFunc
	row      string
	server   string
	dir      string
	cleanups []func()

	// nodes[0] takes requests, and the last node holds the watchers.
	nodes    []*node
	redis    *proc.Process
	database *proc.Process
}

// try runs m, and stops everything that it started. A trial that is part of no row is not profiled.
func (h *harness) try(ctx context.Context, row, server string, m measure) (_ report.Sample, err error) {
	t := &trial{harness: h, row: row, server: server}
	t.dir, err = os.MkdirTemp(h.dir, "")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(t.dir)
	ctx, cancel := context.WithTimeoutCause(ctx, trialLimit, fmt.Errorf("not finished after %s", trialLimit))
	defer cancel()
	t.ctx, t.fail = context.WithCancelCause(ctx)

	sample, err := m(t)
	t.fail(err)
	cause := context.Cause(t.ctx)
	endedEarly := cause != context.Canceled //nolint:errorlint // only fail(nil) gives the bare value
	if err != nil || endedEarly {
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
