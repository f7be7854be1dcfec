package watch

import (
	"github.com/turnway/turnway/internal/api/patch"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/stream"
)

// A format writes a subscription's frames.
type format interface {
	subscribed(w *watcher, n name, s *StartState)
	event(t *tail, e *stream.Event)
	live(t *tail, f *stream.Frame)
	fail(w *watcher, n name, err error)
}

// socketFrames are those of /watch. Each is encoded once for all who get it.
type socketFrames struct{}

// An eventForm is all that an event's frame depends on beside the event.
type eventForm struct {
	sessionID string
	view      session.View
}

// A liveForm is the same for a live frame.
type liveForm struct {
	sessionID string
	patch     bool
	// token and number name the frame that a patch starts from. They are 0 for the first.
	token  int64
	number int64
}

func (socketFrames) subscribed(w *watcher, n name, s *StartState) {
	w.send(notice{Type: "subscribed", name: n, StartState: s})
}

func (socketFrames) fail(w *watcher, n name, err error) {
	w.send(notice{Type: "error", name: n, Error: fault.From(err)})
}

func (socketFrames) event(t *tail, e *stream.Event) {
	frame := e.Encoded(eventForm{sessionID: t.SessionID, view: t.view}, func() []byte {
		event := t.view.Encode(e)
		if event == nil {
			return nil
		}
		if e.Time.UnixMilli() >= t.subscription.since { // else it is history
			t.watcher.Telemetry.FannedOut(e.Time)
		}

		frame := t.startFrame("event", len(event))
		frame = append(frame, `"event":`...)
		frame = append(frame, event...)
		return append(frame, '}')
	})
	if frame != nil {
		t.watcher.peer.SendShared(frame) // the tail has taken room for events that are its own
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

	frame := f.Encoded(form, func() []byte { return t.encodeLive(f, previous) })
	t.watcher.peer.SendShared(frame)
}

// encodeLive returns a live frame, or a patch of previous if the subscription asked for patches.
func (t *tail) encodeLive(f *stream.Frame, previous []byte) (frame []byte) {
	if t.subscription.patches {
		frame = t.startFrame("patch", 128)
		frame = patch.AppendFields(frame, previous, f.Data)
	} else {
		frame = t.startFrame("live", len(f.Data))
		frame = append(frame, `"turn":`...)
		frame = append(frame, f.Data...)
	}

	turnID, _ := turn.Describe(f)
	frame = append(frame, `,"turnId":`...)
	frame = jsonx.AppendString(frame, turnID)
	return append(frame, '}')
}

// startFrame starts a frame that names the tail's session, with room for more bytes.
func (t *tail) startFrame(kind string, more int) []byte {
	frame := make([]byte, 0, 96+len(t.AgentID)+len(t.SessionID)+more)
	frame = append(frame, `{"type":"`...)
	frame = append(frame, kind...)
	frame = append(frame, `","agentId":`...)
	frame = jsonx.AppendString(frame, t.AgentID)
	frame = append(frame, `,"sessionId":`...)
	frame = jsonx.AppendString(frame, t.SessionID)
	return append(frame, ',')
}

// A notice is a frame about a subscription.
type notice struct {
	Type string `json:"type"`
	name
	*StartState
	Error *fault.Error `json:"error,omitempty"`
}

// StartState is a session's state when a subscription to it begins.
type StartState struct {
	Seq            int64                   `json:"seq"`
	State          string                  `json:"state,omitempty"`
	HandledBy      string                  `json:"handledBy,omitempty"`
	PendingReviews []session.ReviewRequest `json:"pendingReviews,omitzero"`
}

func (w *watcher) send(n notice) { w.peer.Send(jsonx.Must(&n)) }
