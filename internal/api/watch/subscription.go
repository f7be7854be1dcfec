package watch

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/stream"
)

// A subscription follows one session, or every session of an agent that its
// caller sees.
type subscription struct {
	bell
	name
	format        format
	patches       bool
	summariesOnly bool
	since         int64 // Unix milliseconds

	grant atomic.Pointer[grant]
	// applied is the grant under which the tails' views were set.
	applied *grant
	closed  bool

	// Either one tail, or a feed with a tail for each session that is on the move.
	one   *tail
	feed  *stream.Feed
	tails map[int64]*tail
}

// A grant is the latest check of a subscription's right.
type grant struct {
	caller *access.Caller
	agent  *agent.Agent
	err    error
}

func (w *watcher) subscribe(ctx context.Context, c command, f format) error {
	switch {
	case c.AgentID == "":
		return fault.At("agentId", "is required")
	case c.After != nil && *c.After < 0:
		return fault.At("after", "must be a seq, 0 or more")
	case w.Subscriptions > 0 && len(w.subscriptions) >= w.Subscriptions:
		return fault.New(fault.RateLimited, "a socket carries at most %d subscriptions; unsubscribe, or leave sessionId out to follow a whole agent", w.Subscriptions)
	}
	credentials := w.credentials
	credentials.Token = c.Token
	caller, err := w.Guard.Identify(ctx, credentials)
	if err != nil {
		return err
	}
	a, err := w.Guard.Agent(ctx, caller, c.AgentID, access.Viewer)
	if err != nil {
		return err
	}
	s := &subscription{name: c.name, format: f, patches: c.Patches, summariesOnly: c.SummariesOnly, since: time.Now().UnixMilli(), applied: &grant{caller: caller, agent: a}}
	s.bell = bell{watcher: w, puller: s}
	s.grant.Store(s.applied)
	standing := &Standing{}
	if c.SessionID != "" {
		standing, err = s.followOne(ctx, c.After)
	} else if caller.Visitor() {
		err = fault.New(fault.Forbidden, "a visitor watches one session; give its sessionId, or send an API key")
	} else {
		s.feed = w.Sessions.Log.FollowAgent(a.Account, a.ID, s.ring)
		s.tails = map[int64]*tail{}
		s.ring()
	}
	if err != nil {
		s.close()
		return err
	}
	w.add(s)
	f.subscribed(w, c.name, standing)
	return nil
}

func (s *subscription) followOne(ctx context.Context, after *int64) (*Standing, error) {
	g := s.applied
	key, err := g.caller.SessionKey(g.agent, s.SessionID)
	if err != nil {
		return nil, err
	}
	s.one = s.newTail(key, s.name)
	current, err := s.watcher.Sessions.Load(ctx, key)
	if err != nil {
		return nil, err
	}
	if err := s.one.admit(current, g); err != nil {
		return nil, err
	}
	if after == nil {
		after = &current.Seq
	}
	s.one.start(current.Head, *after)
	return &Standing{Seq: current.Seq, State: current.Status(), HandledBy: current.HandledBy(), PendingReviews: current.OpenReviews()}, nil
}

func (s *subscription) recheck(ctx context.Context, guard *access.Guard) {
	last := s.grant.Load()
	if last.err != nil {
		return
	}
	caller, a, err := guard.Recheck(ctx, last.caller, s.AgentID)
	// While the database is down, no right can be withdrawn.
	if !fault.Is(err, fault.Unavailable) && (err != nil || a != last.agent) {
		s.grant.Store(&grant{caller, a, err})
		s.ring()
	}
}

// valid applies the latest grant, and reports whether the subscription goes on.
func (s *subscription) valid() bool {
	g := s.grant.Load()
	if s.closed || g == s.applied {
		return !s.closed
	}
	s.applied = g
	err := g.err
	if err == nil && s.one != nil {
		err = s.one.admit(s.one.session, g)
	}
	if err != nil {
		s.end(err)
		return false
	}
	for _, t := range s.tails {
		if t.admit(t.session, g) != nil {
			s.dropTail(t)
		}
	}
	return true
}

func (s *subscription) end(err error) {
	s.watcher.drop(s.name)
	s.format.fail(s.watcher, s.name, err)
}

func (s *subscription) close() {
	s.closed = true
	if s.one != nil {
		s.one.follower.Close()
	}
	if s.feed != nil {
		s.feed.Close()
	}
	for _, t := range s.tails {
		s.dropTail(t)
	}
}

func (s *subscription) pull(ctx context.Context) {
	if !s.valid() || s.feed == nil {
		return
	}
	changes, _ := s.feed.Next(ctx) // what an outage withholds comes with a later poll
	for _, change := range changes {
		current, err := s.watcher.Sessions.At(ctx, change.Head)
		if err != nil {
			continue
		}
		if _, err := s.applied.caller.RightsIn(s.applied.agent, current); err == nil {
			s.announce(current, change)
		}
	}
}

func (s *subscription) announce(current *session.Session, change stream.Change) {
	w := s.watcher
	head := change.Head
	named := name{head.Agent, head.Session}
	t := s.tails[head.ID]
	if change.Erased {
		if t != nil {
			s.dropTail(t)
		}
		w.send(notice{Type: "erased", name: named})
		return
	}
	w.peer.Send(append(append([]byte(`{"type":"session","session":`), jsonx.Must(current.Summary())...), '}'))
	if s.summariesOnly {
		return
	}
	if t == nil {
		t = s.newTail(head.Key, named)
		t.cursor, s.tails[head.ID] = change.After, t
	}
	_ = t.admit(current, s.applied) // checked above
	if t.cursor <= head.Seq {
		t.start(head, t.cursor)
	}
}

func (s *subscription) dropTail(t *tail) {
	t.follower.Close()
	delete(s.tails, t.session.Head.ID)
}
