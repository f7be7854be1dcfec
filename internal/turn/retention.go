package turn

import (
	"context"
	"time"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/tools/crm"
	"github.com/turnway/turnway/stream"
)

// expiryBatch bounds the erasures that a shutdown waits for.
const expiryBatch = 16

// Erase deletes a session, and so stops its turn. The CRM forgets it in the same
// transaction, as anyone may take its id next.
func (e *Engine) Erase(ctx context.Context, head stream.Head) error {
	return e.Sessions.Log.Erase(ctx, head, crm.Forgetting)
}

// EraseAll deletes every session of an agent.
func (e *Engine) EraseAll(ctx context.Context, a *agent.Agent) error {
	for {
		heads, err := e.Sessions.Log.List(ctx, stream.Query{Account: a.Account, Agent: a.ID, Limit: 256})
		if err != nil {
			return err
		}
		if len(heads) == 0 {
			return e.CRM.ForgetAgent(ctx, a.Account, a.ID)
		}
		for _, head := range heads {
			if err := e.Erase(ctx, head); err != nil {
				return err
			}
		}
	}
}

// KeepExpiring erases, until ctx ends, sessions that have been idle for longer
// than retention. Every node may run it.
func (e *Engine) KeepExpiring(ctx context.Context, retention time.Duration) {
	ticker := time.NewTicker(min(max(retention/4, time.Second), time.Minute))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		erased, err := e.expire(ctx, time.Now().Add(-retention))
		if erased > 0 {
			e.Logger.Info("erased sessions that were idle past the retention", "sessions", erased)
		}
		if err != nil {
			e.Logger.Warn("idle sessions could not be erased, and will be tried again", "error", err)
		}
	}
}

func (e *Engine) expire(ctx context.Context, before time.Time) (erased int, err error) {
	whole := context.WithoutCancel(ctx) // a shutdown is no failure
	for more := true; more && err == nil && ctx.Err() == nil; {
		heads, failure := e.Sessions.Log.EraseIdle(whole, before, expiryBatch, crm.Forgetting)
		erased = erased + len(heads)
		more = len(heads) > 0
		err = failure
	}
	return erased, err
}
