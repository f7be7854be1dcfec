package models

import (
	"encoding/json"
	"strings"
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

func newCompletionsRequest(c *Config, req *Request, q quirk) wireRequest {
	body := &completionsRequest{Model: c.Model, Stream: true, Messages: make([]completionsMessage, 0, len(req.Messages)+1)}
	if q&noStreamOptions == 0 {
		body.StreamOptions = includeUsage
	}
	body.Temperature = c.temperature(q)
	if q&completionTokens != 0 {
		body.MaxCompletionTokens = c.MaxTokens
	} else {
		body.MaxTokens = c.MaxTokens
	}
	if strings.TrimSpace(req.System) != "" {
		body.Messages = append(body.Messages, completionsMessage{Role: "system", Content: req.System})
	}
	messages, _ := tidy(req, q)
	for _, m := range messages {
		body.Messages = append(body.Messages, toCompletionsMessage(c.Model, m, q))
	}
	for _, t := range callableTools(req) {
		function := completionsFunction{Name: t.Name, Description: t.Description, Parameters: toolSchema(t.Parameters, q)}
		body.Tools = append(body.Tools, completionsTool{Type: "function", Function: function})
	}
	body.ReasoningEffort = c.effort(q)
	if len(body.Tools) > 0 && q&toolsWithoutReasoning != 0 {
		body.ReasoningEffort = effortNone
	}
	if forcesTool(req, q) {
		body.ToolChoice = &completionsTool{Type: "function", Function: completionsFunction{Name: req.ForceTool}}
	}
	return body
}

func toCompletionsMessage(model string, m Message, q quirk) completionsMessage {
	state := decodeState(model, m.Extra)
	out := completionsMessage{Role: m.Role, ToolCallID: m.CallID, ReasoningDetails: state.Data, ReasoningContent: state.Reasoning}
	switch {
	case q&noReasoningContent != 0:
		out.ReasoningContent = ""
	case q&needsReasoningContent != 0 && m.Role == RoleAssistant && state.Reasoning == "":
		out.ReasoningContent = lostReasoningText
	}
	if len(m.Images) > 0 {
		var parts []completionsPart
		if m.Text != "" {
			parts = append(parts, completionsPart{Type: "text", Text: m.Text})
		}
		for _, image := range m.Images {
			parts = append(parts, completionsPart{Type: "image_url", ImageURL: &completionsImage{image}})
		}
		out.Content = parts
	} else if m.Text != "" {
		out.Content = m.Text
	}
	for i, call := range m.Calls {
		extra := decodeState(model, call.Extra).Data
		if extra == nil && i == 0 && q&needsSignatures != 0 { // only a step's first call is signed
			extra = noSignature
		}
		function := completionsFunction{Name: call.Name, Arguments: call.Arguments}
		out.ToolCalls = append(out.ToolCalls, completionsTool{call.ID, "function", function, extra})
	}
	return out
}
