// Command bench measures Turnway beside Centrifuge, a Node gateway and the cost
// of the sockets alone. Run it in its own directory: go run -C bench .
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/turnway/turnway/bench/internal/proc"
	"github.com/turnway/turnway/bench/internal/report"
)

type options struct {
	quick   bool
	rounds  int
	only    string
	servers string
	binary  string
	profile string
	chart   string
}

func main() {
	var o options
	flag.BoolVar(&o.quick, "quick", false, "one round at small sizes")
	flag.IntVar(&o.rounds, "rounds", 0, "how many times to run each server (default 3, or 1 with -quick)")
	flag.StringVar(&o.only, "only", "", "`rows` to run, with commas: "+strings.Join(rowNames(rows(full)), ", "))
	flag.StringVar(&o.servers, "servers", "", "`servers` to run, with commas: "+strings.Join(serverNames(rows(full)), ", "))
	flag.StringVar(&o.binary, "binary", "", "a built turnway `file`, in place of building the parent directory")
	flag.StringVar(&o.profile, "profile", "", "`directory` for Turnway's CPU and heap profiles")
	flag.StringVar(&o.chart, "chart", "", "`file` for an SVG chart of the ratios")
	flag.Parse()
	log.SetFlags(0)
	debug.SetGCPercent(400) // the generator's collections would show as the servers' latency
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := benchmark(ctx, o); err != nil {
		log.Fatal("bench: ", err)
	}
}

func benchmark(ctx context.Context, o options) error {
	if flag.NArg() > 0 || o.rounds < 0 {
		return errors.New("only flags are taken, and -rounds must be positive; see -help")
	}
	size := full
	rounds := 3
	note := ""
	if o.quick {
		size = quick
		rounds = 1
		note = " These are the small sizes of -quick; the targets are set for the full ones."
	}
	if o.rounds > 0 {
		rounds = o.rounds
	}
	if o.profile != "" {
		note += " Turnway was being profiled, which costs it CPU."
	}

	chosen, err := choose(rows(size), o)
	if err != nil {
		return err
	}
	h, err := newHarness(o)
	if err != nil {
		return err
	}
	defer h.close()
	hardware, err := proc.Hardware(h.dir)
	if err != nil {
		return err
	}
	if err := h.build(ctx, serverNames(chosen)); err != nil {
		return err
	}

	started := time.Now()
	results, failures := h.interleave(ctx, chosen, rounds)
	fmt.Printf("%s; %s.\n\nRounds: %d, in %s.%s\n\n%s", hardware, h.versions(), rounds,
		time.Since(started).Round(time.Second), note, report.Markdown(results))
	if o.chart != "" {
		failures = errors.Join(failures, os.WriteFile(o.chart, []byte(report.Chart(results)), 0o644))
	}
	return failures
}

// choose keeps the rows and servers that the options ask for.
func choose(all []row, o options) ([]row, error) {
	wantRow, rowErr := filter("-only", o.only, rowNames(all))
	wantServer, serverErr := filter("-servers", o.servers, serverNames(all))
	if err := errors.Join(rowErr, serverErr); err != nil {
		return nil, err
	}
	var chosen []row
	for _, r := range all {
		r.contenders = slices.DeleteFunc(r.contenders, func(e contender) bool {
			skippedByDefault := e.runs == onlyIfNamed || (e.runs == unlessQuick && o.quick)
			return !wantServer(e.server) || (o.servers == "" && skippedByDefault)
		})
		if wantRow(r.Name) && len(r.contenders) > 0 {
			chosen = append(chosen, r)
		}
	}
	if len(chosen) == 0 {
		return nil, errors.New("none of those servers takes part in those rows")
	}
	return chosen, nil
}

func filter(flagName, list string, known []string) (func(string) bool, error) {
	names := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%s: %q is not one of %s", flagName, name, strings.Join(known, ", "))
		}
	}
	return func(name string) bool { return len(names) == 0 || slices.Contains(names, name) }, nil
}

// interleave runs every server once in each round, starting each round one server later.
func (h *harness) interleave(ctx context.Context, rows []row, rounds int) (results []*report.Row, failures error) {
	for i := range rows {
		rows[i].Samples = map[string][]report.Sample{}
		for _, e := range rows[i].contenders {
			rows[i].Servers = append(rows[i].Servers, e.server)
		}
		results = append(results, &rows[i].Row)
	}

	for round := range rounds {
		for _, r := range rows {
			for i := range r.contenders {
				e := r.contenders[(i+round)%len(r.contenders)]
				fmt.Fprintf(os.Stderr, "%d/%d %-12s %-19s ", round+1, rounds, r.Name, e.server)
				runtime.GC()
				started := time.Now()
				sample, err := h.try(ctx, r.Name, e.server, e.measure)
				if ctx.Err() != nil {
					return results, errors.New("interrupted")
				}
				if err != nil {
					log.Print("FAILED: ", err)
					sample = nil
					failures = errors.Join(failures, fmt.Errorf("%s, %s, round %d: %w", r.Name, e.server, round+1, err))
				} else {
					log.Printf("%3.0f s  %s: %s", time.Since(started).Seconds(), r.Metrics[0], report.Number(sample[r.Metrics[0]]))
				}
				r.Samples[e.server] = append(r.Samples[e.server], sample)
			}
		}
	}
	return results, failures
}
