package stream

import (
	"errors"
	"time"
)

var (
	// ErrConflict means that the session changed after its Head was read.
	ErrConflict = errors.New("stream: the session has changed")
	// ErrLeaseLost means that a later lease has replaced the one presented.
	ErrLeaseLost = errors.New("stream: the lease was lost")
	// ErrErased means that the session no longer exists.
	ErrErased = errors.New("stream: the session was erased")
)

// A Key names a session.
type Key struct {
	Account string
	Agent   string
	Session string
}

// A Head is a session as of one commit. Seq is 0 if it does not exist.
type Head struct {
	Key
	Index
	// ID tells this session from an erased one with the same Key.
	ID  int64
	Seq int64

	CreatedAt time.Time
	UpdatedAt time.Time

	// stamp is random, and new with each commit. A commit succeeds only if the
	// session's row still has the stamp of its base.
	stamp int64
	// leaseNode is the node that holds the lease, if any does.
	leaseNode string
}

// handedOver is the node of a lease that Close gave up. No node has this id.
const handedOver = "handed-over"

// HandedOver reports whether the lease's node gave it up at Close, and did not just fall silent.
func (h Head) HandedOver() bool { return h.leaseNode == handedOver }

// An Index is what the writer derives from a session's events, stored with each
// commit so that nobody need read them all.
type Index struct {
	Owner  string
	Status string
	// Checkpoint is the writer's own state, as UTF-8 text.
	Checkpoint []byte
	// LeaseToken is 0 while no turn runs. Committing a new one, greater than any
	// before it, takes the lease for this node.
	LeaseToken int64
	// Live says whether the lease's frames may be shown.
	Live bool
	// WakeAt, unless zero, is when Due starts to report the session.
	WakeAt time.Time
}

// liveToken is the token whose frames may be shown, or 0.
func (i Index) liveToken() int64 {
	if i.Live {
		return i.LeaseToken
	}
	return 0
}

// An Event is one entry of a log. Followers share it, so it must not be changed.
type Event struct {
	encodings
	Seq  int64
	Time time.Time
	Type string
	Data []byte
}

// A Frame is the work in progress of a lease's holder. Each replaces the last.
// Followers share it, so it must not be changed.
type Frame struct {
	encodings
	// Token is that of the lease that published it.
	Token int64
	// Number counts the lease's frames from 1.
	Number int64
	Label  string
	Data   []byte
}
