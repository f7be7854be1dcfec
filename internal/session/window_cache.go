package session

import (
	"sync"
	"time"
)

// Each half of a windowCache holds this many bytes of events, for this long.
const (
	cacheGeneration = 8 << 20
	cacheAge        = 30 * time.Second
)

// A windowCache keeps the windows of the sessions that were last busy on this
// node, so that a turn reads and decodes only the events since the one before.
// Events never change and a session's ID is never used again, so it is never wrong.
type windowCache struct {
	mu            sync.Mutex
	recent, older map[int64]cachedWindow
	size          int // of recent
	aging         bool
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
	c.size += size - c.recent[id].size
	if c.recent == nil || c.size > cacheGeneration {
		c.recent, c.older, c.size = map[int64]cachedWindow{}, c.recent, size
	}
	c.recent[id] = cachedWindow{entries, size}
	if !c.aging {
		c.aging = true
		time.AfterFunc(cacheAge, c.age)
	}
}

// age also sees that the text of an erased session leaves memory.
func (c *windowCache) age() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recent, c.older, c.size = map[int64]cachedWindow{}, c.recent, 0
	c.aging = len(c.older) > 0
	if c.aging {
		time.AfterFunc(cacheAge, c.age)
	}
}
