// Package watch serves subscriptions to sessions: many on a /watch socket, or
// one as server-sent events.
package watch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/api"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/session"
)

// A Service opens watchers.
type Service struct {
	Guard     *access.Guard
	Sessions  *session.Store
	Telemetry *telemetry.Telemetry
	// Subscriptions bounds those of one socket; 0 lifts the bound.
	Subscriptions int
}

// Open returns the handler of one /watch socket.
func (s *Service) Open(peer socket.Peer, credentials access.Credentials) api.Handler {
	return &watcher{Service: s, peer: peer, credentials: credentials}
}

// A name is a subscription as its client wrote it. Without a session it is agent-wide.
type name struct {
	AgentID   string `json:"agentId"`
	SessionID string `json:"sessionId,omitempty"`
}

type command struct {
	Type string `json:"type"`
	name
	ConvoID       string `json:"convoId"`
	Token         string `json:"token"`
	After         *int64 `json:"after"`
	Patches       bool   `json:"patches"`
	SummariesOnly bool   `json:"summariesOnly"`
}

// A puller is something of a watcher's that can be woken.
type puller interface {
	pull(ctx context.Context)
}

type watcher struct {
	*Service
	peer        socket.Peer
	credentials access.Credentials

	// mu is taken under the log's locks, so the log is never called under it.
	mu            sync.Mutex
	subscriptions map[name]*subscription
	ready, spare  []*bell
}

// A bell puts its puller on the watcher's list, once until it is pulled.
type bell struct {
	watcher *watcher
	puller  puller
	rung    bool // guarded by watcher.mu
}

func (b *bell) ring() {
	w := b.watcher
	w.mu.Lock()
	fresh := !b.rung
	if fresh {
		b.rung, w.ready = true, append(w.ready, b)
	}
	w.mu.Unlock()
	if fresh {
		w.peer.Wake()
	}
}

// Pull gives each subscription that is ready one turn.
func (w *watcher) Pull(ctx context.Context) {
	w.mu.Lock()
	ready := w.ready
	w.ready = w.spare[:0]
	for _, b := range ready {
		b.rung = false
	}
	w.mu.Unlock()
	for _, b := range ready {
		b.puller.pull(ctx)
	}
	clear(ready)
	w.spare = ready
}

func (w *watcher) Receive(ctx context.Context, message []byte) {
	var c command
	err := socket.Decode("", message, &c)
	c.SessionID = cmp.Or(c.SessionID, c.ConvoID)
	switch {
	case err != nil:
	case c.Type == "subscribe":
		w.drop(c.name) // it replaces an earlier one, even if it is refused
		err = w.subscribe(ctx, c, socketFrames{})
	case c.Type == "unsubscribe":
		w.drop(c.name)
		w.send(notice{Type: "unsubscribed", name: c.name})
	case c.Type == "ping":
		w.peer.Send(socket.Pong)
	default:
		err = fault.At("type", "must be subscribe, unsubscribe or ping")
	}
	if err != nil {
		socketFrames{}.fail(w, c.name, err)
	}
}

func (w *watcher) Recheck(ctx context.Context, guard *access.Guard) {
	for _, s := range w.all() {
		s.recheck(ctx, guard)
	}
}

func (w *watcher) Close() {
	for _, s := range w.all() {
		w.drop(s.name)
	}
}

func (w *watcher) all() []*subscription {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Values(w.subscriptions))
}

func (w *watcher) add(s *subscription) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.subscriptions == nil {
		w.subscriptions = map[name]*subscription{}
	}
	w.subscriptions[s.name] = s
}

func (w *watcher) drop(n name) {
	w.mu.Lock()
	s := w.subscriptions[n]
	delete(w.subscriptions, n)
	w.mu.Unlock()
	if s != nil {
		s.close()
	}
}

// A notice is a frame about a subscription.
type notice struct {
	Type string `json:"type"`
	name
	*Standing
	Error *fault.Error `json:"error,omitempty"`
}

// Standing is a session's state when a subscription to it begins.
type Standing struct {
	Seq            int64                   `json:"seq"`
	State          string                  `json:"state,omitempty"`
	HandledBy      string                  `json:"handledBy,omitempty"`
	PendingReviews []session.ReviewRequest `json:"pendingReviews,omitzero"`
}

func (w *watcher) send(n notice) { w.peer.Send(jsonx.Must(&n)) }
