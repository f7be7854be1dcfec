// Package model streams replies from language model providers behind one
// interface.
package model

import (
	"context"
	"encoding/json"
	"time"

	"github.com/turnway/turnway/internal/base/jsonx"
)

// A Config is one role of the `models` section.
type Config struct {
	Provider string `json:"provider"` // openai (the default), anthropic or demo
	BaseURL  string `json:"baseUrl,omitempty"`
	APIKey   string `json:"apiKey,omitempty"`
	Model    string `json:"model,omitempty"`
	// API is chat or responses, for the provider openai. Unset, it follows the host.
	API             string `json:"api,omitempty"`
	ReasoningEffort string `json:"reasoningEffort,omitempty"`
	// Fallback names the role that answers when this one fails before any output.
	Fallback string `json:"fallback,omitempty"`
	// IdleTimeout is the longest wait for output; keep-alives do not count.
	IdleTimeout jsonx.Duration    `json:"idleTimeout,omitempty"`
	MaxTokens   int               `json:"maxTokens,omitempty"`
	Temperature *float64          `json:"temperature,omitempty"`
	Headers     map[string]string `json:"headers,omitempty"`
}

// A Provider is safe for concurrent use.
type Provider interface {
	// Name is the model's id, as reported to clients.
	Name() string

	// Stream calls onText with each piece of the reply's text, on the calling
	// goroutine, and returns when the reply ends. Ending ctx closes the
	// request, and the error is then ctx's cause. Any other error is a
	// *fault.Error, MODEL_ERROR or TIMEOUT, that may quote the provider. It is
	// wrapped in a *Refusal if what the request holds may be the cause.
	Stream(ctx context.Context, req *Request, onText func(string)) (Reply, error)
}

// An Embedder turns texts into vectors, one for each, in order.
type Embedder interface {
	Name() string
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// A Request asks for one reply. Providers do not change it.
type Request struct {
	// System should be the same on every turn, so that providers can cache it.
	System string
	// Context holds what changes with each turn. It is sent at the start of the
	// newest user message.
	Context  string
	Messages []Message
	Tools    []Tool
	// NoCalls means that the reply must not call any of Tools.
	NoCalls bool
	// NoRetries means that an outage is reported at once.
	NoRetries bool
	// ForceTool names a tool that the reply must call, where the provider can
	// enforce that.
	ForceTool string
	// UITypes lists the message types that System asks for; nil means Markdown.
	UITypes []string
	// Lull, if set, may be called, from any goroutine, whenever all the text so far
	// has been delivered. It returns how long the caller has no use for more. Once
	// called, it is called again before each wait for the model.
	Lull func() time.Duration `json:"-"`
}

// The roles of a Message.
const (
	RoleUser      = "user"
	RoleAssistant = "assistant"
	RoleTool      = "tool"
)

// A Message is one step of the history. Each of an assistant message's Calls
// is answered by exactly one tool message, directly after it.
type Message struct {
	Role   string
	Text   string
	Images []string // a user's: http(s) or data: URLs

	Calls []Call          // an assistant's
	Extra json.RawMessage // an assistant's: Reply.Extra, sent back as it came

	CallID  string // a tool's
	IsError bool   // a tool's
}

// A Tool is a function that the model may call.
type Tool struct {
	Name        string
	Description string
	Parameters  json.RawMessage // JSON Schema
}

// A Call is the model's request to run a tool.
type Call struct {
	ID   string
	Name string
	// Arguments is the text as the model wrote it, which in a Reply may be cut
	// short. In a Request it is always a JSON object.
	Arguments string
	// Extra is provider state, such as a signature, that goes back with the call.
	Extra json.RawMessage
}

// A Reply is what remains of a stream once its text has been delivered.
type Reply struct {
	Model string // the Name of the provider that answered
	Calls []Call
	Extra json.RawMessage
	// Truncated means that the provider stopped the model at a length limit.
	Truncated    bool
	InputTokens  int
	OutputTokens int
	// CachedTokens is the part of InputTokens that the provider read from its cache.
	CachedTokens int
}
