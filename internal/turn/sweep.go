package turn

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/periodic"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/stream"
)

const (
	sweepInterval = time.Second
	// sweepConcurrency is how many sessions are updated at once, so that they share commits.
	sweepConcurrency = 32
	// maxCrashes limits the harm of a turn that crashes every node that runs it.
	maxCrashes = 3
)

// An updater commits changes to sessions, as Engine does.
type updater interface {
	Update(ctx context.Context, base *session.Session, decide func(*session.Tx) error) (*session.Session, error)
	Draining() bool
}

// A sweeper takes over turns whose node has stopped, and fires timers that are due. Every
// node has one. If two act on the same session, only the first commit changes it.
type sweeper struct {
	sessions *session.Store
	engine   updater
	logger   *slog.Logger
	halted   context.Context
}

func (s *sweeper) run() {
	periodic.Run(s.halted, sweepInterval, s.sweep)
}

func (s *sweeper) sweep() {
	abandoned, due, err := s.sessions.Log.Due(s.halted)
	if err != nil {
		return // the log reports the outage
	}

	var group errgroup.Group
	group.SetLimit(sweepConcurrency)
	for _, head := range abandoned {
		takeOver := func(tx *session.Tx) error { return takeOverTurn(s.halted, tx, head) }
		group.Go(func() error { return s.update(head, takeOver) })
	}
	for _, head := range due {
		group.Go(func() error { return s.update(head, fireTimers) })
	}
	if err := group.Wait(); err != nil {
		s.logger.Warn("a session that is due could not be handled, and will be tried again", "error", err)
	}
}

// wakeSoon fires a session's timer on time if it is due before a sweep would surely see it.
func (s *sweeper) wakeSoon(head stream.Head) {
	if head.WakeAt.IsZero() {
		return
	}
	wait := time.Until(head.WakeAt)
	if wait >= 2*sweepInterval {
		return
	}
	time.AfterFunc(wait+time.Millisecond, func() {
		_ = s.update(head, fireTimers) // after an error, the next sweep tries again
	})
}

func (s *sweeper) update(head stream.Head, addEvents func(*session.Tx) error) error {
	if s.engine.Draining() {
		return nil
	}
	base, err := s.sessions.At(s.halted, head)
	if err == nil {
		_, err = s.engine.Update(s.halted, base, addEvents)
	}
	if fault.Is(err, fault.NotFound) {
		return nil // the session has been erased
	}
	return err
}

// fireTimers rejects the reviews that have expired, and triggers a flow whose wait is over.
func fireTimers(tx *session.Tx) error {
	expireReviews(tx)
	if tx.TimerRuns() && !tx.Flow.Until.After(tx.Now) {
		tx.Add(&session.Trigger{Name: session.TriggerTimer, Options: tx.Input.Options.Lasting()})
	}
	return nil
}

// takeOverTurn ends or restarts the turn whose lease, as of abandoned, nobody uses.
func takeOverTurn(ctx context.Context, tx *session.Tx, abandoned stream.Head) error {
	turn := tx.Turn
	if turn.Token != abandoned.LeaseToken {
		return nil // another node was first
	}
	started, err := tx.Base.Entry(ctx, turn.Token)
	if err != nil {
		return err
	}
	handovers := started.Payload.(*session.TurnStarted).Handovers
	if abandoned.HandedOver() {
		handovers++
	}

	closeCalls(tx, "the server that ran this call stopped")
	switch {
	case turn.Stop != "":
		tx.Add(&session.TurnEnded{Report: session.Report{TurnID: turn.ID, Outcome: turn.Stop}})
	case turn.Attempt-handovers >= maxCrashes:
		tx.Add(&session.Failure{
			Code:    fault.Internal,
			TurnID:  turn.ID,
			Message: "the turn was given up, as the server running it stopped three times",
		})
	default:
		tx.Add(&session.TurnStarted{TurnID: turn.ID, Attempt: turn.Attempt + 1, Handovers: handovers, Through: turn.Through})
	}
	return nil
}
