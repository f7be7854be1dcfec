package stream

import (
	"context"
	"slices"
	"time"
)

// A Lease is the right to run a session's turn. It lasts while this node's
// heartbeat does, until a commit replaces or clears its token. It is safe for
// concurrent use.
type Lease struct {
	hub       *hub
	topic     *topic
	sessionID int64
	token     int64
	// since is the seq of the commit that took it.
	since  int64
	ctx    context.Context
	cancel context.CancelFunc

	// Guarded by topic.mu.
	published   int64                // how many frames
	subscribers map[string]time.Time // other nodes that asked for its frames, and until when
}

// takeLease registers the lease that head is about to take.
func (h *hub) takeLease(head Head) *Lease {
	t := h.acquire(head.Key)
	lease := &Lease{hub: h, topic: t, sessionID: head.ID, token: head.LeaseToken, since: head.Seq}
	lease.ctx, lease.cancel = context.WithCancel(context.Background())

	t.mu.Lock()
	defer t.mu.Unlock()
	t.leases = append(t.leases, lease)
	return lease
}

// Context ends when the lease's frames may no longer be shown: a commit cleared
// Live or replaced the lease, or the session was erased.
func (l *Lease) Context() context.Context { return l.ctx }

// Publish shows data to the session's followers in place of the last frame. It
// keeps data, and never blocks.
func (l *Lease) Publish(label string, data []byte) {
	t := l.topic
	t.mu.Lock()
	defer t.mu.Unlock()
	if l.ctx.Err() != nil {
		return
	}

	l.published++
	frame := &Frame{Token: l.token, Number: l.published, Label: label, Data: data}
	t.show(frame)

	for node, until := range l.subscribers {
		if time.Now().After(until) {
			delete(l.subscribers, node)
		} else {
			l.hub.peers.sendFrame(node, t.key, l.sessionID, frame)
		}
	}
}

// Release ends this node's use of the lease. If no commit has cleared it, Due
// will report the session. It does nothing on a nil Lease, or a second time.
func (l *Lease) Release() {
	if l == nil {
		return
	}
	l.cancel()
	if l.leaveTopic() {
		l.hub.release(l.topic)
	}
}

// leaveTopic removes the lease from its topic, and reports whether it was still there.
func (l *Lease) leaveTopic() bool {
	t := l.topic
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.Index(t.leases, l)
	if i < 0 {
		return false
	}
	t.leases = slices.Delete(t.leases, i, i+1)
	return true
}

func (l *Lease) matches(sessionID, token int64) bool {
	return l.sessionID == sessionID && l.token == token
}

// holds reports whether this node still uses the lease that head names.
func (h *hub) holds(head Head) (held bool) {
	h.withTopic(head.Key, func(t *topic) {
		held = t.findLease(head.ID, head.LeaseToken) != nil
	})
	return held
}
