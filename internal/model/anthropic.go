package model

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/jsonx"
)

const anthropicMaxTokens = 4096

func newAnthropic(c Config, transport *http.Transport) *chat {
	jsonx.Warm(anthropicRequest{}, anthropicEvent{})
	locate := func(path string) string {
		return strings.TrimSuffix(strings.TrimSuffix(path, "/messages"), "/v1") + "/v1/messages"
	}
	authorize := func(_ *url.URL, h http.Header, key string) {
		h.Set("Anthropic-Version", "2023-06-01")
		if key != "" {
			h.Set("X-Api-Key", key)
		}
	}
	return &chat{endpoint: newEndpoint(c, transport, "https://api.anthropic.com", locate, authorize), dialect: anthropic{}}
}

// anthropic is the dialect of /v1/messages.
type anthropic struct{}

type anthropicRequest struct {
	Model       string             `json:"model"`
	MaxTokens   int                `json:"max_tokens"`
	Stream      bool               `json:"stream"`
	System      string             `json:"system,omitempty"`
	Messages    []anthropicMessage `json:"messages"`
	Tools       []anthropicTool    `json:"tools,omitempty"`
	ToolChoice  *anthropicBlock    `json:"tool_choice,omitempty"`
	Temperature *float64           `json:"temperature,omitempty"`
}

type anthropicMessage struct {
	Role    string           `json:"role"`
	Content []anthropicBlock `json:"content"`
}

// An anthropicBlock has the fields of every type of content block that we use.
type anthropicBlock struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Source    *anthropicImage `json:"source,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   any             `json:"content,omitempty"` // we send a string
	IsError   bool            `json:"is_error,omitempty"`
	Thinking  *string         `json:"thinking,omitempty"` // required even when empty
	Signature string          `json:"signature,omitempty"`
	Data      string          `json:"data,omitempty"`
}

type anthropicImage struct {
	Type      string `json:"type"`
	URL       string `json:"url,omitempty"`
	MediaType string `json:"media_type,omitempty"`
	Data      string `json:"data,omitempty"`
}

type anthropicTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"input_schema"`
}

func (anthropic) request(c *Config, req *Request, q quirk) any {
	body := &anthropicRequest{
		Model: c.Model, MaxTokens: cmp.Or(c.MaxTokens, anthropicMaxTokens), Stream: true,
		System: strings.TrimSpace(req.System),
	}
	if q&noTemperature == 0 {
		body.Temperature = c.Temperature
	}
	for _, t := range req.Tools {
		body.Tools = append(body.Tools, anthropicTool{t.Name, t.Description, objectSchema(t.Parameters)})
	}
	if req.forcesTool() && q&noToolChoice == 0 {
		body.ToolChoice = &anthropicBlock{Type: "tool", Name: req.ForceTool}
	}
	for _, m := range tidy(req.Messages, q|strictTurns) {
		role := RoleUser
		if m.Role == RoleAssistant {
			role = RoleAssistant
		}
		if n := len(body.Messages); n == 0 || body.Messages[n-1].Role != role {
			body.Messages = append(body.Messages, anthropicMessage{Role: role})
		}
		last := &body.Messages[len(body.Messages)-1]
		last.Content = append(last.Content, anthropicBlocks(c.Model, m)...)
		if len(req.Tools) == 0 {
			body.declarePastTools(m.Calls)
		}
	}
	return body
}

// declarePastTools makes a history with calls valid when no tool is on offer.
func (r *anthropicRequest) declarePastTools(calls []Call) {
	for _, call := range calls {
		if !slices.ContainsFunc(r.Tools, func(t anthropicTool) bool { return t.Name == call.Name }) {
			r.Tools = append(r.Tools, anthropicTool{call.Name, "No longer available.", objectSchema(nil)})
			r.ToolChoice = &anthropicBlock{Type: "none"}
		}
	}
}

func anthropicBlocks(model string, m Message) (blocks []anthropicBlock) {
	if m.Role == RoleTool {
		return []anthropicBlock{{Type: "tool_result", ToolUseID: m.CallID, Content: m.Text, IsError: m.IsError}}
	}
	if thinking := unwrapExtra(model, m.Extra); thinking != nil && jsonx.Unmarshal(thinking, &blocks) != nil {
		blocks = nil
	}
	for _, image := range m.Images {
		blocks = append(blocks, anthropicImageBlock(image))
	}
	if m.Text != "" {
		blocks = append(blocks, anthropicBlock{Type: "text", Text: m.Text})
	}
	for _, call := range m.Calls {
		blocks = append(blocks, anthropicBlock{Type: "tool_use", ID: call.ID, Name: call.Name, Input: json.RawMessage(call.Arguments)})
	}
	return blocks
}

func anthropicImageBlock(image string) anthropicBlock {
	inline, ok := strings.CutPrefix(image, "data:")
	if !ok {
		return anthropicBlock{Type: "image", Source: &anthropicImage{Type: "url", URL: image}}
	}
	header, data, ok := strings.Cut(inline, ";base64,")
	mediaType, _, _ := strings.Cut(strings.ToLower(header), ";")
	if !ok || !slices.Contains([]string{"image/jpeg", "image/png", "image/gif", "image/webp"}, mediaType) {
		return anthropicBlock{Type: "text", Text: lostImageText}
	}
	return anthropicBlock{Type: "image", Source: &anthropicImage{Type: "base64", MediaType: mediaType, Data: data}}
}
