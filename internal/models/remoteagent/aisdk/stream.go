package aisdk

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/models/remoteagent"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

const uiPartType = "data-ui"

var chunkType = regexp.MustCompile(`^(start|finish|abort|(start|finish|text|reasoning|tool|source|data|message)-.+)$`)

// A chunk has the members of every type of event.
type chunk struct {
	Type             string          `json:"type"`
	ID               string          `json:"id"`
	MessageID        string          `json:"messageId"`
	Delta            json.RawMessage `json:"delta"`
	ProviderMetadata json.RawMessage `json:"providerMetadata"`
	Data             json.RawMessage `json:"data"`
	Transient        bool            `json:"transient"`
	URL              string          `json:"url"`
	Title            string          `json:"title"`
	ErrorText        string          `json:"errorText"`
	Reason           string          `json:"reason"`
	FinishReason     string          `json:"finishReason"`

	ToolCallID  string          `json:"toolCallId"`
	ToolName    string          `json:"toolName"`
	Input       json.RawMessage `json:"input"`
	Output      json.RawMessage `json:"output"`
	Preliminary bool            `json:"preliminary"`
	callData

	ApprovalID         string          `json:"approvalId"`
	Signature          string          `json:"signature"`
	ApprovalDescriptor json.RawMessage `json:"approvalDescriptor"`
	InputSchemaInput   json.RawMessage `json:"inputSchemaInput"`
}

// A partKey names an open text, reasoning or UI message by the agent's id for it.
type partKey struct{ kind, id string }

type decoder struct {
	transcript *remoteagent.Transcript
	messageID  string
	// continues means that the run adds to the history's last message, and so keeps its id.
	continues bool
	parts     map[partKey]*remoteagent.Part
	// calls holds the names of the run's calls, and of those that it goes on with, by id.
	calls    map[string]string
	progress remoteagent.Progress
}

// Recognizes knows a chunk by its type. The other protocols have `error` too.
func (Protocol) Recognizes(event remoteagent.Shape) bool { return chunkType.MatchString(event.Type) }

// NewDecoder returns a decoder of the UI message stream.
func (Protocol) NewDecoder(r *remoterun.Request, into *remoteagent.Transcript) remoteagent.Decoder {
	continued := continuedMessage(r)
	return &decoder{
		transcript: into,
		messageID:  cmp.Or(continued, r.RunID),
		continues:  continued != "",
		parts:      map[partKey]*remoteagent.Part{},
		calls:      r.UnfinishedCalls(),
	}
}

func (d *decoder) Decode(data []byte) (remoteagent.Progress, error) {
	if string(data) == remoteagent.Done {
		return remoteagent.Ended, nil
	}
	var c chunk
	err := jsonx.Unmarshal(data, &c)
	if err != nil {
		return d.progress, remoteagent.CheckIgnored(Protocol{}, data)
	}

	switch c.Type {
	case "error":
		return 0, remoteagent.Reported(cmp.Or(c.ErrorText, string(data)))
	case "abort":
		return 0, remoteagent.Reported("it aborted its run. " + c.Reason)
	case "start":
		d.progress = remoteagent.Continues // streams that are merged each have a start and a finish
		if c.MessageID != "" && !d.continues {
			d.messageID = c.MessageID
		}
	case "start-step":
		d.progress = remoteagent.Continues
		d.transcript.Begin(session.PartStep, d.messageID, "")
	case "finish":
		d.progress = remoteagent.MayEnd
		err = d.transcript.CheckFinish(c.FinishReason)
	default:
		d.addContent(&c)
		err = d.addTool(&c)
	}
	return d.progress, err
}

func (d *decoder) addContent(c *chunk) {
	switch c.Type {
	case "text-start", "text-delta", "text-end":
		d.addText(session.PartText, c)
	case "reasoning-start", "reasoning-delta", "reasoning-end":
		d.addText(session.PartReasoning, c)
	case "source-url":
		d.transcript.Source(c.URL, c.Title)
	case "source-document":
		d.transcript.Source("", c.Title)
	case "file":
		d.transcript.Note("sent a file, which is not shown; send a UI message of the type visual with its URL")
	case uiPartType:
		if c.Transient {
			return
		}
		key := partKey{session.PartUI, c.ID}
		if d.parts[key] == nil || c.ID == "" {
			d.parts[key] = d.transcript.Begin(session.PartUI, d.messageID, c.ID)
		}
		d.transcript.SetUI(d.parts[key], c.Data)
	}
}

// addText takes the start, a delta or the end of a text or of reasoning.
func (d *decoder) addText(kind string, c *chunk) {
	key := partKey{kind, c.ID}
	part := d.parts[key]
	if part == nil || c.Type == kind+"-start" {
		part = d.transcript.Begin(kind, d.messageID, "")
		d.parts[key] = part
		d.progress = remoteagent.Continues
	}
	d.transcript.Write(part, c.Delta)
	d.transcript.SetProvider(part, c.ProviderMetadata)
	if c.Type == kind+"-end" {
		d.transcript.EndText(part)
		delete(d.parts, key)
	}
}

func (d *decoder) addTool(c *chunk) error {
	switch c.Type {
	case "tool-input-available":
		d.addCall(c)
	case "tool-input-error":
		d.addCall(c)
		d.addFailure(c.ToolCallID, tools.StatusError, c.ErrorText)
	case "tool-output-available":
		if !c.Preliminary {
			d.transcript.Result(c.ToolCallID, tools.StatusOK, orElse(c.Output, "null"))
		}
	case "tool-output-error":
		d.addFailure(c.ToolCallID, tools.StatusError, c.ErrorText)
	case "tool-output-denied":
		d.addFailure(c.ToolCallID, tools.StatusRejected, "the call was declined and did not run")
	case "tool-approval-request":
		name := d.calls[c.ToolCallID]
		if name == "" {
			return fmt.Errorf("asked for the approval of a call that it has not made: %s", c.ToolCallID)
		}
		d.transcript.Approval(remoterun.Approval{
			ID:   c.ApprovalID,
			Call: remoterun.ToolCall{ID: c.ToolCallID, Name: name},
			Data: jsonx.Must(approvalData{Signature: c.Signature, Descriptor: c.ApprovalDescriptor, InputSchemaInput: c.InputSchemaInput}),
		})
	}
	return nil
}

func (d *decoder) addCall(c *chunk) {
	if name, known := d.calls[c.ToolCallID]; known && name == c.ToolName {
		return
	}
	d.calls[c.ToolCallID] = c.ToolName
	part := d.transcript.Begin(session.PartCall, d.messageID, c.ToolCallID)
	if c.callData != (callData{}) {
		d.transcript.SetData(part, jsonx.Must(c.callData))
	}
	d.transcript.SetProvider(part, c.ProviderMetadata)
	d.transcript.Count(len(c.Input))
	d.transcript.Call(remoterun.ToolCall{ID: c.ToolCallID, Name: c.ToolName, Arguments: remoterun.AsText(c.Input)})
}

func (d *decoder) addFailure(callID, status, message string) {
	d.transcript.Result(callID, status, tools.Failure(status, "%s", message).Output)
}

func orElse(value json.RawMessage, fallback string) json.RawMessage {
	if value == nil {
		return json.RawMessage(fallback)
	}
	return value
}

func (*decoder) Finish(bool) {}
