package model

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/turnway/turnway/internal/jsonx"
)

func newOpenAI(c Config, transport *http.Transport) *chat {
	jsonx.Warm(openAIRequest{}, openAIChunk{})
	p := &chat{endpoint: newOpenAIEndpoint(c, transport, "/chat/completions"), dialect: openAI{}}
	// Other servers get max_tokens, since some ignore its successor in silence.
	if host := p.url.Hostname(); strings.HasSuffix(host, "api.openai.com") {
		p.quirks.Store(uint32(completionTokens))
	} else if host == "generativelanguage.googleapis.com" {
		p.quirks.Store(uint32(needsSignatures | strictTurns))
	}
	return p
}

func newOpenAIEndpoint(c Config, transport *http.Transport, route string) *endpoint {
	locate := func(path string) string { return strings.TrimSuffix(path, route) + route }
	return newEndpoint(c, transport, "https://api.openai.com/v1", locate, func(u *url.URL, h http.Header, key string) {
		switch {
		case key == "":
		case strings.HasSuffix(u.Hostname(), ".azure.com") || strings.Contains(u.Path, "/openai/deployments/"):
			h.Set("Api-Key", key)
		default:
			h.Set("Authorization", "Bearer "+key)
		}
	})
}

// openAI is the dialect of /chat/completions.
type openAI struct{}

type openAIRequest struct {
	Model               string          `json:"model"`
	Messages            []openAIMessage `json:"messages"`
	Stream              bool            `json:"stream"`
	StreamOptions       json.RawMessage `json:"stream_options,omitempty"`
	Tools               []openAITool    `json:"tools,omitempty"`
	ToolChoice          *openAITool     `json:"tool_choice,omitempty"`
	MaxTokens           int             `json:"max_tokens,omitempty"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
	Temperature         *float64        `json:"temperature,omitempty"`
}

type openAIMessage struct {
	Role             string          `json:"role"`
	Content          any             `json:"content"` // a string, []openAIPart or null
	ToolCalls        []openAITool    `json:"tool_calls,omitempty"`
	ToolCallID       string          `json:"tool_call_id,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
}

type openAIPart struct {
	Type     string       `json:"type"`
	Text     string       `json:"text,omitempty"`
	ImageURL *openAIImage `json:"image_url,omitempty"`
}

type openAIImage struct {
	URL string `json:"url"`
}

// An openAITool is a tool's definition, the choice of one, or a call of one.
type openAITool struct {
	ID           string          `json:"id,omitempty"`
	Type         string          `json:"type"`
	Function     openAIFunction  `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

type openAIFunction struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   string          `json:"arguments,omitempty"`
}

var (
	includeUsage = json.RawMessage(`{"include_usage":true}`)
	noSignature  = json.RawMessage(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)
)

func (openAI) request(c *Config, req *Request, q quirk) any {
	body := &openAIRequest{Model: c.Model, Stream: true, Messages: make([]openAIMessage, 0, len(req.Messages)+1)}
	if q&noStreamOptions == 0 {
		body.StreamOptions = includeUsage
	}
	if q&noTemperature == 0 {
		body.Temperature = c.Temperature
	}
	if q&completionTokens != 0 {
		body.MaxCompletionTokens = c.MaxTokens
	} else {
		body.MaxTokens = c.MaxTokens
	}
	if strings.TrimSpace(req.System) != "" {
		body.Messages = append(body.Messages, openAIMessage{Role: "system", Content: req.System})
	}
	for _, m := range tidy(req.Messages, q) {
		body.Messages = append(body.Messages, toOpenAIMessage(c.Model, m, q))
	}
	for _, t := range req.Tools {
		function := openAIFunction{Name: t.Name, Description: t.Description, Parameters: objectSchema(t.Parameters)}
		body.Tools = append(body.Tools, openAITool{Type: "function", Function: function})
	}
	if req.forcesTool() && q&noToolChoice == 0 {
		body.ToolChoice = &openAITool{Type: "function", Function: openAIFunction{Name: req.ForceTool}}
	}
	return body
}

func toOpenAIMessage(model string, m Message, q quirk) openAIMessage {
	out := openAIMessage{Role: m.Role, ToolCallID: m.CallID, ReasoningDetails: unwrapExtra(model, m.Extra)}
	if len(m.Images) > 0 {
		var parts []openAIPart
		if m.Text != "" {
			parts = append(parts, openAIPart{Type: "text", Text: m.Text})
		}
		for _, image := range m.Images {
			parts = append(parts, openAIPart{Type: "image_url", ImageURL: &openAIImage{image}})
		}
		out.Content = parts
	} else if m.Text != "" {
		out.Content = m.Text
	}
	for i, call := range m.Calls {
		extra := unwrapExtra(model, call.Extra)
		if extra == nil && i == 0 && q&needsSignatures != 0 { // only a step's first call is signed
			extra = noSignature
		}
		function := openAIFunction{Name: call.Name, Arguments: call.Arguments}
		out.ToolCalls = append(out.ToolCalls, openAITool{call.ID, "function", function, extra})
	}
	return out
}
