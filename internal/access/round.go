package access

import (
	"context"
	"sync"

	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/agent"
)

// Round returns a Guard that reads each key and agent once, for one round of
// checks over many subscriptions.
func (g *Guard) Round() *Guard {
	return &Guard{
		Keys:   roundKeys{g.Keys, &memo[*keys.Key]{read: g.Keys.Get}},
		Agents: &memo[*agent.Agent]{read: g.Agents.Get},
	}
}

type roundKeys struct {
	Keys
	memo *memo[*keys.Key]
}

func (k roundKeys) Get(ctx context.Context, id string) (*keys.Key, error) { return k.memo.Get(ctx, id) }

type memo[T any] struct {
	read  func(context.Context, string) (T, error)
	reads sync.Map // id → func() (T, error)
}

func (m *memo[T]) Get(ctx context.Context, id string) (T, error) {
	once, ok := m.reads.Load(id)
	if !ok {
		once, _ = m.reads.LoadOrStore(id, sync.OnceValues(func() (T, error) { return m.read(ctx, id) }))
	}
	return once.(func() (T, error))()
}
