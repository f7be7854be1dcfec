package turn

import (
	"context"

	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/stream"
)

// A journal takes a run's events and snapshots: the session's log, or an Unrecorded.
type journal interface {
	// commit adds the events that decide adds to base, and returns the new state.
	commit(base *session.Session, decide func(*session.Tx) error) (*session.Session, error)
	// publish replaces the turn's live snapshot. It may be called from any goroutine.
	publish(label string, snapshot []byte)
	// context ends when the turn must stop.
	context() context.Context
}

// A storedJournal writes to the session's log, under the turn's lease.
type storedJournal struct {
	// The Engine makes the commits, because a turn's last one may start the next turn.
	engine *Engine
	lease  *stream.Lease
	// sender is the turn's, and so also the next turn's.
	sender limit.Sender
}

func (j storedJournal) commit(base *session.Session, decide func(*session.Tx) error) (*session.Session, error) {
	c := change{base: base, sender: j.sender, lease: j.lease}
	return j.engine.update(j.engine.halted, c, func(tx *session.Tx) error {
		// The log checks the lease only when there is something to add.
		if tx.Turn.Token != base.Turn.Token {
			return stream.ErrLeaseLost
		}
		return decide(tx)
	})
}

func (j storedJournal) publish(label string, snapshot []byte) {
	j.lease.Publish(label, snapshot)
}

func (j storedJournal) context() context.Context {
	return j.lease.Context()
}
