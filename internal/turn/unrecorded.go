package turn

import (
	"context"
	"sync"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/stream"
)

// An Unrecorded is a turn of which nothing is stored. It has one reader, who takes
// its events and frames as from a stream.Follower.
type Unrecorded struct {
	ctx  context.Context
	stop context.CancelFunc
	wake func()

	mu     sync.Mutex
	events []*stream.Event
	frame  *stream.Frame
}

// SubmitUnrecorded answers an input from the session's history without adding to it.
// No write tool runs. wake is called whenever Next may have more to return.
func (e *Engine) SubmitUnrecorded(ctx context.Context, base *session.Session, in Input, wake func()) (Receipt, *Unrecorded, error) {
	var admitted admission
	defer admitted.release()

	var input session.Entry
	s, err := base.Simulate(func(tx *session.Tx) (err error) {
		makeIdle(&tx.State)
		input, err = e.addInput(ctx, tx, in, &admitted)
		startTurnIfNeeded(tx)
		return err
	})
	receipt := Receipt{Session: s, Input: input}
	if err != nil {
		return receipt, nil, err
	}
	if !e.beginWork() {
		return receipt, nil, fault.New(fault.Restarting, "the server is restarting; send the message again")
	}

	u := &Unrecorded{wake: wake}
	u.ctx, u.stop = context.WithCancel(context.Background())
	for _, entry := range s.Added {
		if entry.Seq > input.Seq {
			u.events = append(u.events, entry.Event())
		}
	}

	r := e.runs.newRun(s, u, e.limiter.allowanceFor(s, change{sender: in.Sender, admission: &admitted}))
	r.setup.unrecorded = true
	// These are not in the log, where the run would look for them.
	r.setup.overrides = in.Overrides
	if !base.Exists() {
		r.setup.seed = in.Start.Seed
	}
	go func() {
		defer e.working.Done()
		r.run()
	}()
	return receipt, u, nil
}

// makeIdle clears whatever would keep a new turn from starting at once.
func makeIdle(s *session.State) {
	s.Turn = session.Turn{}
	s.Calls = nil
	s.Remote.PausedAt = 0
	s.TakenBy = ""
	s.Pending = false
	s.Resume = false
}

// Next returns the new events if there are any, and otherwise the newest unread frame.
func (u *Unrecorded) Next(context.Context) ([]*stream.Event, *stream.Frame, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if events := u.events; len(events) > 0 {
		u.events = nil
		return events, nil, nil
	}
	frame := u.frame
	u.frame = nil
	return nil, frame, nil
}

// Close cancels the turn. Next still returns its last events.
func (u *Unrecorded) Close() { u.stop() }

func (u *Unrecorded) context() context.Context { return u.ctx }

func (u *Unrecorded) commit(base *session.Session, decide func(*session.Tx) error) (*session.Session, error) {
	s, err := base.Simulate(func(tx *session.Tx) error {
		if u.ctx.Err() != nil && tx.Turn.Stop == "" {
			tx.Add(&session.Cancel{})
		}
		return decide(tx)
	})
	if err != nil {
		return nil, err
	}

	u.mu.Lock()
	for _, entry := range s.Added {
		u.events = append(u.events, entry.Event())
	}
	u.mu.Unlock()
	u.wake()
	return s, nil
}

func (u *Unrecorded) publish(label string, snapshot []byte) {
	u.mu.Lock()
	u.frame = &stream.Frame{Label: label, Data: snapshot}
	u.mu.Unlock()
	u.wake()
}
