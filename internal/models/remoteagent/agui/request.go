// Package agui is the remote agents' protocol `ag-ui`.
package agui

import (
	"encoding/json"
	"net/http"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/models/remoteagent"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

// Protocol is a remoteagent.Protocol.
type Protocol struct{}

type runInput struct {
	ThreadID        string                      `json:"threadId"`
	RunID           string                      `json:"runId"`
	ProtocolVersion string                      `json:"protocolVersion"`
	State           json.RawMessage             `json:"state"`
	Messages        []message                   `json:"messages"`
	Tools           []tool                      `json:"tools"`
	Context         []remoterun.Context         `json:"context"`
	ForwardedProps  map[string]remoterun.Caller `json:"forwardedProps"`
	Resume          []resumeEntry               `json:"resume,omitempty"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// A message has the members of every role, in a request and in a snapshot.
type message struct {
	ID             string          `json:"id"`
	Role           string          `json:"role"`
	Content        json.RawMessage `json:"content,omitempty"`
	ToolCalls      []toolCall      `json:"toolCalls,omitempty"`
	ToolCallID     string          `json:"toolCallId,omitempty"`
	Error          string          `json:"error,omitempty"`
	ActivityType   string          `json:"activityType,omitempty"`
	EncryptedValue json.RawMessage `json:"encryptedValue,omitempty"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	EncryptedValue json.RawMessage `json:"encryptedValue,omitempty"`
}

type contentPart struct {
	Type   string       `json:"type"`
	Text   string       `json:"text,omitempty"`
	Source *imageSource `json:"source,omitempty"`
}

type imageSource struct {
	Type     string `json:"type"`
	Value    string `json:"value"`
	MimeType string `json:"mimeType,omitempty"`
}

// Encode leaves activities out of the history, as AG-UI's own client does.
func (Protocol) Encode(_ *agent.Remote, r *remoterun.Request, _ http.Header) []byte {
	input := runInput{
		ThreadID:        r.ThreadID,
		RunID:           r.RunID,
		ProtocolVersion: "1.0",
		State:           r.State,
		Messages:        []message{},
		Tools:           []tool{},
		Context:         append([]remoterun.Context{}, r.Context...),
		ForwardedProps:  map[string]remoterun.Caller{"turnway": r.Caller},
	}
	for _, m := range r.Messages {
		input.Messages = appendMessage(input.Messages, r, m)
	}
	for _, t := range r.Tools {
		input.Tools = append(input.Tools, tool{Name: t.Name, Description: t.Description, Parameters: t.Parameters})
	}
	for _, decision := range r.Decisions {
		input.Resume = append(input.Resume, resumeWith(decision))
	}
	return jsonx.Must(&input)
}

// appendMessage adds a message, after its reasoning and before the results of its calls.
func appendMessage(messages []message, r *remoterun.Request, m remoterun.Message) []message {
	said := message{ID: m.ID, Role: m.Role, Content: contentOf(m)}
	var results []message
	for _, part := range m.Parts {
		encrypted := encryptedValue(part.Provider)
		switch part.Kind {
		case session.PartReasoning:
			if part.ID != "" {
				reasoning := message{ID: part.ID, Role: "reasoning", Content: jsonx.Must(part.Text), EncryptedValue: encrypted}
				messages = append(messages, reasoning)
			}
		case session.PartText:
			said.EncryptedValue = encrypted
		case session.PartCall:
			call := toolCall{ID: part.Call.RemoteID, Type: "function", EncryptedValue: encrypted}
			call.Function.Name = part.Call.Tool
			call.Function.Arguments = remoterun.AsText(part.Call.Args)
			said.ToolCalls = append(said.ToolCalls, call)
			if result := r.ResultOf(part.Call); result != nil {
				results = append(results, resultMessage(part.Call, result))
			}
		}
	}
	if said.Content == nil && said.ToolCalls == nil {
		return messages
	}
	return append(append(messages, said), results...)
}

// encryptedValue leaves out what another protocol stored, before the agent's was changed.
func encryptedValue(state json.RawMessage) json.RawMessage {
	if len(state) == 0 || state[0] != '"' {
		return nil
	}
	return state
}

func resultMessage(call *remoterun.Call, result *session.ToolResult) message {
	m := message{ID: call.ResultID, Role: "tool", ToolCallID: call.RemoteID, Content: jsonx.Must(remoterun.AsText(result.Output))}
	if result.Status != tools.StatusOK && result.Status != tools.StatusSkipped {
		m.Error = remoterun.ProblemIn(result)
	}
	return m
}

// contentOf returns nil for a message without text or images.
func contentOf(m remoterun.Message) json.RawMessage {
	text := m.Text()
	switch {
	case len(m.Images) == 0 && text == "":
		return nil
	case len(m.Images) == 0:
		return jsonx.Must(text)
	}

	var parts []contentPart
	if text != "" {
		parts = append(parts, contentPart{Type: "text", Text: text})
	}
	for _, image := range m.Images {
		mediaType, base64 := remoteagent.DescribeImage(image)
		source := &imageSource{Type: "url", Value: image, MimeType: mediaType}
		if base64 != "" {
			source.Type = "data"
			source.Value = base64
		}
		parts = append(parts, contentPart{Type: "image", Source: source})
	}
	return jsonx.Must(parts)
}
