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
	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/api"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/session"
)

// A Service opens watchers.
type Service struct {
	Guard     *access.Guard
	Sessions  *session.Store
	Telemetry *telemetry.Telemetry
	History   *limit.History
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

// A command is a client's frame on /watch.
type command struct {
	Type string `json:"type"`
	name
	ConvoID       string `json:"convoId"`
	Token         string `json:"token"`
	After         *int64 `json:"after"`
	Patches       bool   `json:"patches"`
	SummariesOnly bool   `json:"summariesOnly"`
}

// A watcher is the handler of one connection. Recheck and its wakers may run at any
// time; all else runs in the connection's Receive, Pull and Close, one at a time.
type watcher struct {
	*Service
	peer        socket.Peer
	credentials access.Credentials

	// mu is taken under the log's locks, so the log is never called under it.
	mu            sync.Mutex
	subscriptions map[name]*subscription
	// ready lists those that were woken since the last Pull.
	ready []*waker
	// spare is the list before it, which Pull keeps to reuse its memory.
	spare []*waker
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
