package socket

import (
	"sync"
	"time"
)

// A lane has stalled if it serves fewer than leastPace connections in stallPatience.
const stallPatience, leastPace = 5 * time.Millisecond, 20

// A lane writes to its woken connections one after another, which costs a
// broadcast less than a goroutine for each. When one blocks, on a slow client or
// the database, those behind it get goroutines of their own after all.
type lane struct {
	mu      sync.Mutex
	waiting []*conn
	next    int
	// runner numbers the goroutine that serves the lane, if busy; an earlier one leaves.
	runner int
	busy   bool
	// moved counts the connections taken since the guard last looked.
	moved   int
	guarded bool
	guard   *time.Timer
}

func (l *lane) add(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.busy {
		l.busy = true
		go l.run(l.runner, c)
		return
	}
	l.waiting = append(l.waiting, c)
	if !l.guarded {
		l.watch()
	}
}

func (l *lane) run(runner int, c *conn) {
	for ; c != nil; c = l.take(runner) {
		if !c.tryWrite() {
			go c.write()
		}
	}
}

func (l *lane) take(runner int) (c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case runner != l.runner:
	case l.next == len(l.waiting):
		l.waiting = l.waiting[:0]
		l.next = 0
		l.busy = false
		l.moved = l.moved + leastPace
	default:
		c = l.waiting[l.next]
		l.waiting[l.next] = nil
		l.moved = l.moved + 1
		l.next++
		if l.next > len(l.waiting)/2 && l.next >= 1024 { // for a lane that never empties
			l.waiting = append([]*conn(nil), l.waiting[l.next:]...)
			l.next = 0
		}
	}
	return c
}

func (l *lane) watch() {
	l.moved = 0
	l.guarded = true
	if l.guard == nil {
		l.guard = time.AfterFunc(stallPatience, l.check)
	} else {
		l.guard.Reset(stallPatience)
	}
}

func (l *lane) check() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.guarded = false
	switch {
	case l.next == len(l.waiting):
	case l.moved >= leastPace:
		l.watch()
	default:
		for _, c := range l.waiting[l.next:] {
			go c.write()
		}
		l.waiting = nil
		l.next = 0
		l.busy = false
		l.runner = l.runner + 1
	}
}
