// Package cache is a small map of bounded size.
package cache

import "sync"

const maxEntries = 512

// A Cache holds at most 512 values, and drops any one to make room. It is safe for
// concurrent use, and the zero value is empty.
type Cache[K comparable, V any] struct {
	mu      sync.RWMutex
	entries map[K]V
}

// Get returns the value of key, if it is still held.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	value, ok := c.entries[key]
	return value, ok
}

// Put sets the value of key.
func (c *Cache[K, V]) Put(key K, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[K]V{}
	}
	for other := range c.entries {
		if len(c.entries) < maxEntries {
			break
		}
		delete(c.entries, other)
	}
	c.entries[key] = value
}
