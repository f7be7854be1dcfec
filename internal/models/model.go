// Package models streams replies from language model providers behind one
// interface.
package models

import (
	"context"

	"github.com/turnway/turnway/gateway/model"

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

// The types that providers exchange with the gateway.
type (
	Embedder = model.Embedder
	Request  = model.Request
	Message  = model.Message
	Tool     = model.Tool
	Call     = model.Call
	Reply    = model.Reply
	Refusal  = model.Refusal
)

// The roles of a Message.
const (
	RoleUser      = model.RoleUser
	RoleAssistant = model.RoleAssistant
	RoleTool      = model.RoleTool
)
