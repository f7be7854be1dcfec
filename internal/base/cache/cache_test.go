package cache

import "testing"

func TestCacheIsBounded(t *testing.T) {
	var c Cache[int, int]
	for i := range 3 * maxEntries {
		c.Put(i, i)
	}
	if _, newest := c.Get(3*maxEntries - 1); !newest || len(c.entries) != maxEntries {
		t.Errorf("%d entries; has the newest: %v", len(c.entries), newest)
	}
}
