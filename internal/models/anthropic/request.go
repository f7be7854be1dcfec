package anthropic

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"hash"
	"slices"
	"strings"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/models/httpchat"

	"github.com/turnway/turnway/internal/base/jsonx"
)

// A request is the body of a POST to /v1/messages.
type request struct {
	Model        string         `json:"model"`
	MaxTokens    int            `json:"max_tokens"`
	Stream       bool           `json:"stream"`
	System       []contentBlock `json:"system,omitempty"`
	Messages     []message      `json:"messages"`
	Tools        []tool         `json:"tools,omitempty"`
	ToolChoice   *contentBlock  `json:"tool_choice,omitempty"`
	Temperature  *float64       `json:"temperature,omitempty"`
	Thinking     *contentBlock  `json:"thinking,omitempty"`
	OutputConfig *outputConfig  `json:"output_config,omitempty"`

	// prefix is the hash of the system prompt, the tools and the messages so far. A
	// thinking block is refused unless they are as they were when it was written.
	prefix hash.Hash
}

type outputConfig struct {
	Effort string `json:"effort"`
}

type message struct {
	Role    string         `json:"role"`
	Content []contentBlock `json:"content"`
}

// A contentBlock has the fields of every type of content block that we use.
type contentBlock struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Source    *imageSource    `json:"source,omitempty"`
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

var cacheMark = json.RawMessage(`{"type":"ephemeral"}`)

type imageSource struct {
	Type      string `json:"type"`
	URL       string `json:"url,omitempty"`
	MediaType string `json:"media_type,omitempty"`
	Data      string `json:"data,omitempty"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"input_schema"`
}

func newRequest(c *httpchat.Config, req *model.Request, q httpchat.Quirks) httpchat.Body {
	body := &request{
		Model:       c.Model,
		MaxTokens:   cmp.Or(c.MaxTokens, defaultMaxTokens),
		Stream:      true,
		Temperature: c.TemperatureFor(q),
		prefix:      sha256.New(),
	}
	if q.Has(needsSmallMaxTokens) {
		body.MaxTokens = cmp.Or(c.MaxTokens, smallMaxTokens)
	}
	body.setEffort(c.EffortFor(q))
	if system := strings.TrimSpace(req.System); system != "" {
		body.System = []contentBlock{{Type: "text", Text: system}}
	}
	messages, newest := httpchat.History(req, q|httpchat.StrictTurns)
	body.setTools(req, messages, q)
	body.addToPrefix(body.System, body.Tools)

	cached := !q.Has(httpchat.NoCacheMarks)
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
func markForCache(blocks []contentBlock) {
	if len(blocks) > 0 {
		blocks[len(blocks)-1].CacheMark = cacheMark
	}
}

func (r *request) setEffort(effort string) {
	switch effort {
	case "":
	case httpchat.EffortNone:
		r.Thinking = &contentBlock{Type: "disabled"}
	case httpchat.EffortMinimal:
		r.OutputConfig = &outputConfig{Effort: httpchat.EffortLow}
	default:
		r.OutputConfig = &outputConfig{Effort: effort}
	}
}

// setTools lists tools even where none may be called: a history with calls needs
// them, and a change to them would cost the cache and the thinking so far.
func (r *request) setTools(req *model.Request, history []model.Message, q httpchat.Quirks) {
	for _, t := range req.Tools {
		r.Tools = append(r.Tools, tool{
			Name:        t.Name,
			Description: t.Description,
			InputSchema: httpchat.ToolSchema(t.Parameters, q),
		})
	}
	if len(req.Tools) == 0 {
		for _, m := range history {
			r.declarePastTools(m.Calls)
		}
	}
	switch {
	case httpchat.ForcesTool(req, q):
		r.ToolChoice = &contentBlock{Type: "tool", Name: req.ForceTool}
	case len(r.Tools) > 0 && len(httpchat.CallableTools(req)) == 0:
		r.ToolChoice = &contentBlock{Type: "none"}
	}
}

func (r *request) declarePastTools(calls []model.Call) {
	for _, call := range calls {
		if !slices.ContainsFunc(r.Tools, func(t tool) bool { return t.Name == call.Name }) {
			r.Tools = append(r.Tools, tool{
				Name:        call.Name,
				Description: "No longer available.",
				InputSchema: httpchat.ToolSchema(nil, 0),
			})
		}
	}
}

func (r *request) addMessage(m model.Message) {
	role := model.RoleUser
	var blocks []contentBlock
	switch m.Role {
	case model.RoleTool:
		blocks = []contentBlock{{Type: "tool_result", ToolUseID: m.CallID, Content: m.Text, IsError: m.IsError}}
	case model.RoleAssistant:
		role = model.RoleAssistant
		blocks = replyBlocks(m, r.validThoughts(m))
	default:
		for _, image := range m.Images {
			blocks = append(blocks, imageBlock(image))
		}
		blocks = appendText(blocks, m.Text)
	}
	r.addToPrefix(role, blocks)

	if len(r.Messages) == 0 || r.Messages[len(r.Messages)-1].Role != role {
		r.Messages = append(r.Messages, message{Role: role})
	}
	last := &r.Messages[len(r.Messages)-1]
	last.Content = append(last.Content, blocks...)
}

func (r *request) addToPrefix(parts ...any) { r.prefix.Write(jsonx.Must(parts)) }

func (r *request) prefixHash() string { return hex.EncodeToString(r.prefix.Sum(nil)[:16]) }

// validThoughts returns the thinking of the message that comes next, if all before it is unchanged.
func (r *request) validThoughts(m model.Message) []httpchat.Thought {
	state := httpchat.DecodeState(r.Model, m.Extra)
	if len(state.Thoughts) == 0 || state.Prefix != r.prefixHash() {
		return nil
	}
	return state.Thoughts
}

func replyBlocks(m model.Message, thoughts []httpchat.Thought) (blocks []contentBlock) {
	for _, part := range httpchat.ReplyParts(m, thoughts) {
		switch {
		case part.Thought != nil:
			var block contentBlock
			_ = jsonx.Unmarshal(part.Thought, &block) // it was encoded from one
			blocks = append(blocks, block)
		case part.Call != nil:
			blocks = append(blocks, contentBlock{
				Type:  "tool_use",
				ID:    part.Call.ID,
				Name:  part.Call.Name,
				Input: json.RawMessage(part.Call.Arguments),
			})
		default:
			blocks = appendText(blocks, part.Text)
		}
	}
	return blocks
}

// appendText leaves out a blank text, which would be refused.
func appendText(blocks []contentBlock, text string) []contentBlock {
	if strings.TrimSpace(text) == "" {
		return blocks
	}
	return append(blocks, contentBlock{Type: "text", Text: text})
}

func imageBlock(image string) contentBlock {
	inline, ok := strings.CutPrefix(image, "data:")
	if !ok {
		return contentBlock{Type: "image", Source: &imageSource{Type: "url", URL: image}}
	}
	header, data, ok := strings.Cut(inline, ";base64,")
	mediaType, _, _ := strings.Cut(strings.ToLower(header), ";")
	if !ok || !slices.Contains([]string{"image/jpeg", "image/png", "image/gif", "image/webp"}, mediaType) {
		return contentBlock{Type: "text", Text: models.LostImageText}
	}
	return contentBlock{Type: "image", Source: &imageSource{Type: "base64", MediaType: mediaType, Data: data}}
}
