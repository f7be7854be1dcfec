// Package report turns the rounds' figures into medians, ratios and verdicts.
package report

import (
	"math"
	"slices"
)

// A Metric is a column's title, with its unit.
type Metric string

// A Sample is one round's figures for one server.
type Sample map[Metric]float64

// A Figure names one cell of a row.
type Figure struct {
	Server string
	Metric Metric
}

// A Target bounds a figure, or its ratio to another.
type Target struct {
	Of    Figure
	Over  Figure
	Bound Bound
	Limit float64
}

// A Bound says on which side of its limit a target is met.
type Bound string

// The bounds.
const (
	AtMost  Bound = "≤"
	Below   Bound = "<"
	AtLeast Bound = "≥"
)

func (b Bound) holds(value, limit float64) bool {
	switch b {
	case AtMost:
		return value <= limit
	case Below:
		return value < limit
	case AtLeast:
		return value >= limit
	}
	return false
}

// A Row is one kind of work, with its results.
type Row struct {
	Name    string
	Work    string
	Metrics []Metric
	Targets []Target
	// Servers are those that were run, in order.
	Servers []string
	// Samples holds each server's rounds. A round that failed is nil.
	Samples map[string][]Sample
}

// A Spread summarizes a figure over the rounds.
type Spread struct {
	Median float64
	Min    float64
	Max    float64
}

func spreadOf(values []float64) (Spread, bool) {
	n := len(values)
	if n == 0 {
		return Spread{}, false
	}
	slices.Sort(values)
	median := (values[(n-1)/2] + values[n/2]) / 2
	return Spread{Median: median, Min: values[0], Max: values[n-1]}, true
}

// Percentile returns the least value that p percent of values do not exceed.
// It sorts values, which must not be empty.
func Percentile[T ~int64](values []T, p float64) T {
	slices.Sort(values)
	return values[max(0, int(math.Ceil(p*float64(len(values))/100))-1)]
}

// spread takes ratios within each round, where the machine was most alike for both.
func (r *Row) spread(of, over Figure) (Spread, bool) {
	var values []float64
	for round, sample := range r.Samples[of.Server] {
		value, ok := sample[of.Metric]
		if over != (Figure{}) {
			others := r.Samples[over.Server]
			ok = ok && round < len(others) && others[round][over.Metric] > 0
			if ok {
				value /= others[round][over.Metric]
			}
		}
		if ok {
			values = append(values, value)
		}
	}
	return spreadOf(values)
}

// The verdicts.
const (
	met         = "met"
	missed      = "**missed**"
	failed      = "**failed**"
	notMeasured = "not measured"
)

// judge meets no target whose servers failed in any round.
func (r *Row) judge(t Target) (Spread, string) {
	s, ok := r.spread(t.Of, t.Over)
	samples := slices.Concat(r.Samples[t.Of.Server], r.Samples[t.Over.Server])
	anyFailed := slices.ContainsFunc(samples, func(s Sample) bool { return s == nil })
	switch {
	case anyFailed:
		return s, failed
	case !ok:
		return s, notMeasured
	case t.Bound.holds(s.Median, t.Limit):
		return s, met
	}
	return s, missed
}

func (t Target) isRatio() bool { return t.Over != Figure{} }

func (t Target) title() string {
	switch {
	case !t.isRatio():
		return string(t.Of.Metric)
	case t.Of.Server == t.Over.Server:
		return string(t.Of.Metric + " ÷ " + t.Over.Metric)
	}
	return string(t.Of.Metric) + ": " + t.Of.Server + " ÷ " + t.Over.Server
}
