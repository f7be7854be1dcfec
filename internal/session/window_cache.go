package session

import (
	"sync"
	"time"
)

// Each generation of a windowCache holds this many bytes of events, for this long.
const (
	generationBytes = 8 << 20
	generationAge   = 30 * time.Second
)

// A windowCache keeps the windows of the sessions that were last busy on this
// node, so that a turn reads and decodes only the events since the one before.
// Events never change and a session's ID is never used again, so it is never wrong.
//
// It has two generations, by session ID. When recent is full or old, it replaces older.
// It is safe for concurrent use.
type windowCache struct {
	mu          sync.Mutex
	recent      map[int64]cachedWindow
	older       map[int64]cachedWindow
	recentBytes int
	// aging means that a call of age is scheduled.
	aging bool
}

type cachedWindow struct {
	entries []Entry
	size    int
}

func (c *windowCache) get(id int64) []Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if window, ok := c.recent[id]; ok {
		return window.entries
	}
	return c.older[id].entries
}

func (c *windowCache) put(id int64, entries []Entry, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()

	c.recentBytes += size - c.recent[id].size
	if c.recent == nil || c.recentBytes > generationBytes {
		c.rotate()
		c.recentBytes = size
	}
	c.recent[id] = cachedWindow{entries: entries, size: size}

	if !c.aging {
		c.aging = true
		time.AfterFunc(generationAge, c.age)
	}
}

// age rotates the cache until it is empty, so the text of an erased session leaves memory too.
func (c *windowCache) age() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rotate()
	c.aging = len(c.older) > 0
	if c.aging {
		time.AfterFunc(generationAge, c.age)
	}
}

// rotate drops the older generation and starts a new one. The caller holds mu.
func (c *windowCache) rotate() {
	c.older = c.recent
	c.recent = map[int64]cachedWindow{}
	c.recentBytes = 0
}
