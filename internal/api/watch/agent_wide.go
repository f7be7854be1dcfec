package watch

import (
	"context"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/stream"
)

// followAgent makes the subscription one to every session of its agent.
func (s *subscription) followAgent() error {
	if s.applied.caller.Visitor() {
		return fault.New(fault.Forbidden, "a visitor watches one session; give its sessionId, or send an API key")
	}
	a := s.applied.agent
	s.feed = s.watcher.Sessions.Log.FollowAgent(a.Account, a.ID, s.wake)
	s.tails = map[int64]*tail{}
	s.wake()
	return nil
}

func (s *subscription) pull(ctx context.Context) {
	if !s.applyGrant() || s.feed == nil {
		return
	}
	changes, _ := s.feed.Next(ctx) // what an outage withholds comes with a later poll
	for _, change := range changes {
		if change.Erased {
			s.announceErasure(ctx, change.Head)
			continue
		}
		current, err := s.watcher.Sessions.At(ctx, change.Head)
		if err == nil && s.sees(current) {
			s.announce(current, change)
		}
	}
}

func (s *subscription) sees(current *session.Session) bool {
	_, hidden := s.applied.caller.RightsIn(s.applied.agent, current)
	return hidden == nil
}

// announceErasure tells a caller who could see the session that it is gone.
func (s *subscription) announceErasure(ctx context.Context, head stream.Head) {
	w := s.watcher
	if t := s.tails[head.ID]; t != nil {
		s.dropTail(t)
	}
	erased, err := w.Sessions.LastKnown(head)
	if err != nil || !s.sees(erased) {
		return
	}
	w.send(notice{Type: "erased", name: name{AgentID: head.Agent, SessionID: head.Session}})

	// A late notice may follow a newer session of the same name, which the client would now drop.
	successor, err := w.Sessions.Load(ctx, head.Key)
	if err == nil && s.sees(successor) {
		s.sendSummary(successor)
	}
}

func (s *subscription) sendSummary(current *session.Session) {
	frame := []byte(`{"type":"session","session":`)
	frame = append(frame, jsonx.Must(current.Summary())...)
	s.watcher.peer.Send(append(frame, '}'))
}

// announce sends a changed session's summary, and starts a tail for its events.
func (s *subscription) announce(current *session.Session, change stream.Change) {
	s.sendSummary(current)
	if s.summariesOnly {
		return
	}

	head := change.Head
	t := s.tails[head.ID]
	if t == nil {
		t = s.newTail(head.Key, name{AgentID: head.Agent, SessionID: head.Session})
		t.cursor = change.After
		s.tails[head.ID] = t
	}
	_ = t.admit(current, s.applied) // pull has checked the right
	if t.cursor <= head.Seq {
		t.start(head, t.cursor)
	}
}

func (s *subscription) dropTail(t *tail) {
	t.follower.Close()
	delete(s.tails, t.session.Head.ID)
}
