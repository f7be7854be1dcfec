package stream

import (
	"context"
	"slices"
	"time"
)

// A Lease is the right to run a session's turn. It lasts while this node's
// heartbeat does, until a commit replaces or clears its token.
type Lease struct {
	hub       *hub
	topic     *topic
	id, token int64
	// since is the seq of the commit that took it.
	since  int64
	ctx    context.Context
	cancel context.CancelFunc

	// Guarded by topic.mu.
	frames   int64
	watchers map[string]time.Time // other nodes that want its frames, and until when
}

// hold registers the lease that head is about to take.
func (h *hub) hold(head Head) *Lease {
	t := h.acquire(head.Key)
	lease := &Lease{hub: h, topic: t, id: head.ID, token: head.LeaseToken, since: head.Seq}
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
	l.frames++
	frame := &Frame{Token: l.token, Number: l.frames, Label: label, Data: data}
	t.show(frame)
	for node, until := range l.watchers {
		if time.Now().After(until) {
			delete(l.watchers, node)
		} else {
			l.hub.relay.sendFrame(node, t.key, l.id, frame)
		}
	}
}

// Release ends this node's use of the lease. If no commit has cleared it, Due
// will report the session. It does nothing on a nil Lease.
func (l *Lease) Release() {
	if l == nil {
		return
	}
	l.cancel()
	t := l.topic
	t.mu.Lock()
	i := slices.Index(t.leases, l)
	if i >= 0 {
		t.leases = slices.Delete(t.leases, i, i+1)
	}
	t.mu.Unlock()
	if i >= 0 {
		l.hub.release(t)
	}
}

// holds reports whether this node still uses the lease that head names.
func (h *hub) holds(head Head) (held bool) {
	h.with(head.Key, func(t *topic) { held = t.lease(head.ID, head.LeaseToken) != nil })
	return held
}

func (t *topic) lease(id, token int64) *Lease {
	for _, lease := range t.leases {
		if lease.id == id && lease.token == token {
			return lease
		}
	}
	return nil
}
