package turn

import (
	"context"
	"time"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/periodic"
	"github.com/turnway/turnway/stream"
)

const (
	// eraseAllBatch is how many sessions EraseAll lists at a time.
	eraseAllBatch = 256
	// expiryBatch bounds the erasures that a shutdown waits for.
	expiryBatch = 16
)

// Erase deletes a session, which also stops its turn. The session is unlinked from its
// contact in the same transaction, because anyone may take its id next.
func (e *Engine) Erase(ctx context.Context, head stream.Head) error {
	return e.sessions.Log.Erase(ctx, head, e.contacts.ForgetSession)
}

// EraseAll deletes every session of an agent.
func (e *Engine) EraseAll(ctx context.Context, a *agent.Agent) error {
	for {
		heads, err := e.sessions.Log.List(ctx, stream.Query{Account: a.Account, Agent: a.ID, Limit: eraseAllBatch})
		if err != nil {
			return err
		}
		if len(heads) == 0 {
			return e.contacts.ForgetAgent(ctx, a.Account, a.ID)
		}
		for _, head := range heads {
			if err := e.Erase(ctx, head); err != nil {
				return err
			}
		}
	}
}

// KeepExpiring erases sessions that have been idle for longer than retention, until ctx
// ends. Every node may run it.
func (e *Engine) KeepExpiring(ctx context.Context, retention time.Duration) {
	interval := min(max(retention/4, time.Second), time.Minute)
	periodic.Run(ctx, interval, func() {
		erased, err := e.eraseIdle(ctx, time.Now().Add(-retention))
		if erased > 0 {
			e.logger.Info("erased sessions that were idle past the retention", "sessions", erased)
		}
		if err != nil {
			e.logger.Warn("idle sessions could not be erased, and will be tried again", "error", err)
		}
	})
}

// eraseIdle erases the sessions that were last changed before a time, and counts them.
func (e *Engine) eraseIdle(ctx context.Context, before time.Time) (int, error) {
	// A batch is not cancelled, so that a shutdown is not logged as a failure.
	batchCtx := context.WithoutCancel(ctx)
	erased := 0
	for ctx.Err() == nil {
		heads, err := e.sessions.Log.EraseIdle(batchCtx, before, expiryBatch, e.contacts.ForgetSession)
		erased += len(heads)
		if err != nil || len(heads) == 0 {
			return erased, err
		}
	}
	return erased, nil
}
