package main

import (
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/turnway/turnway/bench/internal/proc"
	"github.com/turnway/turnway/bench/internal/report"
)

// usage is what the server and its stores spent on some work.
type usage struct {
	elapsed  time.Duration
	cpu      time.Duration // of all the nodes
	edge     time.Duration // of the last node, which holds the watchers
	redis    time.Duration
	postgres time.Duration
	resident float64
}

// meter measures work, which should take about the expected time: that is how long a profile runs.
func (t *trial) meter(expected time.Duration, work func() error) (u usage, err error) {
	// Each process's CPU time is added to these totals.
	accounts := map[*proc.Process][]*time.Duration{t.redis: {&u.redis}}
	accounts[t.database] = []*time.Duration{&u.postgres}
	delete(accounts, nil)
	for _, n := range t.nodes {
		accounts[n.Process] = []*time.Duration{&u.cpu}
	}
	accounts[t.edge().Process] = []*time.Duration{&u.cpu, &u.edge}

	profiled := t.saveProfiles("cpu", fmt.Sprintf("profile?seconds=%.0f", math.Ceil(expected.Seconds())))
	before := map[*proc.Process]proc.Reading{}
	for p := range accounts {
		before[p], err = p.CPU()
		if err != nil {
			return u, err
		}
	}

	started := time.Now()
	if err := work(); err != nil {
		return u, err
	}
	u.elapsed = time.Since(started)

	for p, totals := range accounts {
		after, err := p.CPU()
		if err != nil {
			return u, err
		}
		for _, total := range totals {
			*total += after.Since(before[p])
		}
	}

	for _, n := range t.nodes {
		bytes, err := n.Resident()
		if err != nil {
			return u, err
		}
		u.resident += bytes
	}

	if err := t.await(profiled); err != nil {
		return u, err
	}
	return u, t.await(t.saveProfiles("heap", "heap?gc=1"))
}

func (t *trial) edge() *node { return t.nodes[len(t.nodes)-1] }

// saveProfiles asks each of Turnway's nodes for a profile, if -profile wants them.
// The channel is closed when they are saved.
func (t *trial) saveProfiles(kind, query string) <-chan struct{} {
	saved := make(chan struct{})
	if t.profile == "" || t.row == "" || !t.isTurnway() {
		close(saved)
		return saved
	}
	t.background(func() error {
		defer close(saved)
		return t.each(len(t.nodes), len(t.nodes), func(i int) error {
			profile, err := t.call(http.MethodGet, t.nodes[i].metrics+"/debug/pprof/"+query, nil)
			if err != nil {
				return err
			}
			name := fmt.Sprintf("%s.%s.node%d.%s.pprof", t.row, t.server, i+1, kind)
			return os.WriteFile(filepath.Join(t.profile, name), profile, 0o644)
		})
	})
	return saved
}

// sample starts a sample with the figures that every row has.
func (u usage) sample() report.Sample {
	return report.Sample{coresUsed: u.cpu.Seconds() / u.elapsed.Seconds(), resident: u.resident / (1 << 20)}
}

// per is the share of total that falls to each of n, in units.
func per(total time.Duration, n int, unit time.Duration) float64 {
	return float64(total) / float64(n) / float64(unit)
}

func percentile(delays []time.Duration, p float64) float64 {
	return per(report.Percentile(delays, p), 1, time.Millisecond)
}
