package telemetry

import (
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/turnway/turnway/internal/base/fault"
)

var latencies = metric.WithExplicitBucketBoundaries(.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30,
	60, 120)

type instruments struct {
	meter        metric.Meter
	turns        metric.Int64Counter
	drops        metric.Int64Counter
	tokens       metric.Int64Counter
	toolCalls    metric.Int64Counter
	refusals     metric.Int64Counter
	cachedTokens metric.Int64Counter
	turnDuration metric.Float64Histogram
	firstFrame   metric.Float64Histogram
	fanoutLag    metric.Float64Histogram

	mu        sync.Mutex
	labelSets map[[4]string]metric.AddOption
}

// newInstruments ignores the meter's errors, which are for malformed names.
func newInstruments(meter metric.Meter) *instruments {
	counter := func(name, description string) metric.Int64Counter {
		c, _ := meter.Int64Counter(name, metric.WithDescription(description))
		return c
	}
	timer := func(name, description string) metric.Float64Histogram {
		h, _ := meter.Float64Histogram(name, metric.WithDescription(description), metric.WithUnit("s"), latencies)
		return h
	}
	return &instruments{
		labelSets:    map[[4]string]metric.AddOption{},
		meter:        meter,
		turns:        counter("turnway.turns", "Turns that ended on this node, by outcome."),
		drops:        counter("turnway.sanitizer.drops", "Removals from model output, by rule."),
		tokens:       counter("turnway.tokens", "Model tokens, by agent and type."),
		cachedTokens: counter("turnway.cached_tokens", "Input tokens that providers read from their caches, by agent."),
		toolCalls:    counter("turnway.tool.calls", "Tool calls, by status."),
		refusals:     counter("turnway.refusals", "Turns and sockets that a limit refused, by its setting."),
		turnDuration: timer("turnway.turn.duration", "Time from a turn's start to its last commit."),
		firstFrame:   timer("turnway.first_frame", "Time from a turn's start to its first snapshot."),
		fanoutLag: timer("turnway.fanout.lag",
			"Time from an event's making to its first delivery to a watcher on this node."),
	}
}

// maxLabelSets bounds the sets that are kept; callers can name agents at will.
const maxLabelSets = 2000

// labelled returns the option for one or two pairs of a key and its value. It
// keeps each, since making one takes a stack frame of several KiB.
func (i *instruments) labelled(pairs ...string) metric.AddOption {
	var id [4]string
	copy(id[:], pairs)
	i.mu.Lock()
	defer i.mu.Unlock()
	option := i.labelSets[id]
	if option == nil {
		labels := []attribute.KeyValue{attribute.String(id[0], id[1]), attribute.String(id[2], id[3])}
		option = metric.WithAttributes(labels[:len(pairs)/2]...)
		if len(i.labelSets) < maxLabelSets {
			i.labelSets[id] = option
		}
	}
	return option
}

// Gauge reports read's value at each collection, and nothing while read fails.
func (i *instruments) Gauge(name, description string, read func(context.Context) (float64, error)) {
	i.Gauges([]Description{{Name: name, Help: description}}, func(ctx context.Context) ([]float64, error) {
		value, err := read(ctx)
		return []float64{value}, err
	})
}

// A Description is a metric's name and the sentence that explains it.
type Description struct{ Name, Help string }

// Gauges is Gauge for several values that come from one reading. It calls read
// once at each collection, and read returns one value for each gauge, in order.
func (i *instruments) Gauges(descriptions []Description, read func(context.Context) ([]float64, error)) {
	gauges := make([]metric.Float64ObservableGauge, len(descriptions))
	observed := make([]metric.Observable, len(descriptions))
	for n, d := range descriptions {
		gauges[n], _ = i.meter.Float64ObservableGauge(d.Name, metric.WithDescription(d.Help))
		observed[n] = gauges[n]
	}

	collect := func(ctx context.Context, o metric.Observer) error {
		values, err := read(ctx)
		if err == nil {
			for n, gauge := range gauges {
				o.ObserveFloat64(gauge, values[n])
			}
		}
		return nil
	}
	_, _ = i.meter.RegisterCallback(collect, observed...)
}

// ExpectOutcomes starts their series at 0, so that a rate shows the first of each.
func (i *instruments) ExpectOutcomes(outcomes ...string) {
	for _, outcome := range outcomes {
		i.turns.Add(context.Background(), 0, i.labelled("outcome", outcome))
	}
}

// TurnEnded counts a turn.
func (i *instruments) TurnEnded(ctx context.Context, outcome string, took time.Duration) {
	i.turns.Add(ctx, 1, i.labelled("outcome", outcome))
	i.turnDuration.Record(ctx, took.Seconds())
}

// FirstFrame records how long a turn took to show anything.
func (i *instruments) FirstFrame(ctx context.Context, took time.Duration) {
	i.firstFrame.Record(ctx, took.Seconds())
}

// Dropped counts a removal by a sanitizer's rule.
func (i *instruments) Dropped(ctx context.Context, rule string) {
	i.drops.Add(ctx, 1, i.labelled("rule", rule))
}

// Tokens counts a model call's usage.
func (i *instruments) Tokens(ctx context.Context, agent string, input, output, cached int) {
	i.tokens.Add(ctx, int64(input), i.labelled("agent", agent, "type", "input"))
	i.tokens.Add(ctx, int64(output), i.labelled("agent", agent, "type", "output"))
	if cached > 0 {
		i.cachedTokens.Add(ctx, int64(cached), i.labelled("agent", agent))
	}
}

// ToolCalled counts a call by its result's status.
func (i *instruments) ToolCalled(ctx context.Context, status string) {
	i.toolCalls.Add(ctx, 1, i.labelled("status", status))
}

// Refused counts err if it is a limit's refusal.
func (i *instruments) Refused(err error) {
	setting := fault.LimitOf(err)
	if setting != "" {
		i.refusals.Add(context.Background(), 1, i.labelled("limit", setting))
	}
}

// FannedOut records the age of an event as a watcher gets it.
func (i *instruments) FannedOut(made time.Time) {
	i.fanoutLag.Record(context.Background(), max(0, time.Since(made).Seconds()))
}
