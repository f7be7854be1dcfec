package socket

import (
	"slices"
	"sync"
	"time"
)

const (
	// A queue has stalled if it serves fewer than minServed connections in stallTimeout.
	stallTimeout = 5 * time.Millisecond
	minServed    = 20

	// minCompaction is the fewest served entries that are worth removing from a
	// queue that never empties.
	minCompaction = 1024
)

// A writeQueue writes to its woken connections one after another, which makes a
// broadcast cheaper than a goroutine for each would. When one connection blocks, on
// a slow client or the database, those behind it get goroutines of their own.
type writeQueue struct {
	mu sync.Mutex
	// conns[next:] wait to be written to.
	conns []*conn
	next  int

	// running means that a goroutine serves the queue.
	running bool
	// generation rises at each stall, which tells the blocked goroutine that it has been replaced.
	generation int

	// served counts the connections taken since stallTimer was set.
	served     int
	watching   bool
	stallTimer *time.Timer
}

func (q *writeQueue) add(c *conn) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.running {
		q.running = true
		go q.run(q.generation, c)
		return
	}
	q.conns = append(q.conns, c)
	if !q.watching {
		q.watchForStall()
	}
}

// run writes to first, and then to each connection that waits.
func (q *writeQueue) run(generation int, first *conn) {
	for c := first; c != nil; c = q.take(generation) {
		if !c.tryWrite() {
			go c.write()
		}
	}
}

// take returns the next connection, or nil if the calling goroutine must stop.
func (q *writeQueue) take(generation int) *conn {
	q.mu.Lock()
	defer q.mu.Unlock()
	if generation != q.generation {
		return nil
	}
	if q.empty() {
		q.conns = q.conns[:0]
		q.next = 0
		q.running = false
		q.served += minServed // a queue that emptied has not stalled
		return nil
	}

	c := q.conns[q.next]
	q.conns[q.next] = nil
	q.next++
	q.served++
	if q.next >= minCompaction && q.next > len(q.conns)/2 {
		q.conns = slices.Clone(q.conns[q.next:])
		q.next = 0
	}
	return c
}

// empty reports whether no connection waits. The caller holds mu.
func (q *writeQueue) empty() bool {
	return q.next == len(q.conns)
}

// watchForStall schedules checkForStall. The caller holds mu.
func (q *writeQueue) watchForStall() {
	q.served = 0
	q.watching = true
	if q.stallTimer == nil {
		q.stallTimer = time.AfterFunc(stallTimeout, q.checkForStall)
	} else {
		q.stallTimer.Reset(stallTimeout)
	}
}

// checkForStall gives each waiting connection a goroutine if the queue has stalled.
func (q *writeQueue) checkForStall() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.watching = false
	if q.empty() {
		return
	}
	if q.served >= minServed {
		q.watchForStall()
		return
	}

	for _, c := range q.conns[q.next:] {
		go c.write()
	}
	q.conns = nil
	q.next = 0
	q.running = false
	q.generation++
}
