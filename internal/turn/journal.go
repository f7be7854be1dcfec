package turn

import (
	"context"
	"sync"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/stream"
)

// A journal is where a run's events and frames go.
type journal interface {
	commit(base *session.Session, decide func(*session.Tx) error) (*session.Session, error)
	publish(label string, snapshot []byte)
	// context ends when the turn must stop.
	context() context.Context
}

type storedJournal struct {
	engine *Engine
	lease  *stream.Lease
}

func (j storedJournal) commit(base *session.Session, decide func(*session.Tx) error) (*session.Session, error) {
	return j.engine.update(j.engine.halted, base, j.lease, nil, func(tx *session.Tx) error {
		if tx.Turn.Token != base.Turn.Token {
			return stream.ErrLeaseLost // also where decide would add nothing
		}
		return decide(tx)
	})
}

func (j storedJournal) publish(label string, snapshot []byte) { j.lease.Publish(label, snapshot) }
func (j storedJournal) context() context.Context              { return j.lease.Context() }

// An Unrecorded is a turn of which nothing is stored. Its one reader takes its
// events and frames as from a stream.Follower.
type Unrecorded struct {
	ctx  context.Context
	stop context.CancelFunc
	wake func()

	mu     sync.Mutex
	events []*stream.Event
	frame  *stream.Frame
}

// SubmitUnrecorded answers an input from the session's history without adding to
// it. No write can run. wake is called whenever Next may have more.
func (e *Engine) SubmitUnrecorded(ctx context.Context, base *session.Session, in Input, wake func()) (r Receipt, u *Unrecorded, err error) {
	var p pass
	defer p.slot.Release()
	r.Session, err = base.Imagine(func(tx *session.Tx) (err error) {
		tx.Turn = session.Turn{}
		tx.Calls = nil
		tx.TakenBy = ""
		tx.Pending = false
		tx.Resume = false
		r.Input, err = e.addInput(ctx, tx, in, &p)
		startTurn(tx)
		return err
	})
	if err != nil {
		return r, nil, err
	}
	if !e.admit() {
		return r, nil, fault.New(fault.Restarting, "the server is restarting; send the message again")
	}
	u = &Unrecorded{wake: wake}
	u.ctx, u.stop = context.WithCancel(context.Background())
	for _, entry := range r.Session.Added {
		if entry.Seq > r.Input.Seq {
			u.events = append(u.events, entry.Event())
		}
	}
	run := e.newRun(r.Session, u, &p)
	run.unrecorded = true
	run.overrides = in.Overrides
	if !base.Exists() {
		run.seed = in.Start.Seed
	}
	go func() {
		defer e.running.Done()
		run.run()
	}()
	return r, u, nil
}

// Next returns the new events, or else the newest frame if it is new.
func (u *Unrecorded) Next(context.Context) (events []*stream.Event, frame *stream.Frame, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if len(u.events) > 0 {
		events = u.events
		u.events = nil
	} else {
		frame = u.frame
		u.frame = nil
	}
	return events, frame, nil
}

// Close cancels the turn. Next still yields its ending.
func (u *Unrecorded) Close() { u.stop() }

func (u *Unrecorded) context() context.Context { return u.ctx }

func (u *Unrecorded) commit(base *session.Session, decide func(*session.Tx) error) (*session.Session, error) {
	s, err := base.Imagine(func(tx *session.Tx) error {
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
