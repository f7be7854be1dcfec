package models

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/base/fault"
)

// The roles with a meaning of their own.
const (
	DefaultRole    = "default"    // serves an agent that names none
	EmbeddingsRole = "embeddings" // serves knowledge search, and no chat
)

// A Role is a chat role of the `models` section. Its Provider never falls back.
type Role struct {
	Provider
	// Kind is the role's `provider`.
	Kind string
	// Size is what this node has learnt of the model's context.
	Size LearntSize
}

// Roles holds the providers of the `models` section. It is safe for concurrent use.
type Roles struct {
	chains    map[string][]*Role
	embedder  Embedder
	transport *http.Transport
}

// NewRoles checks configs, with fault paths that start at "models". demo serves
// the roles whose provider is demo. No connection is made yet.
func NewRoles(configs map[string]Config, demo Provider) (*Roles, error) {
	r := &Roles{chains: map[string][]*Role{}, transport: newTransport()}
	chat := map[string]*Role{}
	for _, name := range slices.Sorted(maps.Keys(configs)) {
		c := configs[name]
		if bad := cmp.Or(c.check(), checkRole(name, configs, demo)); bad != nil {
			return nil, fault.At("models."+name+"."+bad.key, "%s", bad.why)
		}
		switch {
		case name == EmbeddingsRole:
			r.embedder = &embedder{newOpenAIEndpoint(c, r.transport, embeddingsPath)}
		case c.Provider == ProviderDemo:
			chat[name] = &Role{Provider: demo, Kind: c.Kind()}
		case c.Provider == ProviderAnthropic:
			chat[name] = &Role{Provider: newAnthropic(c, r.transport), Kind: c.Kind()}
		default:
			chat[name] = &Role{Provider: newOpenAI(c, r.transport), Kind: c.Kind()}
		}
	}
	for name := range chat {
		for next := name; next != ""; next = configs[next].Fallback {
			r.chains[name] = append(r.chains[name], chat[next])
		}
	}
	return r, nil
}

func checkRole(name string, configs map[string]Config, demo Provider) *badKey {
	c := configs[name]
	switch {
	case name == EmbeddingsRole && c.Kind() != ProviderOpenAI:
		return &badKey{"provider", "must be openai: only OpenAI-compatible servers give embeddings"}
	case name == EmbeddingsRole && c.Fallback != "":
		return &badKey{"fallback", "cannot be set, as two models' embeddings do not compare; search falls back to keywords"}
	case c.Provider == ProviderDemo && demo == nil:
		return &badKey{"provider", "the demo model is not available here"}
	case c.Fallback == EmbeddingsRole:
		return &badKey{"fallback", "must name a chat role"}
	}
	if _, ok := configs[c.Fallback]; c.Fallback != "" && !ok {
		return &badKey{"fallback", "there is no role named " + c.Fallback}
	}
	path := []string{name}
	for next := c.Fallback; next != ""; next = configs[next].Fallback {
		if slices.Contains(path, next) {
			return &badKey{"fallback", "goes round in a loop: " + strings.Join(append(path, next), " → ")}
		}
		path = append(path, next)
	}
	return nil
}

// Chain returns a chat role and then its fallbacks, or nil if there is no such
// role. The empty name is DefaultRole.
func (r *Roles) Chain(name string) []*Role { return r.chains[cmp.Or(name, DefaultRole)] }

// Names lists the chat roles in order.
func (r *Roles) Names() []string { return slices.Sorted(maps.Keys(r.chains)) }

// Embedder is nil unless there is an embeddings role.
func (r *Roles) Embedder() Embedder { return r.embedder }

// Close closes the idle connections.
func (r *Roles) Close() { r.transport.CloseIdleConnections() }

type noRetries struct{}

// StreamOnce is Stream, but reports an outage at once.
func (r *Role) StreamOnce(ctx context.Context, req *Request, onText func(string)) (Reply, error) {
	return r.Stream(context.WithValue(ctx, noRetries{}, true), req, onText)
}
