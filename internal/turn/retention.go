package turn

import (
	"context"
	"errors"
	"time"
)

// expiryBatch keeps the CRM's forgetting close behind each erasure.
const expiryBatch = 16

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
	whole := context.WithoutCancel(ctx) // a shutdown must not fall between the two steps
	for more := true; more && err == nil && ctx.Err() == nil; {
		heads, failure := e.Sessions.Log.EraseIdle(whole, before, expiryBatch)
		for _, head := range heads {
			failure = errors.Join(failure, e.CRM.ForgetSession(whole, head.Account, head.Agent, head.Session))
		}
		erased, more, err = erased+len(heads), len(heads) > 0, failure
	}
	return erased, err
}
