package models

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/base/strictjson"
)

const defaultIdleTimeout = 60 * time.Second

// A Config is one role of the `models` section.
type Config struct {
	// Provider names a Factory. Empty means openai.
	Provider string `json:"provider"`
	// Fallback names the role that answers when this one fails before any output.
	Fallback string `json:"fallback"`
	// IdleTimeout is the longest wait for output. Keep-alives do not count.
	IdleTimeout jsonx.Duration `json:"idleTimeout"`
	// Rest holds the provider's own keys.
	Rest strictjson.Rest `json:"-"`
}

// Kind is the role's provider, or the default one.
func (c Config) Kind() string { return cmp.Or(c.Provider, ProviderOpenAI) }

func (c Config) idleTimeout() time.Duration { return c.IdleTimeout.Or(defaultIdleTimeout) }

// Factories holds the providers that a role may name.
type Factories map[string]model.Factory

// newProvider returns errors whose paths are relative to the role. It may return a
// provider with an error, and the caller must then close it.
func (f Factories) newProvider(role string, c Config, gatewayURL string) (provider model.Provider, err error) {
	factory := f[c.Kind()]
	if factory == nil {
		names := strings.Join(slices.Sorted(maps.Keys(f)), ", ")
		return nil, fault.At("provider", "must be one of %s; for an OpenAI-compatible server use openai and set baseUrl", names)
	}

	err = c.Rest.Use(func(decode func(into any) error) error {
		made, err := factory(model.Config{
			Role:        role,
			IdleTimeout: c.idleTimeout(),
			GatewayURL:  gatewayURL,
			Decode:      decode,
		})
		if err == nil {
			provider = made
		}
		return err
	})
	if bad, ok := errors.AsType[*model.ConfigError](err); ok {
		return nil, fault.At(bad.Key, "%s", bad.Reason)
	}
	if err == nil && provider == nil {
		return nil, fault.At("provider", "the factory of %s returned no Provider", c.Kind())
	}
	return provider, err
}

// checkFallback returns errors whose paths are relative to the role.
func checkFallback(role string, configs map[string]Config) error {
	fallback := configs[role].Fallback
	_, exists := configs[fallback]
	switch {
	case fallback == "":
		return nil
	case role == EmbeddingsRole:
		return fault.At("fallback", "cannot be set, as two models' embeddings do not compare; search falls back to keywords")
	case fallback == EmbeddingsRole:
		return fault.At("fallback", "must name a chat role")
	case !exists:
		return fault.At("fallback", "there is no role named %s", fallback)
	}

	chain := []string{role}
	for next := fallback; next != ""; next = configs[next].Fallback {
		looped := slices.Contains(chain, next)
		chain = append(chain, next)
		if looped {
			return fault.At("fallback", "goes round in a loop: %s", strings.Join(chain, " → "))
		}
	}
	return nil
}
