package model

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/fault"
)

// The roles with a meaning of their own.
const (
	DefaultRole    = "default"    // serves an agent that names none
	EmbeddingsRole = "embeddings" // serves knowledge search, and no chat
)

// Roles holds the providers of the `models` section. It is safe for concurrent use.
type Roles struct {
	chat      map[string]Provider
	configs   map[string]Config
	embedder  Embedder
	transport *http.Transport
}

// NewRoles checks configs, with fault paths that start at "models". demo serves
// the roles whose provider is demo. No connection is made yet.
func NewRoles(configs map[string]Config, demo Provider) (*Roles, error) {
	r := &Roles{chat: map[string]Provider{}, configs: configs, transport: newTransport()}
	names := slices.Sorted(maps.Keys(configs))
	single := map[string]Provider{}
	for _, name := range names {
		c := configs[name]
		if bad := cmp.Or(c.check(), checkRole(name, configs, demo)); bad != nil {
			return nil, fault.At("models."+name+"."+bad.key, "%s", bad.why)
		}
		switch {
		case name == EmbeddingsRole:
			r.embedder = &embedder{newOpenAIEndpoint(c, r.transport, "/embeddings")}
		case c.Provider == ProviderDemo:
			single[name] = demo
		case c.Provider == ProviderAnthropic:
			single[name] = newAnthropic(c, r.transport)
		default:
			single[name] = newOpenAI(c, r.transport)
		}
	}
	var chain func(name string) Provider
	chain = func(name string) Provider {
		if next := configs[name].Fallback; next != "" {
			return &withFallback{single[name], chain(next)}
		}
		return single[name]
	}
	for name := range single {
		r.chat[name] = chain(name)
	}
	return r, nil
}

func checkRole(name string, configs map[string]Config, demo Provider) *badKey {
	c := configs[name]
	switch {
	case name == EmbeddingsRole && cmp.Or(c.Provider, ProviderOpenAI) != ProviderOpenAI:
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

// Provider returns a chat role's provider, with its fallbacks behind it. The
// empty role is DefaultRole.
func (r *Roles) Provider(role string) (Provider, bool) {
	p, ok := r.chat[cmp.Or(role, DefaultRole)]
	return p, ok
}

// Kind is a role's `provider`.
func (r *Roles) Kind(role string) string {
	return cmp.Or(r.configs[cmp.Or(role, DefaultRole)].Provider, ProviderOpenAI)
}

// Names lists the chat roles in order.
func (r *Roles) Names() []string { return slices.Sorted(maps.Keys(r.chat)) }

// Embedder is nil unless there is an embeddings role.
func (r *Roles) Embedder() Embedder { return r.embedder }

// Close closes the idle connections.
func (r *Roles) Close() { r.transport.CloseIdleConnections() }

type withFallback struct{ first, next Provider }

func (p *withFallback) Name() string { return p.first.Name() }

func (p *withFallback) Stream(ctx context.Context, req *Request, onText func(string)) (Reply, error) {
	shown := false
	reply, firstErr := p.first.Stream(ctx, req, func(text string) {
		shown = true
		onText(text)
	})
	if firstErr == nil || shown || ctx.Err() != nil {
		return reply, firstErr
	}
	reply, err := p.next.Stream(ctx, req, onText)
	if err == nil || ctx.Err() != nil {
		return reply, err
	}
	last := fault.From(err)
	return reply, fault.New(last.Code, "%s; then its fallback failed: %s", fault.From(firstErr).Message, last.Message)
}
