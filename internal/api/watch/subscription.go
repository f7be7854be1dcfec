package watch

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/stream"
)

// A subscription follows one session, or every session of an agent that its
// caller sees.
type subscription struct {
	waker
	name
	format        format
	patches       bool
	summariesOnly bool
	since         int64 // when it began, in Unix milliseconds
	// sender is who its reads are counted against.
	sender limit.Sender
	// claim counts it against a visitor's address. It may be nil.
	claim *limit.SocketClaim

	// grant is the one field that recheck changes, as it may run at any time.
	grant atomic.Pointer[grant]
	// applied is the grant under which the tails' views were set.
	applied *grant
	closed  bool

	// It has either a single tail, or a feed and a tail for each active session, by ID.
	single *tail
	feed   *stream.Feed
	tails  map[int64]*tail
}

// A grant is the latest check of a subscription's right. If err is set, the right is lost.
type grant struct {
	caller *access.Caller
	agent  *agent.Agent
	err    error
}

func (w *watcher) subscribe(ctx context.Context, c command, f format) error {
	if err := w.checkSubscribe(c); err != nil {
		return err
	}
	granted, err := w.authorize(ctx, c)
	if err != nil {
		return err
	}

	s := &subscription{
		name:          c.name,
		format:        f,
		patches:       c.Patches,
		summariesOnly: c.SummariesOnly,
		since:         time.Now().UnixMilli(),
		applied:       granted,
	}
	s.waker = waker{watcher: w, puller: s}
	s.grant.Store(granted)

	state := &StartState{}
	if c.SessionID == "" {
		err = s.followAgent()
	} else {
		state, err = s.followOne(ctx, c.After)
	}
	if err != nil {
		s.close()
		return err
	}

	w.add(s)
	f.subscribed(w, c.name, state)
	return nil
}

func (w *watcher) checkSubscribe(c command) error {
	switch {
	case c.AgentID == "":
		return fault.At("agentId", "is required")
	case c.After != nil && *c.After < 0:
		return fault.At("after", "must be a seq, 0 or more")
	case w.Subscriptions > 0 && len(w.subscriptions) >= w.Subscriptions:
		return fault.New(fault.RateLimited,
			"a socket carries at most %d subscriptions; unsubscribe, or leave sessionId out to follow a whole agent",
			w.Subscriptions)
	}
	return nil
}

func (w *watcher) authorize(ctx context.Context, c command) (*grant, error) {
	credentials := w.credentials
	credentials.Token = c.Token
	caller, err := w.Guard.Identify(ctx, credentials)
	if err != nil {
		return nil, err
	}
	a, err := w.Guard.Agent(ctx, caller, c.AgentID, access.Viewer)
	if err != nil {
		return nil, err
	}
	return &grant{caller: caller, agent: a}, nil
}

func (s *subscription) followOne(ctx context.Context, after *int64) (*StartState, error) {
	g := s.applied
	key, err := g.caller.SessionKey(g.agent, s.SessionID)
	if err != nil {
		return nil, err
	}

	if err := s.countVisitor(key); err != nil {
		return nil, err
	}

	s.single = s.newTail(key, s.name)
	current, err := s.load(ctx, key)
	if err != nil {
		return nil, err
	}
	if err := s.single.admit(current, g); err != nil {
		return nil, err
	}
	if after == nil {
		after = &current.Seq
	}
	s.single.historyEnd = current.Seq
	s.single.start(current.Head, *after)
	return &StartState{
		Seq:            current.Seq,
		State:          current.Status(),
		HandledBy:      current.HandledBy(),
		PendingReviews: current.OpenReviews(),
	}, nil
}

// countVisitor counts a visitor's subscription against their address, or refuses it.
func (s *subscription) countVisitor(key stream.Key) error {
	caller := s.applied.caller
	if !caller.Visitor() {
		return nil
	}
	claim := s.watcher.credentials.SocketClaim
	if err := claim.AddSubscription(); err != nil {
		s.watcher.Telemetry.Refused(err)
		return err
	}
	s.sender = caller.Sender(key)
	s.claim = claim
	return nil
}

// load reads a session's state, which counts as history.
func (s *subscription) load(ctx context.Context, key stream.Key) (current *session.Session, err error) {
	refusal := s.readHistory(func() int {
		current, err = s.watcher.Sessions.Load(ctx, key)
		if err != nil {
			return 0
		}
		return len(current.Head.Checkpoint)
	})
	return current, cmp.Or(refusal, err)
}

// readHistory calls read, unless the subscription's visitor has read too much.
func (s *subscription) readHistory(read func() (bytes int)) error {
	refusal := s.watcher.History.Read(s.sender, read)
	s.watcher.Telemetry.Refused(refusal)
	return refusal
}

// recheck stores a new grant if the right was lost or the agent has changed.
func (s *subscription) recheck(ctx context.Context, guard *access.Guard) {
	last := s.grant.Load()
	if last.err != nil {
		return
	}
	caller, a, err := guard.Recheck(ctx, last.caller, s.AgentID)
	if fault.Is(err, fault.Unavailable) {
		return // while the database is down, no right can be withdrawn
	}
	if err != nil || a != last.agent {
		s.grant.Store(&grant{caller: caller, agent: a, err: err})
		s.wake()
	}
}

// applyGrant applies the latest grant, and reports whether the subscription goes on.
func (s *subscription) applyGrant() bool {
	if s.closed {
		return false
	}
	g := s.grant.Load()
	if g == s.applied {
		return true
	}
	s.applied = g

	err := g.err
	if err == nil && s.single != nil {
		err = s.single.admit(s.single.session, g)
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
	s.claim.RemoveSubscription()
	if s.single != nil {
		s.single.follower.Close()
	}
	if s.feed != nil {
		s.feed.Close()
	}
	for _, t := range s.tails {
		s.dropTail(t)
	}
}
