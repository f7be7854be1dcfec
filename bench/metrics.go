package main

import (
	"fmt"

	"github.com/turnway/turnway/bench/internal/report"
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
