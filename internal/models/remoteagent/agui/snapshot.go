package agui

import (
	"slices"
	"strings"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/models/remoteagent"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

// reconcile reads a MESSAGES_SNAPSHOT. It adds what the agent has said or done in this run
// without streaming it, and gives what was streamed the ids under which the agent stored it.
// The rest is history, which the agent cannot change.
func (d *decoder) reconcile(snapshot []message) {
	sent := sentIn(d.request)
	for _, m := range sent.answerIn(snapshot) {
		switch {
		case m.Role == model.RoleAssistant:
			d.reconcileText(m, sent.texts)
			d.reconcileCalls(m, sent.callIDs)
		case m.Role == "tool" && m.Error != "":
			d.calls.addResult(m.ID, m.ToolCallID, tools.StatusError, tools.Failure(tools.StatusError, "%s", m.Error).Output)
		case m.Role == "tool":
			d.calls.addResult(m.ID, m.ToolCallID, tools.StatusOK, m.Content)
		case m.ActivityType == uiActivityType && d.activities[m.ID] == nil:
			d.setActivity(m.ID, m.Content)
		}
	}
}

// sentMessages describes a request's history, to know it again in a snapshot.
type sentMessages struct {
	byID     map[string]remoterun.Message
	lastUser remoterun.Message
	// userTexts holds what the user said before lastUser.
	userTexts map[string]bool
	// These hold only what follows lastUser. They serve for agents that change ids.
	texts   map[string]bool
	callIDs map[string]bool
}

func sentIn(r *remoterun.Request) sentMessages {
	sent := sentMessages{
		byID:      map[string]remoterun.Message{},
		userTexts: map[string]bool{},
		texts:     map[string]bool{},
		callIDs:   map[string]bool{},
	}
	for _, m := range r.Messages {
		sent.byID[m.ID] = m
		if m.Role == model.RoleUser {
			sent.userTexts[sent.lastUser.Text()] = true
			sent.lastUser = m
		}
	}
	for _, m := range remoterun.SinceUser(r.Messages) {
		sent.texts[strings.TrimSpace(m.Text())] = true
		for _, call := range m.Calls() {
			sent.callIDs[call.RemoteID] = true
		}
	}
	return sent
}

// answerIn returns the messages of a snapshot that may be this run's.
func (s sentMessages) answerIn(snapshot []message) []message {
	for i, m := range slices.Backward(snapshot) {
		switch {
		case m.Role != model.RoleUser:
		case s.isEarlierUser(m):
			return nil // it is the thread as the agent had stored it before this run
		default:
			return snapshot[i+1:]
		}
	}
	return slices.DeleteFunc(snapshot, s.repeats)
}

func (s sentMessages) isEarlierUser(m message) bool {
	if _, known := s.byID[m.ID]; known {
		return m.ID != s.lastUser.ID
	}
	text := remoterun.AsText(m.Content)
	return text != s.lastUser.Text() && s.userTexts[text]
}

// repeats compares the text too, as some agents give every reply the same id.
func (s sentMessages) repeats(m message) bool {
	earlier, known := s.byID[m.ID]
	return known && (textOf(m) == "" || textOf(m) == strings.TrimSpace(earlier.Text()))
}

// textOf returns a message's text without the white space around it, or "" if its content is no string.
func textOf(m message) string {
	if len(m.Content) == 0 || m.Content[0] != '"' {
		return ""
	}
	return strings.TrimSpace(remoterun.AsText(m.Content))
}

func (d *decoder) reconcileText(m message, sentTexts map[string]bool) {
	text := textOf(m)
	if text == "" || sentTexts[text] {
		return
	}
	if part, known := d.texts[m.ID]; known {
		d.extendText(part, remoterun.AsText(m.Content))
		return
	}

	i := slices.IndexFunc(d.allTexts, func(part *remoteagent.Part) bool { return strings.TrimSpace(part.Text()) == text })
	switch {
	case i >= 0:
		d.allTexts[i].MessageID = m.ID
		d.texts[m.ID] = d.allTexts[i]
	case d.wasStreamedInPieces(text):
		d.texts[m.ID] = nil
	default:
		d.beginText(m.ID, m.Role)
		d.unannounced = d.texts[m.ID]
		d.transcript.Write(d.unannounced, m.Content)
	}
}

// extendText adds what a snapshot has beyond a text so far. What has been shown cannot be changed.
func (d *decoder) extendText(part *remoteagent.Part, whole string) {
	if part == nil || strings.TrimSpace(whole) == strings.TrimSpace(part.Text()) {
		return
	}
	rest, grown := strings.CutPrefix(whole, part.Text())
	if grown {
		d.transcript.Write(part, jsonx.Must(rest))
	} else {
		d.transcript.Note("changed a text in a MESSAGES_SNAPSHOT after it had been shown; the change was left out")
	}
}

// wasStreamedInPieces reports whether the run has streamed a text, but divided into messages in another way.
func (d *decoder) wasStreamedInPieces(text string) bool {
	var streamed strings.Builder
	for _, part := range d.allTexts {
		streamed.WriteString(part.Text())
	}
	return strings.Contains(streamed.String(), text)
}

func (d *decoder) reconcileCalls(m message, sentCalls map[string]bool) {
	for _, stored := range m.ToolCalls {
		if part := d.calls.partOf(stored.ID); part != nil {
			part.MessageID = m.ID
		} else if !sentCalls[stored.ID] {
			call := d.calls.begin(stored.ID, stored.Function.Name, m.ID)
			d.calls.addArguments(call, stored.Function.Arguments)
			d.calls.end(call)
		}
	}
}
