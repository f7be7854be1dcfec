package watch

import (
	"context"
	"errors"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/stream"
)

// A tail sends one session's events and live frames.
type tail struct {
	waker
	name
	subscription *subscription
	follower     *stream.Follower
	// session is as of the last time access was checked or a change was announced.
	session *session.Session
	view    session.View
	// cursor is the seq of the last event that was read.
	cursor int64
	// historyEnd is the last event that was stored before the subscription began.
	historyEnd int64
	// neededRoom is the size of a page that found no room, or 0.
	neededRoom int
	// shown is the frame that the next patch starts from.
	shown *stream.Frame
}

func (s *subscription) newTail(key stream.Key, n name) *tail {
	t := &tail{name: n, subscription: s}
	t.waker = waker{watcher: s.watcher, puller: t}
	t.follower = s.watcher.Sessions.Log.Follow(key, t.wake)
	return t
}

// admit sets the tail's session and view, and fails unless the grant lets its caller see that session.
func (t *tail) admit(s *session.Session, g *grant) error {
	rights, err := g.caller.RightsIn(g.agent, s)
	t.session = s.WithoutValues()
	t.view = rights.View
	return err
}

func (t *tail) start(head stream.Head, after int64) {
	t.cursor = min(after, head.Seq)
	t.follower.Start(head, t.cursor)
	t.wake()
}

func (t *tail) pull(ctx context.Context) {
	s := t.subscription
	if !s.applyGrant() {
		return
	}

	p, err := t.next(ctx)
	switch {
	case errors.Is(err, stream.ErrErased) && s.single == t:
		s.end(fault.New(fault.NotFound, "the session was erased"))
	case errors.Is(err, stream.ErrErased):
		s.dropTail(t)
	case fault.Is(err, fault.RateLimited):
		s.end(err)
	case err != nil: // the tail is woken again
	case p.frame != nil:
		s.format.live(t, p.frame)
	case len(p.events) > 0:
		for _, e := range p.events {
			s.format.event(t, e)
		}
		t.watcher.peer.Backlog().Release()
		t.cursor = p.events[len(p.events)-1].Seq
		t.wake()
	case t.idle():
		s.dropTail(t)
	}
}

// idle reports whether a tail of an agent-wide subscription has sent all that was
// announced, with no turn running. The feed starts a new one at the next change.
func (t *tail) idle() bool {
	fromFeed := t.subscription.tails[t.session.Head.ID] == t
	return fromFeed && t.cursor == t.session.Seq && t.session.Turn.ID == ""
}
