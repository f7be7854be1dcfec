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
		current, err := s.watcher.Sessions.At(ctx, change.Head)
		if err != nil {
			continue
		}
		_, hidden := s.applied.caller.RightsIn(s.applied.agent, current)
		if hidden == nil {
			s.announce(current, change)
		}
	}
}

// announce sends a changed session's summary, and starts a tail for its events.
func (s *subscription) announce(current *session.Session, change stream.Change) {
	w := s.watcher
	head := change.Head
	named := name{AgentID: head.Agent, SessionID: head.Session}
	t := s.tails[head.ID]
	if change.Erased {
		if t != nil {
			s.dropTail(t)
		}
		w.send(notice{Type: "erased", name: named})
		return
	}

	frame := []byte(`{"type":"session","session":`)
	frame = append(frame, jsonx.Must(current.Summary())...)
	w.peer.Send(append(frame, '}'))
	if s.summariesOnly {
		return
	}

	if t == nil {
		t = s.newTail(head.Key, named)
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
