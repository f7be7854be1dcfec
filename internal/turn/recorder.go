package turn

import (
	"context"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/session"
)

// maxOutageWait is how long a turn waits for the database. After that it gives up
// its lease, and is tried again when the database is back.
const maxOutageWait = 5 * time.Minute

// A recorder commits a run's events, and keeps the run's view of its session.
type recorder struct {
	journal   journal
	telemetry *telemetry.Telemetry
	halted    context.Context
	turnID    string

	// session is the state after the run's last commit.
	session *session.Session
	// window holds the session's recent events, up to that commit.
	window []session.Entry
	// queued holds a flow's events, which are stored with the next tool call or the turn's end.
	queued []session.Payload
	// runEnd is the end of a remote agent's run, until it is stored. sealedState goes with it.
	runEnd      *session.RemoteEnded
	sealedState []byte
}

func (r *recorder) loadWindow() error {
	window, err := r.session.Window(r.halted)
	r.window = window
	return err
}

// queue keeps an event for addQueued.
func (r *recorder) queue(event session.Payload) {
	r.queued = append(r.queued, event)
}

func (r *recorder) addQueued(tx *session.Tx) {
	for _, event := range r.queued {
		tx.Add(event)
	}
}

// keepRunEnd keeps the end of a remote agent's run for addRunEnd.
func (r *recorder) keepRunEnd(end *session.RemoteEnded, sealedState []byte) {
	r.runEnd = end
	r.sealedState = sealedState
}

func (r *recorder) addRunEnd(tx *session.Tx) {
	if r.runEnd != nil && tx.Turn.OpenRun.RunID == r.runEnd.RunID {
		tx.AddSealed(r.runEnd, r.sealedState)
	}
}

// commit stores the events that decide adds, under the turn's lease, and retries during
// an outage. A commit that seemed to fail may have been stored, so decide must check
// what it finds. ctx is only for tracing: a stopped turn must still store its end.
func (r *recorder) commit(ctx context.Context, decide func(*session.Tx) error) (err error) {
	span := r.telemetry.Commit(ctx)
	defer func() { span.End(spanErrorType(ctx, err)) }()
	return retryDuringOutage(r.halted, func() error { return r.commitOnce(decide) })
}

func (r *recorder) commitOnce(decide func(*session.Tx) error) error {
	s, err := r.journal.commit(r.session, decide)
	if err != nil {
		return err
	}

	// Events are missing if someone else has written, or if a commit that seemed to fail was stored.
	missedEvents := s.Seq-int64(len(s.Added)) != r.session.Seq
	turnGoesOn := s.Turn.ID == r.turnID
	if missedEvents && turnGoesOn {
		window, err := s.Window(r.halted)
		if err != nil {
			return err
		}
		r.window = window
	} else {
		r.window = append(r.window, s.Added...)
	}
	r.session = s
	if r.runEnd != nil && s.Turn.OpenRun.RunID != r.runEnd.RunID {
		r.keepRunEnd(nil, nil) // it is stored
	}
	return nil
}

// retryDuringOutage repeats step while the database is unavailable, for up to maxOutageWait.
func retryDuringOutage(halted context.Context, step func() error) error {
	began := time.Now()
	pause := 50 * time.Millisecond
	for {
		err := step()
		if !fault.Is(err, fault.Unavailable) || time.Since(began) > maxOutageWait {
			return err
		}
		select {
		case <-halted.Done():
			return errHalted
		case <-time.After(pause):
		}
		pause = min(2*pause, time.Second)
	}
}
