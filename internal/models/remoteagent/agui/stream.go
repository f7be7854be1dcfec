package agui

import (
	"cmp"
	"encoding/json"
	"regexp"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/models/remoteagent"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

const uiActivityType = "turnway.ui"

var eventType = regexp.MustCompile(`^(CUSTOM|(RUN|TEXT_MESSAGE|TOOL_CALL|STATE|MESSAGES|ACTIVITY|REASONING)_[A-Z_]+)$`)

// An event has the members of every type that is read.
type event struct {
	Type      string          `json:"type"`
	MessageID string          `json:"messageId"`
	Role      string          `json:"role"`
	Delta     json.RawMessage `json:"delta"`
	Content   json.RawMessage `json:"content"`

	ToolCallID      string `json:"toolCallId"`
	ToolCallName    string `json:"toolCallName"`
	ParentMessageID string `json:"parentMessageId"`

	ActivityType string          `json:"activityType"`
	Replace      *bool           `json:"replace"`
	Patch        json.RawMessage `json:"patch"`
	Snapshot     json.RawMessage `json:"snapshot"`
	Messages     []message       `json:"messages"`

	EntityID       string          `json:"entityId"`
	EncryptedValue json.RawMessage `json:"encryptedValue"`
	Name           string          `json:"name"`

	Message string          `json:"message"`
	Outcome json.RawMessage `json:"outcome"`
	Usage   json.RawMessage `json:"usage"`
}

type outcome struct {
	Type       string      `json:"type"`
	Interrupts []interrupt `json:"interrupts"`
}

type usage struct {
	InputTokens       int `json:"inputTokens"`
	OutputTokens      int `json:"outputTokens"`
	CachedInputTokens int `json:"cachedInputTokens"`
}

type decoder struct {
	request    *remoterun.Request
	transcript *remoteagent.Transcript
	state      state
	calls      calls

	// These hold parts by the agent's ids. A text that is not the assistant's is nil.
	texts      map[string]*remoteagent.Part
	reasoning  map[string]*remoteagent.Part
	activities map[string]*remoteagent.Part
	// allTexts also holds the texts whose ids were used again.
	allTexts []*remoteagent.Part
	// A chunk without an id goes on with these.
	lastTextID      string
	lastReasoningID string
	// unannounced is the text that began without a TEXT_MESSAGE_START, and so gets no end either.
	unannounced *remoteagent.Part
}

// Recognizes knows an event by its type.
func (Protocol) Recognizes(event remoteagent.Shape) bool { return eventType.MatchString(event.Type) }

// NewDecoder returns a decoder that is less strict about the order of events than AG-UI's own client.
func (Protocol) NewDecoder(r *remoterun.Request, into *remoteagent.Transcript) remoteagent.Decoder {
	return &decoder{
		request:    r,
		transcript: into,
		state:      state{value: r.State, transcript: into},
		calls:      newCalls(r, into),
		texts:      map[string]*remoteagent.Part{},
		reasoning:  map[string]*remoteagent.Part{},
		activities: map[string]*remoteagent.Part{},
	}
}

func (d *decoder) Decode(data []byte) (remoteagent.Progress, error) {
	var e event
	if jsonx.Unmarshal(data, &e) != nil {
		return remoteagent.Continues, remoteagent.CheckIgnored(Protocol{}, data)
	}
	switch e.Type {
	case "RUN_ERROR":
		d.setUsage(&e)
		return 0, remoteagent.Reported(e.Message)
	case "RUN_FINISHED":
		return remoteagent.Ended, d.finishRun(&e)
	case "STATE_SNAPSHOT":
		d.state.set(e.Snapshot)
	case "STATE_DELTA":
		d.state.patch(e.Delta)
	case "MESSAGES_SNAPSHOT":
		d.reconcile(e.Messages)
	case "CUSTOM":
		if e.Name == langGraphInterruptEvent {
			d.addLangGraphInterrupt(data)
		}
	default:
		d.addContent(&e)
		d.calls.add(&e)
	}
	return remoteagent.Continues, nil
}

func (d *decoder) addContent(e *event) {
	switch e.Type {
	case "TEXT_MESSAGE_START":
		d.beginText(e.MessageID, e.Role)
	case "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_CHUNK":
		d.addText(e)
	case "TEXT_MESSAGE_END":
		d.transcript.EndText(d.texts[e.MessageID])
	case "REASONING_MESSAGE_START", "REASONING_MESSAGE_CONTENT", "REASONING_MESSAGE_CHUNK":
		d.lastReasoningID = cmp.Or(e.MessageID, d.lastReasoningID)
		d.transcript.Write(d.reasoningPart(d.lastReasoningID), e.Delta)
	case "REASONING_ENCRYPTED_VALUE":
		if part := cmp.Or(d.calls.partOf(e.EntityID), d.reasoning[e.EntityID], d.texts[e.EntityID]); part != nil {
			d.transcript.SetProvider(part, e.EncryptedValue)
		}
	case "ACTIVITY_SNAPSHOT":
		keepsEarlier := e.Replace != nil && !*e.Replace && d.activities[e.MessageID] != nil
		if e.ActivityType == uiActivityType && !keepsEarlier {
			d.setActivity(e.MessageID, e.Content)
		}
	case "ACTIVITY_DELTA":
		d.patchActivity(e)
	}
}

func (d *decoder) beginText(id, role string) {
	d.endUnannounced()
	d.lastTextID = id
	if role != "" && role != model.RoleAssistant {
		d.transcript.Count(len(id))
		d.texts[id] = nil
		return
	}
	d.texts[id] = d.transcript.Begin(session.PartText, cmp.Or(id, d.request.RunID), "")
	d.allTexts = append(d.allTexts, d.texts[id])
}

func (d *decoder) addText(e *event) {
	d.calls.endChunks()
	id := cmp.Or(e.MessageID, d.lastTextID)
	if _, begun := d.texts[id]; !begun {
		d.beginText(id, e.Role)
		d.unannounced = d.texts[id]
	}
	d.lastTextID = id
	if part := d.texts[id]; part != nil {
		d.transcript.Write(part, e.Delta)
	}
}

func (d *decoder) endUnannounced() {
	d.transcript.EndText(d.unannounced)
	d.unannounced = nil
}

func (d *decoder) reasoningPart(id string) *remoteagent.Part {
	if d.reasoning[id] == nil {
		d.reasoning[id] = d.transcript.Begin(session.PartReasoning, id, id)
	}
	return d.reasoning[id]
}

func (d *decoder) setActivity(id string, content json.RawMessage) {
	if d.activities[id] == nil {
		d.endUnannounced()
		messageID := cmp.Or(id, d.request.RunID)
		d.activities[id] = d.transcript.Begin(session.PartUI, messageID, messageID)
	}
	d.transcript.SetUI(d.activities[id], content)
}

func (d *decoder) patchActivity(e *event) {
	part := d.activities[e.MessageID]
	if part == nil {
		return
	}
	patched, err := applyPatches(part.Data(), []json.RawMessage{e.Patch})
	if err != nil {
		d.transcript.Note("sent an ACTIVITY_DELTA that does not apply, which was left out")
		return
	}
	d.transcript.SetUI(part, patched)
}

func (d *decoder) finishRun(e *event) error {
	d.setUsage(e)
	if e.Outcome == nil || remoterun.AsText(e.Outcome) == "success" {
		return nil
	}
	var ended outcome
	if json.Unmarshal(e.Outcome, &ended) != nil {
		return remoteagent.Malformed(e.Outcome)
	}
	if ended.Type == "cancelled" {
		return remoteagent.Reported("its run was cancelled on its own server")
	}
	for _, asked := range ended.Interrupts {
		d.transcript.Approval(asked.approval(&d.calls))
	}
	return nil
}

func (d *decoder) setUsage(e *event) {
	var byModel []usage
	_ = json.Unmarshal(e.Usage, &byModel) // a usage of another shape is no reason to fail a run
	var sum usage
	for _, used := range byModel {
		sum.InputTokens += used.InputTokens
		sum.OutputTokens += used.OutputTokens
		sum.CachedInputTokens += used.CachedInputTokens
	}
	d.transcript.SetUsage(sum.InputTokens, sum.OutputTokens, sum.CachedInputTokens)
}

func (d *decoder) Finish(complete bool) {
	if complete {
		d.calls.endAll()
	}
	d.state.finish()
}
