package access

import (
	"context"
	"sync"

	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/agent"
)

// Cached returns a Guard that reads each key and agent only once. It is for one
// round of checks over many connections, as it never sees a later change.
func (g *Guard) Cached() *Guard {
	return &Guard{
		Keys:   cachedKeys{Keys: g.Keys, byID: &readCache[*keys.Key]{read: g.Keys.Get}},
		Agents: &readCache[*agent.Agent]{read: g.Agents.Get},
	}
}

type cachedKeys struct {
	Keys
	byID *readCache[*keys.Key]
}

func (k cachedKeys) Get(ctx context.Context, id string) (*keys.Key, error) {
	return k.byID.Get(ctx, id)
}

// A readCache calls read once for each id, and keeps its value and its error.
type readCache[T any] struct {
	read func(context.Context, string) (T, error)
	// results maps an id to a func() (T, error).
	results sync.Map
}

func (c *readCache[T]) Get(ctx context.Context, id string) (T, error) {
	result, ok := c.results.Load(id)
	if !ok {
		readOnce := sync.OnceValues(func() (T, error) { return c.read(ctx, id) })
		result, _ = c.results.LoadOrStore(id, readOnce)
	}
	return result.(func() (T, error))()
}
