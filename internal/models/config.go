package models

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/turnway/turnway/internal/base/fault"
)

// The values of Config.Provider.
const (
	ProviderOpenAI    = "openai"
	ProviderAnthropic = "anthropic"
	ProviderDemo      = "demo"
)

// The values of Config.API.
const (
	APIChat      = "chat"
	APIResponses = "responses"
)

// The models that defaults, messages and examples name. A test keeps the manual
// and deploy/ in step with them.
const (
	DefaultOpenAIModel    = "gpt-6-luna"
	DefaultAnthropicModel = "claude-sonnet-5-6"
)

// The values of Config.ReasoningEffort that have a meaning to Turnway.
const (
	effortNone    = "none"
	effortMinimal = "minimal"
	effortLow     = "low"
)

var efforts = []string{effortNone, effortMinimal, effortLow, "medium", "high", "xhigh", "max"}

// Kind is the role's provider, or the default one.
func (c Config) Kind() string { return cmp.Or(c.Provider, ProviderOpenAI) }

// host is that of a valid config's baseUrl, or "" if there is none.
func (c Config) host() string {
	u, _ := url.Parse(strings.TrimSpace(c.BaseURL))
	return strings.ToLower(u.Hostname())
}

// atOpenAI reports whether an openai role is on OpenAI's own host, or a regional one.
func (c Config) atOpenAI() bool {
	host := c.host()
	return host == "" || host == "api.openai.com" || strings.HasSuffix(host, ".api.openai.com")
}

func (c Config) atAzure() bool {
	return strings.HasSuffix(c.host(), ".azure.com") || strings.Contains(c.BaseURL, "/openai/deployments/")
}

func (c Config) exampleModel() string {
	if c.Provider == ProviderAnthropic {
		return DefaultAnthropicModel
	}
	return DefaultOpenAIModel
}

// Validate returns the first fault in c, with a path relative to the role.
func (c Config) Validate() error {
	if bad := c.check(); bad != nil {
		return fault.At(bad.key, "%s", bad.why)
	}
	return nil
}

type badKey struct{ key, why string }

func (c Config) check() *badKey {
	switch c.Provider {
	case ProviderDemo:
		return nil
	case "", ProviderOpenAI, ProviderAnthropic:
	default:
		return &badKey{"provider", "must be openai, anthropic or demo; for an OpenAI-compatible server use openai and set baseUrl"}
	}
	if c.BaseURL != "" {
		u, err := url.Parse(strings.TrimSpace(c.BaseURL))
		if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
			return &badKey{"baseUrl", "must be an http or https URL, such as http://127.0.0.1:11434/v1"}
		}
	}
	switch {
	case strings.TrimSpace(c.Model) == "":
		return &badKey{"model", "is required: the provider's name for the model, such as " + c.exampleModel()}
	case c.API != "" && c.Provider == ProviderAnthropic:
		return &badKey{"api", "is only for the provider openai; leave it out"}
	case c.API != "" && c.API != APIChat && c.API != APIResponses:
		return &badKey{"api", "must be chat or responses"}
	case c.ReasoningEffort != "" && !slices.Contains(efforts, c.ReasoningEffort):
		return &badKey{"reasoningEffort", "must be one of " + strings.Join(efforts, ", ")}
	case !httpguts.ValidHeaderFieldValue(strings.TrimSpace(c.APIKey)):
		return &badKey{"apiKey", "holds a line break or another control character"}
	case c.MaxTokens < 0:
		return &badKey{"maxTokens", "must not be negative"}
	case c.IdleTimeout < 0:
		return &badKey{"idleTimeout", "must not be negative"}
	case c.Temperature != nil && !(*c.Temperature >= 0 && *c.Temperature <= 2):
		return &badKey{"temperature", "must be from 0 to 2"}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(c.Headers[name]) {
			return &badKey{"headers." + name, "is not a valid HTTP header"}
		}
	}
	return nil
}
