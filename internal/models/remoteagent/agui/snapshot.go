package agui

import (
	"slices"
	"strings"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/models/remoteagent"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

// reconcile reads a MESSAGES_SNAPSHOT. It adds what the agent has said or done in this run
// without streaming it, and gives what was streamed the ids under which the agent stored it.
// The rest is history, which the agent cannot change.
func (d *decoder) reconcile(snapshot []message) {
	for i, m := range slices.Backward(snapshot) {
		if m.Role == model.RoleUser {
			snapshot = snapshot[i+1:]
			break
		}
	}

	sent := sentIn(d.request)
	for _, m := range snapshot {
		if sent.messageIDs[m.ID] {
			continue
		}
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
	messageIDs map[string]bool
	// These hold only what follows the user's last message. They serve for agents that change ids.
	texts   map[string]bool
	callIDs map[string]bool
}

func sentIn(r *remoterun.Request) sentMessages {
	sent := sentMessages{messageIDs: map[string]bool{}, texts: map[string]bool{}, callIDs: map[string]bool{}}
	for _, m := range r.Messages {
		sent.messageIDs[m.ID] = true
	}
	for _, m := range remoterun.SinceUser(r.Messages) {
		sent.texts[strings.TrimSpace(m.Text())] = true
		for _, call := range m.Calls() {
			sent.callIDs[call.RemoteID] = true
		}
	}
	return sent
}

func (d *decoder) reconcileText(m message, sentTexts map[string]bool) {
	text := strings.TrimSpace(remoterun.AsText(m.Content))
	isString := len(m.Content) > 0 && m.Content[0] == '"'
	if _, streamed := d.texts[m.ID]; streamed || !isString || text == "" || sentTexts[text] {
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
		d.transcript.Write(d.texts[m.ID], m.Content)
		d.transcript.EndText(d.texts[m.ID])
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
