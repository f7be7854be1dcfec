// Package httpchat is what the providers that stream over HTTP have in common: their
// config keys, the connection, server-sent events, the meaning of errors, and changes to
// a request that a server has refused. Each provider adds its own wire format, as an [API].
package httpchat

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/turnway/turnway/gateway/model"
)

// A Config holds the keys that every HTTP provider has.
type Config struct {
	BaseURL         string            `json:"baseUrl"`
	APIKey          string            `json:"apiKey"`
	Model           string            `json:"model"`
	ReasoningEffort string            `json:"reasoningEffort"`
	MaxTokens       int               `json:"maxTokens"`
	Temperature     *float64          `json:"temperature"`
	Headers         map[string]string `json:"headers"`
}

// The values of Config.ReasoningEffort that need more than passing on.
const (
	EffortNone    = "none"
	EffortMinimal = "minimal"
	EffortLow     = "low"
)

var efforts = []string{EffortNone, EffortMinimal, EffortLow, "medium", "high", "xhigh", "max"}

// Check returns the first error in c. exampleModel is suggested if it names no model.
func (c *Config) Check(exampleModel string) error {
	bad := func(key, reason string) error { return &model.ConfigError{Key: key, Reason: reason} }
	switch {
	case c.BaseURL != "" && !isHTTPURL(c.BaseURL):
		return bad("baseUrl", "must be an http or https URL, such as http://127.0.0.1:11434/v1")
	case strings.TrimSpace(c.Model) == "":
		return bad("model", "is required: the provider's name for the model, such as "+exampleModel)
	case c.ReasoningEffort != "" && !slices.Contains(efforts, c.ReasoningEffort):
		return bad("reasoningEffort", "must be one of "+strings.Join(efforts, ", "))
	case !httpguts.ValidHeaderFieldValue(c.Key()):
		return bad("apiKey", "holds a line break or another control character")
	case c.MaxTokens < 0:
		return bad("maxTokens", "must not be negative")
	case c.Temperature != nil && (*c.Temperature < 0 || *c.Temperature > 2):
		return bad("temperature", "must be from 0 to 2")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(c.Headers[name]) {
			return bad("headers."+name, "is not a valid HTTP header")
		}
	}
	return nil
}

func isHTTPURL(text string) bool {
	u, err := url.Parse(strings.TrimSpace(text))
	return err == nil && u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https")
}

var bareVariable = regexp.MustCompile(`^\$[A-Za-z_]\w*$`)

// Warning implements part of models.Advisor.
func (c *Config) Warning() string {
	switch {
	case bareVariable.MatchString(c.APIKey):
		return ".apiKey: $NAME is sent as it stands; write ${NAME} to read a variable"
	case c.APIKey == "" && c.BaseURL == "":
		return ": has neither apiKey nor baseUrl, so the provider will refuse it"
	}
	return ""
}

// Key is APIKey without the white space that copying leaves around it.
func (c *Config) Key() string { return strings.TrimSpace(c.APIKey) }

// Host is that of a valid config's baseUrl, or "" if there is none.
func (c *Config) Host() string {
	u, _ := url.Parse(strings.TrimSpace(c.BaseURL))
	return strings.ToLower(u.Hostname())
}

// TemperatureFor returns the temperature of a request with these quirks.
func (c *Config) TemperatureFor(q Quirks) *float64 {
	if q.Has(NoTemperature) {
		return nil
	}
	return c.Temperature
}

// EffortFor returns the reasoning effort of a request with these quirks.
func (c *Config) EffortFor(q Quirks) string {
	if q.Has(NoEffort) {
		return ""
	}
	return c.ReasoningEffort
}
