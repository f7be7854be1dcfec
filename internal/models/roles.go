package models

import (
	"cmp"
	"io"
	"maps"
	"slices"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/strictjson"
)

// Roles holds the providers of the `models` section. It is safe for concurrent use.
type Roles struct {
	providers map[string]model.Provider
	chains    map[string][]*Role
	embedder  model.Embedder
}

// NewRoles checks configs and makes their providers, with no connection yet. The path of
// an error starts at "models". gatewayURL is empty if the roles are only being checked.
func NewRoles(configs map[string]Config, factories Factories, gatewayURL string) (*Roles, error) {
	r := &Roles{
		providers: map[string]model.Provider{},
		chains:    map[string][]*Role{},
	}
	for _, name := range slices.Sorted(maps.Keys(configs)) {
		provider, err := factories.newProvider(name, configs[name], gatewayURL)
		r.providers[name] = provider
		if err == nil {
			err = cmp.Or(r.add(name, configs[name], provider), checkFallback(name, configs))
		}
		if err != nil {
			r.Close()
			return nil, strictjson.Under("models."+name, err)
		}
	}

	for name := range r.chains {
		for next := configs[name].Fallback; next != ""; next = configs[next].Fallback {
			r.chains[name] = append(r.chains[name], r.chains[next][0])
		}
	}
	return r, nil
}

func (r *Roles) add(name string, c Config, provider model.Provider) error {
	if name != EmbeddingsRole {
		role := &Role{Kind: c.Kind(), provider: provider, idleTimeout: c.idleTimeout()}
		r.chains[name] = []*Role{role}
		return nil
	}
	source, ok := provider.(model.Embedder)
	if !ok {
		return fault.At("provider", "must be openai or another provider that gives embeddings, which %s does not", c.Kind())
	}
	r.embedder = &embedder{source: source, timeout: c.idleTimeout()}
	return nil
}

// Chain returns a chat role and then its fallbacks, or nil if there is no such
// role. The empty name is DefaultRole.
func (r *Roles) Chain(name string) []*Role { return r.chains[cmp.Or(name, DefaultRole)] }

// Names lists the chat roles in order.
func (r *Roles) Names() []string { return slices.Sorted(maps.Keys(r.chains)) }

// Embedder is nil unless there is an embeddings role. It takes any number of texts, and retries.
func (r *Roles) Embedder() model.Embedder { return r.embedder }

// ModelName returns the name of a role's model. The role must exist.
func (r *Roles) ModelName(role string) string { return r.providers[role].Name() }

// Advisor returns a role's provider, if that is an Advisor.
func (r *Roles) Advisor(role string) (Advisor, bool) {
	advisor, ok := r.providers[role].(Advisor)
	return advisor, ok
}

// Close closes the providers that are an io.Closer.
func (r *Roles) Close() {
	for _, provider := range r.providers {
		if closer, ok := provider.(io.Closer); ok {
			_ = closer.Close() // it has no more work to lose
		}
	}
}
