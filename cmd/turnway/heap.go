package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// heapHeadroom is the least that may be allocated between two collections. Go's
// default is the size of the live heap, so a small server under load would collect
// every few dozen turns.
const heapHeadroom = 24 << 20

// keepHeapHeadroom adjusts the collector after each collection, unless GOGC is set.
// It belongs to the command: a program that embeds the gateway tunes its own.
func keepHeapHeadroom() {
	if os.Getenv("GOGC") != "" {
		return
	}
	scanned := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"},
		{Name: "/gc/scan/stack:bytes"},
		{Name: "/gc/scan/globals:bytes"},
	}
	metrics.Read(scanned)
	var total uint64
	for _, sample := range scanned {
		total += sample.Value.Uint64()
	}

	debug.SetGCPercent(int(max(100, 100*heapHeadroom/max(total, 4<<20))))
	// The new object is garbage at once, so its cleanup runs after the next collection.
	runtime.AddCleanup(new(*byte), func(struct{}) { keepHeapHeadroom() }, struct{}{})
}
