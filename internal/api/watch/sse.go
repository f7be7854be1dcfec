package watch

import (
	"context"
	"strconv"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/api"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/stream"
)

// Events returns a handler that sends a session's events after a seq as
// server-sent events, for a user.
func (s *Service) Events(peer socket.Peer, user *access.Caller, agentID, sessionID string, after int64) api.Handler {
	w := &watcher{Service: s, peer: peer, credentials: access.Credentials{User: user}}
	c := command{name: name{AgentID: agentID, SessionID: sessionID}, After: &after}
	if err := w.subscribe(context.Background(), c, serverSentEvents{}); err != nil {
		peer.Finish(err)
	}
	return w
}

type serverSentEvents struct{}

func (serverSentEvents) subscribed(*watcher, name, *StartState) {}

func (serverSentEvents) live(*tail, *stream.Frame) {}

func (serverSentEvents) fail(w *watcher, _ name, err error) { w.peer.Finish(err) }

func (serverSentEvents) event(t *tail, e *stream.Event) {
	event := t.view.Encode(e)
	if event == nil {
		return
	}
	frame := make([]byte, 0, len(event)+40)
	frame = append(frame, "id: "...)
	frame = strconv.AppendInt(frame, e.Seq, 10)
	frame = append(frame, "\ndata: "...)
	frame = append(frame, event...)
	frame = append(frame, "\n\n"...)
	t.watcher.peer.Send(frame)
}
