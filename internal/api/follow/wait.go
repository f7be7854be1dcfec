package follow

import (
	"context"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
)

const (
	// recheckInterval is how long a caller who has lost their rights may go on waiting.
	recheckInterval = 2 * time.Second

	defaultTimeoutMs = 120_000
	maxTimeoutMs     = 600_000
)

// Timeout returns how long to wait for a turn, given a caller's milliseconds or 0.
// path names them in an error.
func Timeout(path string, ms int) (time.Duration, error) {
	if ms < 0 || ms > maxTimeoutMs {
		return 0, fault.At(path, "must be from 1 to %d", maxTimeoutMs)
	}
	if ms == 0 {
		ms = defaultTimeoutMs
	}
	return time.Duration(ms) * time.Millisecond, nil
}

// Wait pulls until the Encoder has had End, and rechecks the caller's rights meanwhile.
// At the deadline it returns nil without End, and the turn goes on. It is for a Client
// without a Wake.
func (f *Follower) Wait(ctx context.Context, deadline time.Time) error {
	return f.waitFor(ctx, deadline, f.Pull)
}

// WaitUntilIdle is Wait for a client that then reads the session itself. It waits until
// no turn runs or is owed, and gives the Encoder nothing. A turn that fails is no error.
func (f *Follower) WaitUntilIdle(ctx context.Context, deadline time.Time) error {
	f.readLogAfter(f.state.Seq)
	return f.waitFor(ctx, deadline, f.pullUntilIdle)
}

// A pullFunc reads what is due without waiting, and reports whether the wait is over.
type pullFunc func(context.Context) (done bool, err error)

func (f *Follower) waitFor(ctx context.Context, deadline time.Time, pull pullFunc) error {
	timeout := time.After(time.Until(deadline))
	recheck := time.Tick(recheckInterval)
	for {
		done, err := pull(ctx)
		if done || err != nil {
			return err
		}
		select {
		case <-f.woken:
		case <-recheck:
			f.Recheck(ctx, f.service.Guard)
		case <-timeout:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (f *Follower) wakeWaiter() {
	select {
	case f.woken <- struct{}{}:
	default:
	}
}

func (f *Follower) pullUntilIdle(ctx context.Context) (idle bool, err error) {
	revoked := f.revoked.Load()
	if revoked != nil {
		return false, revoked
	}

	for f.state.Turn.ID != "" || f.state.OwesAnswer() {
		events, _, err := f.next(ctx)
		if err != nil || len(events) == 0 {
			return false, err
		}
		for _, event := range events {
			if _, err := f.apply(event); err != nil {
				return false, err
			}
		}
	}
	return true, nil
}
