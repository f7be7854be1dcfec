package remoterun

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/session"
)

// A Message is one of a conversation. Its ID is the same in every run.
type Message struct {
	ID string
	// Role is model.RoleUser or model.RoleAssistant.
	Role   string
	Parts  []Part
	Images []string
}

// A Part is a piece of a Message. None is a result, as each Call holds its own.
type Part struct {
	session.RemotePart
	// Call is set if the Kind is session.PartCall.
	Call *Call
}

// A Call is a call of the agent's own tools, or of Turnway's.
type Call struct {
	*session.ToolCall
	// Result is nil for a call that waits for the agent to go on.
	Result *session.ToolResult
	// ResultID is the id of the message that holds the result.
	ResultID string
	// Approval is nil unless the agent asked for one.
	Approval *session.RemoteApproval
}

// UserMessage returns a user's message of text alone.
func UserMessage(id, text string) Message { return textMessage(id, model.RoleUser, text) }

func textMessage(id, role, text string) Message {
	part := session.RemotePart{Kind: session.PartText, MessageID: id, Text: text}
	return Message{ID: id, Role: role, Parts: []Part{{RemotePart: part}}}
}

// Text joins the message's texts.
func (m Message) Text() string {
	var texts []string
	for _, part := range m.Parts {
		if part.Kind == session.PartText && part.Text != "" {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// Calls returns the message's calls.
func (m Message) Calls() (calls []*Call) {
	for _, part := range m.Parts {
		if part.Call != nil {
			calls = append(calls, part.Call)
		}
	}
	return calls
}

// tokens estimates the message's size.
func (m Message) tokens() int {
	size := 0
	for _, part := range m.Parts {
		size += len(part.Text) + len(part.Data)
		if part.Call != nil {
			size += len(part.Call.Args)
		}
		if part.Call != nil && part.Call.Result != nil {
			size += len(part.Call.Result.Output)
		}
	}
	return models.MessageTokens(model.Message{Images: m.Images}) + size/models.BytesPerToken
}

// Tokens estimates the request's size.
func (r *Request) Tokens() int {
	tokens := models.RequestTokens(&model.Request{Tools: r.Tools})
	for _, context := range r.Context {
		tokens += len(context.Value) / models.BytesPerToken
	}
	for _, message := range r.Messages {
		tokens += message.tokens()
	}
	return tokens
}

// SinceUser returns the messages after the user's last one.
func SinceUser(messages []Message) []Message {
	for i, message := range slices.Backward(messages) {
		if message.Role == model.RoleUser {
			return messages[i+1:]
		}
	}
	return messages
}

// WithoutReasoning returns parts without what a model provider needs only until the agent
// has finished its answer.
func WithoutReasoning(parts []session.RemotePart) (kept []session.RemotePart) {
	for _, part := range parts {
		if part.Kind != session.PartReasoning {
			part.Provider = nil
			kept = append(kept, part)
		}
	}
	return kept
}

// ProblemIn returns why a call failed or did not run, as its result says.
func ProblemIn(result *session.ToolResult) string {
	var said struct {
		Error string `json:"error"`
		Note  string `json:"note"`
	}
	_ = json.Unmarshal(result.Output, &said) // an output may have any shape
	return cmp.Or(said.Error, said.Note, AsText(result.Output), result.Status)
}

// AsText returns the text of a JSON string, and any other value as JSON.
func AsText(value json.RawMessage) string {
	var text *string
	if json.Unmarshal(value, &text) != nil || text == nil {
		return string(value)
	}
	return *text
}
