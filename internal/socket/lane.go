package socket

import (
	"sync"
	"time"
)

// stallPatience is how long connections wait in a lane that is not moving.
const stallPatience = 5 * time.Millisecond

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
	// moved says that a connection was taken since the guard last looked.
	moved, guarded bool
	guard          *time.Timer
}

func (l *lane) add(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.busy {
		l.busy = true
		go l.run(l.runner, c)
		return
	}
	if l.waiting = append(l.waiting, c); !l.guarded {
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
		l.waiting, l.next, l.busy, l.moved = l.waiting[:0], 0, false, true
	default:
		c, l.waiting[l.next], l.moved = l.waiting[l.next], nil, true
		if l.next++; l.next > len(l.waiting)/2 && l.next >= 1024 { // for a lane that never empties
			l.waiting, l.next = append([]*conn(nil), l.waiting[l.next:]...), 0
		}
	}
	return c
}

func (l *lane) watch() {
	if l.moved, l.guarded = false, true; l.guard == nil {
		l.guard = time.AfterFunc(stallPatience, l.check)
	} else {
		l.guard.Reset(stallPatience)
	}
}

func (l *lane) check() {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch l.guarded = false; {
	case l.next == len(l.waiting):
	case l.moved:
		l.watch()
	default:
		for _, c := range l.waiting[l.next:] {
			go c.write()
		}
		l.waiting, l.next, l.busy, l.runner = nil, 0, false, l.runner+1
	}
}
