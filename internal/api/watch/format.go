package watch

import (
	"context"
	"strconv"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/api"
	"github.com/turnway/turnway/internal/api/patch"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/stream"
)

// A format writes a subscription's frames.
type format interface {
	subscribed(w *watcher, n name, s *Standing)
	event(t *tail, e *stream.Event)
	live(t *tail, f *stream.Frame)
	fail(w *watcher, n name, err error)
}

// socketFrames are those of /watch. Each is encoded once for all who get it.
type socketFrames struct{}

type eventForm struct {
	sessionID string
	view      session.View
}

// A liveForm names the frame that a patch starts from; it is zero for the first.
type liveForm struct {
	sessionID     string
	patch         bool
	token, number int64
}

func (socketFrames) subscribed(w *watcher, n name, s *Standing) {
	w.send(notice{Type: "subscribed", name: n, Standing: s})
}

func (socketFrames) fail(w *watcher, n name, err error) {
	w.send(notice{Type: "error", name: n, Error: fault.From(err)})
}

func (socketFrames) event(t *tail, e *stream.Event) {
	frame := e.Encoded(eventForm{t.SessionID, t.view}, func() []byte {
		event := t.view.Encode(e)
		if event == nil {
			return nil
		}
		if e.Time.UnixMilli() >= t.subscription.since { // else it is history
			t.watcher.Telemetry.FannedOut(e.Time)
		}
		return append(append(append(t.opening("event", len(event)), `"event":`...), event...), '}')
	})
	if frame != nil {
		t.watcher.peer.Send(frame)
	}
}

func (socketFrames) live(t *tail, f *stream.Frame) {
	form := liveForm{sessionID: t.SessionID, patch: t.subscription.patches}
	var previous []byte
	if form.patch {
		if t.shown != nil && t.shown.Token == f.Token {
			form.token = t.shown.Token
			form.number = t.shown.Number
			previous = t.shown.Data
		}
		t.shown = f
	}
	t.watcher.peer.Send(f.Encoded(form, func() (frame []byte) {
		if form.patch {
			frame = patch.AppendFields(t.opening("patch", 128), previous, f.Data)
		} else {
			frame = append(append(t.opening("live", len(f.Data)), `"turn":`...), f.Data...)
		}
		turnID, _ := turn.Describe(f)
		return append(jsonx.AppendString(append(frame, `,"turnId":`...), turnID), '}')
	}))
}

// opening starts a frame that names the tail's session, with room for more bytes.
func (t *tail) opening(kind string, more int) []byte {
	frame := make([]byte, 0, 96+len(t.AgentID)+len(t.SessionID)+more)
	frame = append(append(frame, `{"type":"`...), kind...)
	frame = jsonx.AppendString(append(frame, `","agentId":`...), t.AgentID)
	return append(jsonx.AppendString(append(frame, `,"sessionId":`...), t.SessionID), ',')
}

// Events returns a handler that sends a session's events after a seq as
// server-sent events, for a user.
func (s *Service) Events(peer socket.Peer, user *access.Caller, agentID, sessionID string, after int64) api.Handler {
	w := &watcher{Service: s, peer: peer, credentials: access.Credentials{User: user}}
	c := command{name: name{agentID, sessionID}, After: &after}
	if err := w.subscribe(context.Background(), c, serverSentEvents{}); err != nil {
		peer.Finish(err)
	}
	return w
}

type serverSentEvents struct{}

func (serverSentEvents) subscribed(*watcher, name, *Standing) {}
func (serverSentEvents) live(*tail, *stream.Frame)            {}
func (serverSentEvents) fail(w *watcher, _ name, err error)   { w.peer.Finish(err) }

func (serverSentEvents) event(t *tail, e *stream.Event) {
	if event := t.view.Encode(e); event != nil {
		frame := strconv.AppendInt(append(make([]byte, 0, len(event)+40), "id: "...), e.Seq, 10)
		t.watcher.peer.Send(append(append(append(frame, "\ndata: "...), event...), "\n\n"...))
	}
}
