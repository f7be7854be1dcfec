package openai

import (
	"encoding/json"
	"strings"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/models/httpchat"
)

// minOutputTokens is the lowest max_output_tokens that OpenAI takes.
const minOutputTokens = 16

// responsesRequest is a request to /responses.
type responsesRequest struct {
	Model           string              `json:"model"`
	Instructions    string              `json:"instructions,omitempty"`
	Input           []any               `json:"input"` // each a responsesItem, or a thought's JSON
	Tools           []responsesTool     `json:"tools,omitempty"`
	ToolChoice      *responsesItem      `json:"tool_choice,omitempty"`
	Stream          bool                `json:"stream"`
	Store           bool                `json:"store"`
	Include         []string            `json:"include,omitempty"`
	Reasoning       *responsesReasoning `json:"reasoning,omitempty"`
	MaxOutputTokens int                 `json:"max_output_tokens,omitempty"`
	Temperature     *float64            `json:"temperature,omitempty"`
}

type responsesReasoning struct {
	Effort string `json:"effort"`
}

type responsesTool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
	// Strict is always sent, since by default every property would be required.
	Strict bool `json:"strict"`
}

// A responsesItem is a message, a call, a call's output or the choice of a tool. It
// has no id, which the provider would look for among the responses that it stores.
type responsesItem struct {
	Type      string `json:"type"`
	Role      string `json:"role,omitempty"`
	Content   any    `json:"content,omitempty"` // a string, or []responsesPart
	Phase     string `json:"phase,omitempty"`
	CallID    string `json:"call_id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Output    string `json:"output,omitempty"`
}

type responsesPart struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	ImageURL  string          `json:"image_url,omitempty"`
	Detail    string          `json:"detail,omitempty"`
	CacheMark json.RawMessage `json:"prompt_cache_breakpoint,omitempty"`
}

var responsesCacheMark = json.RawMessage(`{"mode":"explicit"}`)

func newResponsesRequest(c *httpchat.Config, req *model.Request, q httpchat.Quirks) httpchat.Body {
	body := &responsesRequest{
		Model:        c.Model,
		Instructions: strings.TrimSpace(req.System),
		Stream:       true,
		Temperature:  c.TemperatureFor(q),
	}
	if !q.Has(noEncryptedReasoning) {
		body.Include = []string{"reasoning.encrypted_content"}
	}
	if effort := c.EffortFor(q); effort != "" {
		body.Reasoning = &responsesReasoning{Effort: effort}
	}
	if c.MaxTokens > 0 {
		body.MaxOutputTokens = max(c.MaxTokens, minOutputTokens)
	}

	for _, t := range httpchat.CallableTools(req) {
		body.Tools = append(body.Tools, responsesTool{
			Type:        "function",
			Name:        t.Name,
			Description: t.Description,
			Parameters:  httpchat.ToolSchema(t.Parameters, q),
		})
	}
	if httpchat.ForcesTool(req, q) {
		body.ToolChoice = &responsesItem{Type: "function", Name: req.ForceTool}
	}

	messages, newest := httpchat.History(req, q)
	for i, m := range messages {
		switch m.Role {
		case model.RoleUser:
			// OpenAI's own mark is on the newest message, which the next turn sends
			// without its context. It writes the last three of these, and reads any.
			body.addUserMessage(m, i < newest && !q.Has(httpchat.NoCacheMarks))
		case model.RoleAssistant:
			body.addReply(m, q)
		case model.RoleTool:
			body.Input = append(body.Input, responsesItem{Type: "function_call_output", CallID: m.CallID, Output: m.Text})
		}
	}
	return body
}

func (r *responsesRequest) addUserMessage(m model.Message, cached bool) {
	var parts []responsesPart
	if m.Text != "" {
		parts = append(parts, responsesPart{Type: "input_text", Text: m.Text})
	}
	for _, image := range m.Images {
		parts = append(parts, responsesPart{Type: "input_image", ImageURL: image, Detail: "auto"})
	}
	if cached {
		parts[len(parts)-1].CacheMark = responsesCacheMark
	}
	r.Input = append(r.Input, responsesItem{Type: "message", Role: model.RoleUser, Content: parts})
}

func (r *responsesRequest) addReply(m model.Message, q httpchat.Quirks) {
	state := httpchat.DecodeState(r.Model, m.Extra)
	if state.Prefix != "" { // the same model, reached through Anthropic's API
		state.Thoughts = nil
	}
	for _, part := range httpchat.ReplyParts(m, state.Thoughts) {
		switch {
		case part.Thought != nil:
			r.Input = append(r.Input, part.Thought)
		case part.Call != nil:
			r.Input = append(r.Input, responsesItem{
				Type:      "function_call",
				CallID:    part.Call.ID,
				Name:      part.Call.Name,
				Arguments: part.Call.Arguments,
			})
		default:
			r.Input = append(r.Input, responsesItem{
				Type:    "message",
				Role:    model.RoleAssistant,
				Content: part.Text,
				Phase:   phaseOf(m, q),
			})
		}
	}
}

// phaseOf keeps the model from taking its words before a call for a whole answer.
func phaseOf(m model.Message, q httpchat.Quirks) string {
	switch {
	case q.Has(noPhases):
		return ""
	case len(m.Calls) > 0:
		return "commentary"
	}
	return "final_answer"
}
