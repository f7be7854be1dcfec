package tools

import "sync"

const cacheEntries = 512

// A cache holds at most cacheEntries values, and drops any one to make room.
type cache[K comparable, V any] struct {
	mu      sync.RWMutex
	entries map[K]V
}

func (c *cache[K, V]) get(key K) (V, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	value, ok := c.entries[key]
	return value, ok
}

func (c *cache[K, V]) put(key K, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[K]V{}
	}
	for other := range c.entries {
		if len(c.entries) < cacheEntries {
			break
		}
		delete(c.entries, other)
	}
	c.entries[key] = value
}
