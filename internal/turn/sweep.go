package turn

import (
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/stream"
)

const (
	sweepInterval = time.Second
	// sweepers is how many sessions are handled at once, to share commits.
	sweepers = 32
	// maxAttempts bounds the nodes that a turn which kills its node can kill.
	maxAttempts = 3
)

func (e *Engine) keepSweeping() {
	ticker := time.NewTicker(sweepInterval)
	defer ticker.Stop()
	for {
		select {
		case <-e.halted.Done():
			return
		case <-ticker.C:
		}
		abandoned, woken, err := e.Sessions.Log.Due(e.halted)
		if err != nil {
			continue // the log reports the outage
		}
		var group errgroup.Group
		group.SetLimit(sweepers)
		for _, head := range abandoned {
			group.Go(func() error { return e.attend(head, func(tx *session.Tx) { retake(tx, head.LeaseToken) }) })
		}
		for _, head := range woken {
			group.Go(func() error { return e.attend(head, wake) })
		}
		if err := group.Wait(); err != nil {
			e.Logger.Warn("a session that is due could not be handled, and will be tried again", "error", err)
		}
	}
}

// wakeSoon covers a wake that falls before the sweep could be relied on to see it.
func (e *Engine) wakeSoon(head stream.Head) {
	if wait := time.Until(head.WakeAt); !head.WakeAt.IsZero() && wait < 2*sweepInterval {
		time.AfterFunc(wait+time.Millisecond, func() { _ = e.attend(head, wake) }) // the sweep tries again
	}
}

func (e *Engine) attend(head stream.Head, act func(*session.Tx)) error {
	if e.Draining() {
		return nil
	}
	s, err := e.Sessions.At(e.halted, head)
	if err == nil {
		_, err = e.Update(e.halted, s, func(tx *session.Tx) error {
			act(tx)
			return nil
		})
	}
	if fault.Is(err, fault.NotFound) {
		return nil
	}
	return err
}

// wake expires reviews and fires a flow's timer. Only one node's commit can land.
func wake(tx *session.Tx) {
	expireReviews(tx)
	if tx.TimerRuns() && !tx.Flow.Until.After(tx.Now) {
		tx.Add(&session.Trigger{Name: session.TriggerTimer, Options: tx.Input.Options.Lasting()})
	}
}

// retake takes over the turn that was abandoned under this token.
func retake(tx *session.Tx, token int64) {
	turn := tx.Turn
	if turn.Token != token {
		return
	}
	closeCalls(tx, "the server that ran this call stopped")
	switch {
	case turn.Stop != "":
		tx.Add(&session.TurnEnded{Report: session.Report{TurnID: turn.ID, Outcome: turn.Stop}})
	case turn.Attempt >= maxAttempts:
		tx.Add(&session.Failure{Code: fault.Internal, TurnID: turn.ID, Message: "the turn was given up, as the server running it stopped three times"})
	default:
		tx.Add(&session.TurnStarted{TurnID: turn.ID, Attempt: turn.Attempt + 1, Through: turn.Through})
	}
}
