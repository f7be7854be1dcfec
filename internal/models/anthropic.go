package models

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"hash"
	"net/http"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/base/jsonx"
)

const (
	// anthropicMaxTokens leaves room for thinking, which counts towards it.
	anthropicMaxTokens = 32000
	// anthropicSmallMaxTokens is for a model that refuses so many.
	anthropicSmallMaxTokens = 4096
)

func newAnthropic(c Config, transport *http.Transport) *chat {
	jsonx.Warm(anthropicRequest{}, anthropicEvent{})
	locate := func(path string) string {
		return strings.TrimSuffix(strings.TrimSuffix(path, "/messages"), "/v1") + "/v1/messages"
	}
	authorize := func(h http.Header, key string) {
		h.Set("Anthropic-Version", "2023-06-01")
		if key != "" {
			h.Set("X-Api-Key", key)
		}
	}
	endpoint := newEndpoint(c, transport, "https://api.anthropic.com", locate, authorize)
	return &chat{api: api{endpoint, newAnthropicRequest, anthropicSigns}}
}

// anthropicRequest is a request to /v1/messages.
type anthropicRequest struct {
	Model        string             `json:"model"`
	MaxTokens    int                `json:"max_tokens"`
	Stream       bool               `json:"stream"`
	System       []anthropicBlock   `json:"system,omitempty"`
	Messages     []anthropicMessage `json:"messages"`
	Tools        []anthropicTool    `json:"tools,omitempty"`
	ToolChoice   *anthropicBlock    `json:"tool_choice,omitempty"`
	Temperature  *float64           `json:"temperature,omitempty"`
	Thinking     *anthropicBlock    `json:"thinking,omitempty"`
	OutputConfig *anthropicEffort   `json:"output_config,omitempty"`

	// prefix is the hash of the system prompt, the tools and the messages so far. A
	// thinking block is refused unless they are as they were when it was written.
	prefix hash.Hash
}

type anthropicEffort struct {
	Effort string `json:"effort"`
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
	CacheMark json.RawMessage `json:"cache_control,omitempty"`
}

var anthropicCacheMark = json.RawMessage(`{"type":"ephemeral"}`)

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

func newAnthropicRequest(c *Config, req *Request, q quirk) wireRequest {
	body := &anthropicRequest{Model: c.Model, Stream: true, Temperature: c.temperature(q), prefix: sha256.New()}
	body.MaxTokens = cmp.Or(c.MaxTokens, anthropicMaxTokens)
	if q&smallMaxTokens != 0 {
		body.MaxTokens = cmp.Or(c.MaxTokens, anthropicSmallMaxTokens)
	}
	body.setEffort(c.effort(q))
	if system := strings.TrimSpace(req.System); system != "" {
		body.System = []anthropicBlock{{Type: "text", Text: system}}
	}
	messages, newest := tidy(req, q|strictTurns)
	body.setTools(req, messages, q)
	body.addToPrefix(body.System, body.Tools)

	cached := q&noCacheMarks == 0
	if cached {
		markForCache(body.System)
	}
	for i, m := range messages {
		if cached && i == newest && i > 0 {
			markForCache(body.Messages[len(body.Messages)-1].Content)
		}
		body.addMessage(m)
	}
	return body
}

// markForCache asks for all that ends with these blocks to be cached.
func markForCache(blocks []anthropicBlock) {
	if len(blocks) > 0 {
		blocks[len(blocks)-1].CacheMark = anthropicCacheMark
	}
}

func (r *anthropicRequest) setEffort(effort string) {
	switch effort {
	case "":
	case effortNone:
		r.Thinking = &anthropicBlock{Type: "disabled"}
	case effortMinimal:
		r.OutputConfig = &anthropicEffort{effortLow}
	default:
		r.OutputConfig = &anthropicEffort{effort}
	}
}

// setTools lists tools even where none may be called: a history with calls needs
// them, and a change to them would cost the cache and the thinking so far.
func (r *anthropicRequest) setTools(req *Request, history []Message, q quirk) {
	for _, t := range req.Tools {
		r.Tools = append(r.Tools, anthropicTool{t.Name, t.Description, toolSchema(t.Parameters, q)})
	}
	if len(req.Tools) == 0 {
		for _, m := range history {
			r.declarePastTools(m.Calls)
		}
	}
	switch {
	case forcesTool(req, q):
		r.ToolChoice = &anthropicBlock{Type: "tool", Name: req.ForceTool}
	case len(r.Tools) > 0 && len(callableTools(req)) == 0:
		r.ToolChoice = &anthropicBlock{Type: "none"}
	}
}

func (r *anthropicRequest) declarePastTools(calls []Call) {
	for _, call := range calls {
		if !slices.ContainsFunc(r.Tools, func(t anthropicTool) bool { return t.Name == call.Name }) {
			r.Tools = append(r.Tools, anthropicTool{call.Name, "No longer available.", toolSchema(nil, 0)})
		}
	}
}

func (r *anthropicRequest) addMessage(m Message) {
	role := RoleUser
	var blocks []anthropicBlock
	switch m.Role {
	case RoleTool:
		blocks = []anthropicBlock{{Type: "tool_result", ToolUseID: m.CallID, Content: m.Text, IsError: m.IsError}}
	case RoleAssistant:
		role = RoleAssistant
		blocks = anthropicReply(m, r.validThoughts(m))
	default:
		for _, image := range m.Images {
			blocks = append(blocks, anthropicImageBlock(image))
		}
		blocks = appendText(blocks, m.Text)
	}
	r.addToPrefix(role, blocks)
	if n := len(r.Messages); n == 0 || r.Messages[n-1].Role != role {
		r.Messages = append(r.Messages, anthropicMessage{Role: role})
	}
	last := &r.Messages[len(r.Messages)-1]
	last.Content = append(last.Content, blocks...)
}

func (r *anthropicRequest) addToPrefix(parts ...any) { r.prefix.Write(jsonx.Must(parts)) }

func (r *anthropicRequest) prefixHash() string { return hex.EncodeToString(r.prefix.Sum(nil)[:16]) }

// validThoughts returns the thinking of the message that comes next, if all before it is unchanged.
func (r *anthropicRequest) validThoughts(m Message) []thought {
	state := decodeState(r.Model, m.Extra)
	if len(state.Thoughts) == 0 || state.Prefix != r.prefixHash() {
		return nil
	}
	return state.Thoughts
}

func anthropicReply(m Message, thoughts []thought) (blocks []anthropicBlock) {
	for _, part := range replyParts(m, thoughts) {
		switch {
		case part.thought != nil:
			var block anthropicBlock
			_ = jsonx.Unmarshal(part.thought, &block) // it was encoded from one
			blocks = append(blocks, block)
		case part.call != nil:
			blocks = append(blocks, anthropicBlock{Type: "tool_use", ID: part.call.ID, Name: part.call.Name, Input: json.RawMessage(part.call.Arguments)})
		default:
			blocks = appendText(blocks, part.text)
		}
	}
	return blocks
}

// appendText leaves out a blank text, which would be refused.
func appendText(blocks []anthropicBlock, text string) []anthropicBlock {
	if strings.TrimSpace(text) == "" {
		return blocks
	}
	return append(blocks, anthropicBlock{Type: "text", Text: text})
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
