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

const (
	cpuPerTurn          report.Metric = "CPU per turn, ms"
	postgresPerTurn     report.Metric = "PostgreSQL's CPU per turn, ms"
	turnsPerCore        report.Metric = "turns a second per core"
	turnsPerSecond      report.Metric = "turns a second"
	framesPerTurn       report.Metric = "snapshots per turn"
	bytesPerTurn        report.Metric = "KB per turn"
	firstP50            report.Metric = "first frame p50, ms"
	firstP99            report.Metric = "first frame p99, ms"
	coresUsed           report.Metric = "cores used"
	cpuPerDelivery      report.Metric = "CPU per delivery, µs"
	edgePerDelivery     report.Metric = "of which the watchers' node, µs"
	redisPerDelivery    report.Metric = "Redis's CPU per delivery, µs"
	postgresPerDelivery report.Metric = "PostgreSQL's CPU per delivery, µs"
	deliveries          report.Metric = "deliveries"
	bytesPerDelivery    report.Metric = "bytes per delivery"
	deliveryP50         report.Metric = "p50, ms"
	deliveryP99         report.Metric = "p99, ms"
	memoryPerWatcher    report.Metric = "KiB per watcher"
	resident            report.Metric = "memory, MiB"
	longWire            report.Metric = "20 KB reply, KB on the wire"
	snapshotWire        report.Metric = "2 KB in snapshots, KB"
	patchWire           report.Metric = "2 KB in patches, KB"
)

func cpuAtHistory(turns int) report.Metric {
	return report.Metric(fmt.Sprintf("ms per turn at %d", turns))
}

type row struct {
	report.Row
	entrants []entrant
}

// An entrant is one server's part in a row.
type entrant struct {
	server  string
	measure measure
	runs    attendance
}

// An attendance says when an entrant runs if -servers is not given.
type attendance int

const (
	always attendance = iota
	unlessQuick
	onlyIfNamed
)

type measure func(*trial) (report.Sample, error)

func enter(m measure, servers ...string) (entrants []entrant) {
	for _, server := range servers {
		entrants = append(entrants, entrant{server: server, measure: m})
	}
	return entrants
}

func ours(m report.Metric) report.Figure { return report.Figure{Server: turnway, Metric: m} }

func bounded(m report.Metric, bound report.Bound, limit float64) report.Target {
	return report.Target{Of: ours(m), Bound: bound, Limit: limit}
}

func beside(server string, m report.Metric, limit float64) report.Target {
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
	streamMetrics := []report.Metric{cpuPerTurn, firstP50, firstP99, framesPerTurn, bytesPerTurn, coresUsed, resident}
	return []row{{
		report.Row{
			Name: "stream", Work: fmt.Sprintf("%d turns at once, each a 2 KB reply at 100 tokens a second.", s.streams),
			Metrics: streamMetrics,
			Targets: []report.Target{
				beside(nodeToken, cpuPerTurn, 0.25), beside(nodePaced, cpuPerTurn, 0.5),
				beside(floor, cpuPerTurn, 1.5), beside(turnwayTenth, cpuPerTurn, scaleLimit),
			},
		},
		append(enter(streams(s.streams), turnway, nodeToken, nodePaced),
			entrant{floor, streams(s.streams), unlessQuick}, entrant{turnwayTenth, streams(s.streams / 10), unlessQuick}),
	}, {
		report.Row{
			Name: "latency", Work: "The same turns, arriving steadily at half of Turnway's capacity.",
			Metrics: []report.Metric{firstP99, firstP50, turnsPerSecond, coresUsed},
			Targets: []report.Target{bounded(firstP99, report.AtMost, 5)},
		},
		[]entrant{{turnway, halfCapacity(s), always}, {floor, halfCapacity(s), onlyIfNamed}},
	}, {
		report.Row{
			Name:    "whole",
			Work:    fmt.Sprintf("%d clients each connect, get a whole 2 KB reply in a new session, close, and start again.", wholeClients),
			Metrics: []report.Metric{turnsPerCore, turnsPerSecond, cpuPerTurn, postgresPerTurn, resident},
			Targets: []report.Target{bounded(turnsPerCore, report.AtLeast, 2000)},
		},
		append(enter(wholeReplies(s.wholeTime), turnway),
			entrant{turnwayPostgres, wholeReplies(s.wholeTime), unlessQuick}, entrant{floor, wholeReplies(s.wholeTime), unlessQuick}),
	}, fanOutRow("fanout-wide", s.wide), fanOutRow("fanout-many", s.many), {
		report.Row{
			Name: "burst",
			Work: fmt.Sprintf("%d bursts of %d events to %d watchers of one session, through Redis, none skipped.",
				s.bursts, burstEvents, s.burstWatchers),
			Metrics: deliveryMetrics,
			Targets: []report.Target{beside(centrifuge, cpuPerDelivery, 0.5), beside(centrifugeDelayed, cpuPerDelivery, 0.5)},
		},
		enter(bursts(s.burstWatchers, s.bursts), turnway, centrifuge, centrifugeDelayed, floor),
	}, {
		report.Row{
			Name: "idle", Work: fmt.Sprintf("%d idle watchers, each subscribed to a session of its own.", s.idle),
			Metrics: []report.Metric{memoryPerWatcher, resident, coresUsed},
			Targets: []report.Target{
				bounded(memoryPerWatcher, report.AtMost, 16), beside(centrifuge, memoryPerWatcher, 0.4),
				beside(centrifugeDelayed, memoryPerWatcher, 0.4),
			},
		},
		enter(idleWatchers(s.idle), turnway, centrifuge, centrifugeDelayed),
	}, {
		report.Row{
			Name: "wire", Work: "A 20 KB reply over 10 s, and the 2 KB reply both as snapshots and as patches.",
			Metrics: []report.Metric{longWire, snapshotWire, patchWire},
			Targets: []report.Target{bounded(longWire, report.Below, 1000), ratio(patchWire, ours(snapshotWire), 0.125)},
		},
		enter(wireBytes, turnway),
	}, historyRow(s)}
}

func fanOutRow(name string, a audience) row {
	return row{
		report.Row{
			Name:    name,
			Work:    fmt.Sprintf("Sessions × watchers: %d × %d, through Redis, with a snapshot every %s.", a.sessions, a.watchers, a.gap),
			Metrics: deliveryMetrics,
			Targets: []report.Target{
				beside(centrifuge, cpuPerDelivery, 0.9), beside(floor, cpuPerDelivery, 1.3),
				beside(centrifuge, deliveryP99, 1), beside(turnwayTenth, cpuPerDelivery, scaleLimit),
			},
		},
		append(enter(a.fanOut, turnway, centrifuge, floor), entrant{turnwayTenth, a.tenth().fanOut, unlessQuick}),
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
	return row{r, enter(longSession(s.history, s.historyTurns), turnway)}
}

func rowNames(rows []row) (names []string) {
	for _, r := range rows {
		names = append(names, r.Name)
	}
	return names
}

func serverNames(rows []row) (names []string) {
	for _, r := range rows {
		for _, e := range r.entrants {
			names = append(names, e.server)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
