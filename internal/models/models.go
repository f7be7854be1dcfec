// Package models runs the providers of the config's `models` section. It does what is the
// same for all of them: roles and fallbacks, retries, the idle timeout, and limits on a reply.
//
// The built-in providers are in the packages below this one. Like any extension, each is a
// [model.Factory], and this package imports none of them.
package models

import "encoding/json"

// The roles with a meaning of their own.
const (
	DefaultRole    = "default"    // serves an agent that names none
	EmbeddingsRole = "embeddings" // serves knowledge search, and no chat
)

// The names under which the built-in providers are registered.
const (
	ProviderOpenAI    = "openai"
	ProviderAnthropic = "anthropic"
	ProviderDemo      = "demo"
)

// The models that defaults, messages and examples name. A test keeps the manual
// and deploy/ in step with them.
const (
	DefaultOpenAIModel    = "gpt-6-luna"
	DefaultAnthropicModel = "claude-sonnet-5-6"
)

// An Advisor is a provider with something to tell `turnway check` and `turnway doctor`.
// A turn never uses it.
type Advisor interface {
	// Warning says what in the role's config is valid but will probably fail, or is "".
	// It is appended to the role's path, and never quotes a key.
	Warning() string

	// CheckSchema returns why a tool's parameters would be refused, or nil. certain is
	// false if the server only imitates an API that refuses them.
	CheckSchema(parameters json.RawMessage) (certain bool, err error)

	// Adjustments lists how requests have come to differ from the config, because the
	// server refused them.
	Adjustments() []string
}
