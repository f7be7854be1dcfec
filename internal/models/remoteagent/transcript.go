package remoteagent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/remote"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

const (
	// maxIDBytes bounds an id and a tool's name.
	maxIDBytes = 256
	// maxParts bounds a run's texts, calls, results and other parts.
	maxParts = 2000
	// maxTokens bounds a count that an agent reports, so that sums cannot overflow.
	maxTokens = 1 << 30
)

// A Transcript collects what one run writes, and emits the events that the turn acts on.
// After the first thing that is over a limit it emits no more, and the run fails.
type Transcript struct {
	maxBytes int
	// secrets are masked in results, and credentials in all else that a reader may be shown.
	secrets     remote.Secrets
	credentials remote.Secrets
	emit        func(remoterun.Event)

	parts  []*Part
	result remoterun.Outcome
	err    error
}

// A Part is a session.RemotePart in the making. Its Decoder may change its MessageID at any time.
type Part struct {
	MessageID string

	stored session.RemotePart
	index  int
	text   strings.Builder
	runes  surrogateJoiner
	masked remote.StreamRedactor
}

// Text returns what has been written to the part.
func (p *Part) Text() string { return p.text.String() }

// Data returns the part's UI message, or what SetData gave it.
func (p *Part) Data() json.RawMessage { return p.stored.Data }

// Begin adds a part of one of session's kinds. id is for a call, a result or a UI message.
func (t *Transcript) Begin(kind, messageID, id string) *Part {
	part := &Part{MessageID: messageID, stored: session.RemotePart{Kind: kind, ID: id}, index: len(t.parts)}
	part.masked.Secrets = t.credentials
	if len(t.parts) == maxParts {
		t.fail("wrote more than %d texts, calls and other parts in one run", maxParts)
	}
	if t.checkIDs(messageID, id) {
		t.parts = append(t.parts, part)
	}
	return part
}

// Write adds a JSON string to a text, or to reasoning.
func (t *Transcript) Write(part *Part, delta json.RawMessage) {
	text := part.runes.decode(delta)
	if text == "" || !t.Count(len(text)) {
		return
	}
	part.text.WriteString(text)
	t.sendText(part, part.masked.Write(text))
}

func (t *Transcript) sendText(part *Part, text string) {
	if part.stored.Kind == session.PartText && text != "" {
		t.send(remoterun.Text{Part: part.index, Delta: text})
	}
}

// EndText says that a text is whole. It ignores nil.
func (t *Transcript) EndText(part *Part) {
	if part != nil {
		t.sendText(part, part.masked.Flush())
		t.send(remoterun.TextEnd{Part: part.index})
	}
}

// flushTexts sends what is held back of the texts that the agent has not ended.
func (t *Transcript) flushTexts() {
	for _, part := range t.parts {
		t.sendText(part, part.masked.Flush())
	}
}

// SetUI gives a UI part its message, in place of any that it had.
func (t *Transcript) SetUI(part *Part, message json.RawMessage) {
	t.SetData(part, json.RawMessage(t.credentials.Redact(string(message))))
	t.send(remoterun.UI{Part: part.index, Message: part.stored.Data, Replaceable: part.stored.ID != ""})
}

// SetData keeps JSON that the agent is to get back with the part.
func (t *Transcript) SetData(part *Part, data json.RawMessage) { part.stored.Data = t.keep(data) }

// SetProvider is SetData for a model provider's state. It ignores nil.
func (t *Transcript) SetProvider(part *Part, state json.RawMessage) {
	if state != nil {
		part.stored.Provider = t.keep(state)
	}
}

// Call reports a call whose arguments are whole. Its Decoder has begun its part, and counted the arguments.
func (t *Transcript) Call(call remoterun.ToolCall) {
	switch {
	case call.ID == "" || call.Name == "":
		t.fail("made a tool call without an id or a name")
	case t.checkCall(call):
		call.Arguments = t.credentials.Redact(call.Arguments)
		t.flushTexts()
		t.send(call)
	}
}

// Result reports what a call of the agent's own gave, as JSON or as text.
func (t *Transcript) Result(callID, status string, output []byte) {
	clean := t.secrets.Output(output)
	if len(clean) > tools.MaxOutputBytes {
		clean = jsonx.Must(tools.Clip(string(clean), tools.MaxOutputBytes/2)) // escaping may double it
	}
	t.send(remoterun.ToolResult{ID: callID, Status: status, Output: clean})
}

// Source reports a page or a document that the agent drew on.
func (t *Transcript) Source(url, title string) {
	t.send(remoterun.Source{URL: t.credentials.Redact(url), Title: t.credentials.Redact(title)})
}

// Approval adds a question on which the agent pauses. One with a known id replaces the earlier one.
func (t *Transcript) Approval(approval remoterun.Approval) {
	approval.Data = t.keep(approval.Data)
	approval.Message = t.credentials.Redact(approval.Message)
	approval.Call.Arguments = t.credentials.Redact(approval.Call.Arguments)
	if approval.ID == "" {
		t.fail("asked for an approval without an id")
	}
	if !t.checkIDs(approval.ID) || !t.checkCall(approval.Call) || !t.Count(len(approval.ID)+len(approval.Call.Arguments)) {
		return
	}
	for i, earlier := range t.result.Approvals {
		if earlier.ID == approval.ID {
			t.result.Approvals[i] = approval
			return
		}
	}
	t.result.Approvals = append(t.result.Approvals, approval)
}

// SetState gives the agent's state at the run's end.
func (t *Transcript) SetState(state json.RawMessage) { t.result.State = state }

// SetUsage gives the tokens that the agent reports.
func (t *Transcript) SetUsage(input, output, cached int) {
	bounded := func(tokens int) int { return min(max(tokens, 0), maxTokens) }
	t.result.Usage = remoterun.Usage{InputTokens: bounded(input), OutputTokens: bounded(output), CachedTokens: bounded(cached)}
}

// CheckFinish takes the reason why the agent's model has stopped, and returns an error if that is one.
func (t *Transcript) CheckFinish(reason string) error {
	switch reason {
	case "error":
		return Reported("its reply ended in an error")
	case "length":
		t.Note("stopped at its model's length limit")
	}
	return nil
}

// Note tells editors of a problem. Its text goes on from "the remote agent".
func (t *Transcript) Note(problem string) {
	for _, note := range t.result.Notes {
		if strings.HasSuffix(note.Error(), problem) {
			return
		}
	}
	t.result.Notes = append(t.result.Notes, fmt.Errorf("the remote agent %s", problem))
}

// Count adds to the size of what the run has written, and reports whether the run goes on.
func (t *Transcript) Count(bytes int) bool {
	t.result.OutputBytes += bytes
	if t.maxBytes > 0 && t.result.OutputBytes > t.maxBytes {
		t.fail("wrote more than limits.modelOutputBytes allows")
	}
	return t.err == nil
}

func (t *Transcript) send(event remoterun.Event) {
	if t.err == nil {
		t.emit(event)
	}
}

func (t *Transcript) fail(format string, args ...any) {
	if t.err == nil {
		t.err = failure(format, args...)
	}
}

func (t *Transcript) checkIDs(ids ...string) bool {
	for _, id := range ids {
		if len(id) > maxIDBytes {
			t.fail("sent an id or a tool's name of more than %d bytes", maxIDBytes)
		}
	}
	return t.err == nil
}

func (t *Transcript) checkCall(call remoterun.ToolCall) bool {
	t.checkDepth([]byte(call.Arguments))
	return t.checkIDs(call.ID, call.Name)
}

func (t *Transcript) checkDepth(value []byte) {
	if tools.TooDeep(value) && json.Valid(value) {
		t.fail("sent JSON that is nested too deeply")
	}
}

// keep returns a value in a form that the log can hold, or nil if there is none.
func (t *Transcript) keep(value json.RawMessage) json.RawMessage {
	var compact bytes.Buffer
	t.checkDepth(value)
	if json.Compact(&compact, value) != nil || !t.Count(compact.Len()) {
		return nil
	}
	return compact.Bytes()
}

func (t *Transcript) outcome() remoterun.Outcome {
	outcome := t.result
	for _, part := range t.parts {
		stored := part.stored
		stored.MessageID = tools.Clip(part.MessageID, maxIDBytes)
		stored.Text = t.credentials.Redact(part.Text())
		outcome.Parts = append(outcome.Parts, stored)
	}
	return outcome
}
