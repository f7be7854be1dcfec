package openai

import (
	"encoding/json"
	"strings"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/models/httpchat"
)

// completionsRequest is a request to /chat/completions.
type completionsRequest struct {
	Model               string               `json:"model"`
	Messages            []completionsMessage `json:"messages"`
	Stream              bool                 `json:"stream"`
	StreamOptions       json.RawMessage      `json:"stream_options,omitempty"`
	Tools               []completionsTool    `json:"tools,omitempty"`
	ToolChoice          *completionsTool     `json:"tool_choice,omitempty"`
	MaxTokens           int                  `json:"max_tokens,omitempty"`
	MaxCompletionTokens int                  `json:"max_completion_tokens,omitempty"`
	Temperature         *float64             `json:"temperature,omitempty"`
	ReasoningEffort     string               `json:"reasoning_effort,omitempty"`
}

type completionsMessage struct {
	Role             string            `json:"role"`
	Content          any               `json:"content"` // a string, []completionsPart or null
	ToolCalls        []completionsTool `json:"tool_calls,omitempty"`
	ToolCallID       string            `json:"tool_call_id,omitempty"`
	ReasoningDetails json.RawMessage   `json:"reasoning_details,omitempty"`
	ReasoningContent string            `json:"reasoning_content,omitempty"`
}

type completionsPart struct {
	Type     string            `json:"type"`
	Text     string            `json:"text,omitempty"`
	ImageURL *completionsImage `json:"image_url,omitempty"`
}

type completionsImage struct {
	URL string `json:"url"`
}

// A completionsTool is a tool's definition, the choice of one, or a call of one.
type completionsTool struct {
	ID           string              `json:"id,omitempty"`
	Type         string              `json:"type"`
	Function     completionsFunction `json:"function"`
	ExtraContent json.RawMessage     `json:"extra_content,omitempty"`
}

type completionsFunction struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   string          `json:"arguments,omitempty"`
}

var (
	includeUsage = json.RawMessage(`{"include_usage":true}`)
	noSignature  = json.RawMessage(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)
)

// lostReasoningText stands in for reasoning that a server insists on, and the log lacks.
const lostReasoningText = "(Not kept.)"

func newCompletionsRequest(c *httpchat.Config, req *model.Request, q httpchat.Quirks) httpchat.Body {
	body := &completionsRequest{
		Model:       c.Model,
		Messages:    make([]completionsMessage, 0, len(req.Messages)+1),
		Stream:      true,
		Temperature: c.TemperatureFor(q),
	}
	if !q.Has(noStreamOptions) {
		body.StreamOptions = includeUsage
	}
	if q.Has(completionTokens) {
		body.MaxCompletionTokens = c.MaxTokens
	} else {
		body.MaxTokens = c.MaxTokens
	}

	if strings.TrimSpace(req.System) != "" {
		body.Messages = append(body.Messages, completionsMessage{Role: "system", Content: req.System})
	}
	messages, _ := httpchat.History(req, q)
	for _, m := range messages {
		body.Messages = append(body.Messages, toCompletionsMessage(c.Model, m, q))
	}

	for _, t := range httpchat.CallableTools(req) {
		function := completionsFunction{Name: t.Name, Description: t.Description, Parameters: httpchat.ToolSchema(t.Parameters, q)}
		body.Tools = append(body.Tools, completionsTool{Type: "function", Function: function})
	}
	body.ReasoningEffort = c.EffortFor(q)
	if len(body.Tools) > 0 && q.Has(toolsWithoutReasoning) {
		body.ReasoningEffort = httpchat.EffortNone
	}
	if httpchat.ForcesTool(req, q) {
		body.ToolChoice = &completionsTool{Type: "function", Function: completionsFunction{Name: req.ForceTool}}
	}
	return body
}

func toCompletionsMessage(modelName string, m model.Message, q httpchat.Quirks) completionsMessage {
	state := httpchat.DecodeState(modelName, m.Extra)
	out := completionsMessage{
		Role:             m.Role,
		Content:          completionsContent(m),
		ToolCallID:       m.CallID,
		ReasoningDetails: state.Data,
		ReasoningContent: state.Reasoning,
	}
	switch {
	case q.Has(noReasoningContent):
		out.ReasoningContent = ""
	case q.Has(needsReasoningContent) && m.Role == model.RoleAssistant && state.Reasoning == "":
		out.ReasoningContent = lostReasoningText
	}

	for i, call := range m.Calls {
		extra := httpchat.DecodeState(modelName, call.Extra).Data
		if extra == nil && i == 0 && q.Has(needsSignatures) { // only a step's first call is signed
			extra = noSignature
		}
		out.ToolCalls = append(out.ToolCalls, completionsTool{
			ID:           call.ID,
			Type:         "function",
			Function:     completionsFunction{Name: call.Name, Arguments: call.Arguments},
			ExtraContent: extra,
		})
	}
	return out
}

// completionsContent returns a string, a list of parts, or nil.
func completionsContent(m model.Message) any {
	if len(m.Images) == 0 {
		if m.Text == "" {
			return nil
		}
		return m.Text
	}
	var parts []completionsPart
	if m.Text != "" {
		parts = append(parts, completionsPart{Type: "text", Text: m.Text})
	}
	for _, image := range m.Images {
		parts = append(parts, completionsPart{Type: "image_url", ImageURL: &completionsImage{URL: image}})
	}
	return parts
}
