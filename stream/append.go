package stream

import (
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// A session's ID is the millisecond of its creation, then this many bits of a
// count that each process starts at random.
const idCountBits = 20

var (
	idStart = rand.Int64N(1 << idCountBits)
	idCount atomic.Int64
)

// A Draft is an event that is not yet in the log.
type Draft struct {
	Type string
	// Data is UTF-8 text.
	Data []byte
	// Private is stored with the event, and only Log.Private returns it.
	Private []byte
	// Tags let Log.Find locate the event.
	Tags []string
	// Outgoing also lists the event in the outbox table, in the same commit. It is
	// for Turnway's channels: nothing in this package empties that table.
	Outgoing bool
}

// A Commit is appended whole or not at all.
type Commit struct {
	// Events holds at least one.
	Events []Draft
	// Time is theirs; it defaults to now.
	Time time.Time
	// Index replaces the session's.
	Index Index
	// Holder, if set, fences the commit: it fails unless that lease is current.
	Holder *Lease
}

// Append adds events to the session as it was at base, creating it if base.Seq
// is 0, and returns once they are on disk. It fails with ErrConflict if the
// session has changed since. After any other error the outcome is unknown.
//
// If the commit takes the lease, Append returns it, and the caller must release it.
func (l *Log) Append(base Head, c Commit) (Head, *Lease, error) {
	if err := c.check(base); err != nil {
		return base, nil, err
	}
	head := base.after(c)

	var lease *Lease
	switch {
	case head.LeaseToken == 0:
		head.leaseNode = ""
	case head.LeaseToken != base.LeaseToken:
		// Registered before the commit, so that it misses no news of the session.
		lease = l.hub.takeLease(head)
		head.leaseNode = l.node
	}

	if err := l.commits.submit(head.Key, c.statements(base, head)); err != nil {
		lease.Release()
		return base, nil, err
	}

	events := make([]*Event, len(c.Events))
	for i, draft := range c.Events {
		events[i] = &Event{Seq: base.Seq + int64(i) + 1, Time: head.UpdatedAt, Type: draft.Type, Data: draft.Data}
	}
	l.hub.advance(head, events)
	l.hub.peers.sendCommit(head, events)
	return head, lease, nil
}

// after returns the Head that committing c on h will give.
func (h Head) after(c Commit) Head {
	if c.Time.IsZero() {
		c.Time = time.Now()
	}
	now := c.Time.UnixMilli()

	if h.Seq == 0 {
		h.ID = newSessionID(now)
		h.CreatedAt = timeOf(now)
	}
	h.Index = c.Index
	h.UpdatedAt = timeOf(now)
	h.stamp = rand.Int64()
	h.Seq += int64(len(c.Events))
	return h
}

// newSessionID orders IDs by time, so that new rows land together. If two nodes
// pick the same one, the second commit is in conflict.
func newSessionID(millis int64) int64 {
	count := (idStart + idCount.Add(1)) % (1 << idCountBits)
	return millis<<idCountBits | count
}
