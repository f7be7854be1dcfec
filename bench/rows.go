package main

import (
	"fmt"
	"slices"

	"github.com/turnway/turnway/bench/internal/report"
)

// The servers. A name's first word is its program.
const (
	turnway           = "turnway"
	turnwayTenth      = "turnway-tenth" // under a tenth of the load
	turnwayPostgres   = "turnway-postgres"
	nodeToken         = "node-token"
	nodePaced         = "node-paced"
	centrifuge        = "centrifuge"
	centrifugeDelayed = "centrifuge-delayed"
	floor             = "floor"
)

type row struct {
	report.Row
	contenders []contender
}

// A contender is one server's part in a row.
type contender struct {
	server  string
	measure measure
	runs    runPolicy
}

// A runPolicy says when a contender runs if -servers is not given.
type runPolicy int

const (
	always runPolicy = iota
	unlessQuick
	onlyIfNamed
)

type measure func(*trial) (report.Sample, error)

// runOn returns a contender for each of the servers.
func runOn(runs runPolicy, m measure, servers ...string) (contenders []contender) {
	for _, server := range servers {
		contenders = append(contenders, contender{server: server, measure: m, runs: runs})
	}
	return contenders
}

func ours(m report.Metric) report.Figure { return report.Figure{Server: turnway, Metric: m} }

func bounded(m report.Metric, bound report.Bound, limit float64) report.Target {
	return report.Target{Of: ours(m), Bound: bound, Limit: limit}
}

// relativeTo bounds the ratio of Turnway's figure to the same figure of another server.
func relativeTo(server string, m report.Metric, limit float64) report.Target {
	return ratio(m, report.Figure{Server: server, Metric: m}, limit)
}

func ratio(m report.Metric, over report.Figure, limit float64) report.Target {
	return report.Target{Of: ours(m), Over: over, Bound: report.AtMost, Limit: limit}
}

// scaleLimit bounds the cost of each turn or watcher under ten times the load.
const scaleLimit = 1.3

var deliveryMetrics = []report.Metric{
	cpuPerDelivery, edgePerDelivery, redisPerDelivery, postgresPerDelivery,
	deliveryP50, deliveryP99, deliveries, bytesPerDelivery, coresUsed, resident,
}

func rows(s sizes) []row {
	return []row{
		streamRow(s),
		latencyRow(s),
		wholeRow(s),
		fanOutRow("fanout-wide", s.wide),
		fanOutRow("fanout-many", s.many),
		burstRow(s),
		idleRow(s),
		wireRow(),
		historyRow(s),
	}
}

func streamRow(s sizes) row {
	return row{
		Row: report.Row{
			Name:    "stream",
			Work:    fmt.Sprintf("%d turns at once, each a 2 KB reply at 100 tokens a second.", s.streams),
			Metrics: []report.Metric{cpuPerTurn, firstP50, firstP99, framesPerTurn, bytesPerTurn, coresUsed, resident},
			Targets: []report.Target{
				relativeTo(nodeToken, cpuPerTurn, 0.25),
				relativeTo(nodePaced, cpuPerTurn, 0.5),
				relativeTo(floor, cpuPerTurn, 1.5),
				relativeTo(turnwayTenth, cpuPerTurn, scaleLimit),
			},
		},
		contenders: slices.Concat(
			runOn(always, streams(s.streams), turnway, nodeToken, nodePaced),
			runOn(unlessQuick, streams(s.streams), floor),
			runOn(unlessQuick, streams(s.streams/10), turnwayTenth),
		),
	}
}

func latencyRow(s sizes) row {
	return row{
		Row: report.Row{
			Name:    "latency",
			Work:    "The same turns, arriving steadily at half of Turnway's capacity.",
			Metrics: []report.Metric{firstP99, firstP50, turnsPerSecond, coresUsed},
			Targets: []report.Target{bounded(firstP99, report.AtMost, 5)},
		},
		contenders: slices.Concat(
			runOn(always, halfCapacity(s), turnway),
			runOn(onlyIfNamed, halfCapacity(s), floor),
		),
	}
}

func wholeRow(s sizes) row {
	return row{
		Row: report.Row{
			Name:    "whole",
			Work:    fmt.Sprintf("%d clients each connect, get a whole 2 KB reply in a new session, close, and start again.", wholeClients),
			Metrics: []report.Metric{turnsPerCore, turnsPerSecond, cpuPerTurn, postgresPerTurn, resident},
			Targets: []report.Target{bounded(turnsPerCore, report.AtLeast, 2000)},
		},
		contenders: slices.Concat(
			runOn(always, wholeReplies(s.wholeTime), turnway),
			runOn(unlessQuick, wholeReplies(s.wholeTime), turnwayPostgres, floor),
		),
	}
}

func fanOutRow(name string, a audience) row {
	return row{
		Row: report.Row{
			Name:    name,
			Work:    fmt.Sprintf("Sessions × watchers: %d × %d, through Redis, with a snapshot every %s.", a.sessions, a.watchers, a.gap),
			Metrics: deliveryMetrics,
			Targets: []report.Target{
				relativeTo(centrifuge, cpuPerDelivery, 0.9),
				relativeTo(floor, cpuPerDelivery, 1.3),
				relativeTo(centrifuge, deliveryP99, 1),
				relativeTo(turnwayTenth, cpuPerDelivery, scaleLimit),
			},
		},
		contenders: slices.Concat(
			runOn(always, a.fanOut, turnway, centrifuge, floor),
			runOn(unlessQuick, a.tenth().fanOut, turnwayTenth),
		),
	}
}

func burstRow(s sizes) row {
	return row{
		Row: report.Row{
			Name: "burst",
			Work: fmt.Sprintf("%d bursts of %d events to %d watchers of one session, through Redis, none skipped.",
				s.bursts, burstEvents, s.burstWatchers),
			Metrics: deliveryMetrics,
			Targets: []report.Target{
				relativeTo(centrifuge, cpuPerDelivery, 0.5),
				relativeTo(centrifugeDelayed, cpuPerDelivery, 0.5),
			},
		},
		contenders: runOn(always, bursts(s.burstWatchers, s.bursts), turnway, centrifuge, centrifugeDelayed, floor),
	}
}

func idleRow(s sizes) row {
	return row{
		Row: report.Row{
			Name:    "idle",
			Work:    fmt.Sprintf("%d idle watchers, each subscribed to a session of its own.", s.idle),
			Metrics: []report.Metric{memoryPerWatcher, resident, coresUsed},
			Targets: []report.Target{
				bounded(memoryPerWatcher, report.AtMost, 16),
				relativeTo(centrifuge, memoryPerWatcher, 0.4),
				relativeTo(centrifugeDelayed, memoryPerWatcher, 0.4),
			},
		},
		contenders: runOn(always, idleWatchers(s.idle), turnway, centrifuge, centrifugeDelayed),
	}
}

func wireRow() row {
	return row{
		Row: report.Row{
			Name:    "wire",
			Work:    "A 20 KB reply over 10 s, and the 2 KB reply both as snapshots and as patches.",
			Metrics: []report.Metric{longWire, snapshotWire, patchWire},
			Targets: []report.Target{
				bounded(longWire, report.Below, 1000),
				ratio(patchWire, ours(snapshotWire), 0.125),
			},
		},
		contenders: runOn(always, wireBytes, turnway),
	}
}

func historyRow(s sizes) row {
	r := report.Row{
		Name: "history",
		Work: fmt.Sprintf("One session on SQLite: the CPU of the next %d turns at each length of history.", s.historyTurns),
	}
	for i, turns := range s.history {
		r.Metrics = append(r.Metrics, cpuAtHistory(turns))
		if i > 0 {
			r.Targets = append(r.Targets, ratio(r.Metrics[i], ours(r.Metrics[0]), scaleLimit))
		}
	}
	return row{Row: r, contenders: runOn(always, longSession(s.history, s.historyTurns), turnway)}
}

func rowNames(rows []row) (names []string) {
	for _, r := range rows {
		names = append(names, r.Name)
	}
	return names
}

func serverNames(rows []row) (names []string) {
	for _, r := range rows {
		for _, e := range r.contenders {
			names = append(names, e.server)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
