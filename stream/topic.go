package stream

import (
	"sync"
	"time"
)

// Waking a follower costs about one write to a socket. So after waking a large
// audience a topic pauses, and the events of a burst share the next wake-up.
const (
	pausePerFollower = 30 * time.Microsecond
	minWakePause     = 2 * time.Millisecond // a shorter one is skipped
	maxWakePause     = 50 * time.Millisecond
)

// A position is as much of a Head as fan-out needs.
type position struct {
	sessionID int64
	seq       int64
	liveToken int64 // the token whose frames may be shown, or 0
	leaseNode string
}

func positionOf(h Head) position {
	return position{sessionID: h.ID, seq: h.Seq, liveToken: h.liveToken(), leaseNode: h.leaseNode}
}

// A topic is what this node knows of one session. The caller of any of its methods holds mu.
type topic struct {
	key  Key
	refs int // guarded by the shard's lock

	mu sync.Mutex
	position
	// erasedID is the last session erased under this key, whose late news is ignored.
	erasedID int64
	// frame is the newest live frame, or nil.
	frame     *Frame
	followers []*Follower
	leases    []*Lease
	// requestedToken is the lease whose frames were requested from another node.
	requestedToken int64
	// wakePaused is set for a while after events woke a large audience, and
	// wakeOwed if more events came meanwhile.
	wakePaused bool
	wakeOwed   bool
}

// advance takes news of a commit, which may be late, repeated or without its events.
func (t *topic) advance(p position, events []*Event) {
	if p.sessionID < t.sessionID || p.sessionID == t.erasedID {
		return
	}
	if t.sessionID != 0 && p.sessionID > t.sessionID {
		t.erase(t.sessionID) // the key names a newer session, so this one was erased
	}

	if p.seq > t.seq {
		t.moveTo(p)
	} else if len(events) == 0 {
		return
	}

	size := 0
	for _, e := range events {
		size += len(e.Data) + eventOverhead
	}
	for _, f := range t.followers {
		f.enqueue(p.sessionID, events, size)
	}
	t.wakeForEvents()
}

// moveTo records a newer position, and ends the frame and the leases that are not live there.
func (t *topic) moveTo(p position) {
	t.position = p
	if t.frame != nil && t.frame.Token != t.liveToken {
		t.frame = nil
	}
	for _, lease := range t.leases {
		// A lease is registered before its commit, and earlier news must not end it.
		begun := lease.sessionID == t.sessionID && t.seq >= lease.since
		if begun && lease.token != t.liveToken {
			lease.cancel()
		}
	}
}

// wakeForEvents wakes the followers now or, during a pause, at its end.
func (t *topic) wakeForEvents() {
	if t.wakePaused {
		t.wakeOwed = true
		return
	}
	t.wakeOwed = false
	t.wake()

	pause := pausePerFollower * time.Duration(len(t.followers))
	if pause < minWakePause {
		return
	}
	t.wakePaused = true
	time.AfterFunc(min(pause, maxWakePause), func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.wakePaused = false
		if t.wakeOwed {
			t.wakeForEvents()
		}
	})
}

func (t *topic) wake() {
	for _, f := range t.followers {
		f.wake()
	}
}

// erase forgets a session, cancels its leases and wakes its followers to find it gone.
func (t *topic) erase(sessionID int64) {
	t.erasedID = sessionID
	if t.sessionID == sessionID {
		t.position = position{}
		t.frame = nil
		t.requestedToken = 0
	}
	for _, lease := range t.leases {
		if lease.sessionID == sessionID {
			lease.cancel()
		}
	}
	t.wake()
}

// show makes frame the newest, unless its lease has ended or a later frame came first.
func (t *topic) show(frame *Frame) {
	outdated := t.frame != nil && t.frame.Number >= frame.Number
	if frame.Token != t.liveToken || outdated {
		return
	}
	t.frame = frame
	t.wake()
}

// frameNumber is the number of a lease's newest frame on this node, or 0.
func (t *topic) frameNumber(token int64) int64 {
	if t.frame == nil || t.frame.Token != token {
		return 0
	}
	return t.frame.Number
}

// findLease returns nil unless this node uses that lease.
func (t *topic) findLease(sessionID, token int64) *Lease {
	for _, lease := range t.leases {
		if lease.matches(sessionID, token) {
			return lease
		}
	}
	return nil
}
