// Package aisdk is the remote agents' protocol `ai-sdk`: an endpoint made for the AI SDK's useChat.
package aisdk

import (
	"cmp"
	"encoding/json"
	"net/http"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/models/remoteagent"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

// Protocol is a remoteagent.Protocol.
type Protocol struct{}

type body struct {
	ID       string    `json:"id"`
	Messages []message `json:"messages"`
	Trigger  string    `json:"trigger"`
	// MessageID names the message that the run goes on with.
	MessageID string           `json:"messageId,omitempty"`
	Turnway   remoterun.Caller `json:"turnway"`
}

type message struct {
	ID    string `json:"id"`
	Role  string `json:"role"`
	Parts []part `json:"parts"`
}

// A part has the members of every type of part.
type part struct {
	Type             string          `json:"type"`
	ID               string          `json:"id,omitempty"`
	Text             *string         `json:"text,omitempty"`
	ProviderMetadata json.RawMessage `json:"providerMetadata,omitempty"`
	Data             json.RawMessage `json:"data,omitempty"`
	URL              string          `json:"url,omitempty"`
	MediaType        string          `json:"mediaType,omitempty"`

	ToolName             string          `json:"toolName,omitempty"`
	ToolCallID           string          `json:"toolCallId,omitempty"`
	State                string          `json:"state,omitempty"`
	Input                json.RawMessage `json:"input,omitempty"`
	Output               json.RawMessage `json:"output,omitempty"`
	ErrorText            string          `json:"errorText,omitempty"`
	ProviderExecuted     bool            `json:"providerExecuted,omitempty"`
	CallProviderMetadata json.RawMessage `json:"callProviderMetadata,omitempty"`
	Approval             *approval       `json:"approval,omitempty"`
}

// callData is what a call's part keeps.
type callData struct {
	Dynamic          bool `json:"dynamic,omitempty"`
	ProviderExecuted bool `json:"providerExecuted,omitempty"`
}

// approvalData is what an approval must bring back, for the agent to accept it.
type approvalData struct {
	Signature        string          `json:"signature,omitempty"`
	Descriptor       json.RawMessage `json:"descriptor,omitempty"`
	InputSchemaInput json.RawMessage `json:"inputSchemaInput,omitempty"`
}

type approval struct {
	ID       string `json:"id"`
	Approved bool   `json:"approved"`
	Reason   string `json:"reason,omitempty"`
	approvalData
}

// Encode writes the body as useChat's default transport does.
func (Protocol) Encode(_ *agent.Remote, r *remoterun.Request, _ http.Header) []byte {
	request := body{ID: r.ThreadID, Trigger: "submit-message", MessageID: continuedMessage(r), Turnway: r.Caller}
	for _, m := range r.Messages {
		if parts := partsOf(r, m); len(parts) > 0 {
			request.Messages = append(request.Messages, message{ID: m.ID, Role: m.Role, Parts: parts})
		}
	}
	return jsonx.Must(&request)
}

// continuedMessage returns the id of the assistant's message that a run adds to, or "".
func continuedMessage(r *remoterun.Request) string {
	if last := len(r.Messages) - 1; last >= 0 && r.Messages[last].Role == model.RoleAssistant {
		return r.Messages[last].ID
	}
	return ""
}

func partsOf(r *remoterun.Request, m remoterun.Message) (parts []part) {
	for _, image := range m.Images {
		mediaType, _ := remoteagent.DescribeImage(image)
		parts = append(parts, part{Type: "file", URL: image, MediaType: cmp.Or(mediaType, "image/*")})
	}
	onlySteps := len(parts) == 0
	for _, p := range m.Parts {
		isEmpty := p.Text == "" && p.Provider == nil && p.Data == nil && p.Call == nil
		switch {
		case p.Kind == session.PartStep:
			parts = append(parts, part{Type: "step-start"})
			continue
		case isEmpty:
			continue
		case p.Kind == session.PartUI:
			parts = append(parts, part{Type: uiPartType, ID: p.ID, Data: p.Data})
		case p.Kind == session.PartCall:
			parts = append(parts, toolPart(r, p))
		default: // text and reasoning have these names here too
			parts = append(parts, part{Type: p.Kind, Text: &p.Text, ProviderMetadata: providerMetadata(p.Provider)})
		}
		onlySteps = false
	}
	if onlySteps {
		return nil
	}
	return parts
}

// providerMetadata leaves out what another protocol stored, before the agent's was changed.
func providerMetadata(state json.RawMessage) json.RawMessage {
	if len(state) == 0 || state[0] != '{' {
		return nil
	}
	return state
}

func toolPart(r *remoterun.Request, p remoterun.Part) part {
	call := p.Call
	var data callData
	_ = json.Unmarshal(p.Data, &data) // a call may have none
	tool := part{
		Type:                 "tool-" + call.Tool,
		ToolCallID:           call.RemoteID,
		Input:                call.Args,
		ProviderExecuted:     data.ProviderExecuted,
		CallProviderMetadata: providerMetadata(p.Provider),
	}
	if data.Dynamic {
		tool.Type = "dynamic-tool"
		tool.ToolName = call.Tool
	}

	decision := r.DecisionOn(call)
	result := r.ResultOf(call)
	switch {
	case result == nil && decision != nil:
		tool.State = "approval-responded"
		tool.Approval = newApproval(call.Approval, decision.Confirmed, decision.Reason)
	case result == nil:
		tool.State = "output-error"
		tool.ErrorText = "the call has no result"
	case result.Status == tools.StatusOK:
		tool.State = "output-available"
		tool.Output = result.Output
	case call.Approval != nil && wasDeclined(result):
		tool.State = "output-denied"
		tool.Approval = newApproval(call.Approval, false, remoterun.ProblemIn(result))
	default:
		tool.State = "output-error"
		tool.ErrorText = remoterun.ProblemIn(result)
	}
	return tool
}

func wasDeclined(result *session.ToolResult) bool {
	return result.Status != tools.StatusError && result.Status != tools.StatusUnknown
}

func newApproval(asked *session.RemoteApproval, approved bool, reason string) *approval {
	answer := &approval{ID: asked.ID, Approved: approved, Reason: reason}
	_ = json.Unmarshal(asked.Data, &answer.approvalData) // an approval may have none
	return answer
}
