package model

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/turnway/turnway/internal/fault"
)

// The values of Config.Provider.
const (
	ProviderOpenAI    = "openai"
	ProviderAnthropic = "anthropic"
	ProviderDemo      = "demo"
)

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
		return &badKey{"model", "is required: the provider's name for the model"}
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
