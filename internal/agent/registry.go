package agent

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"sync"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/internal/db/vault"
	"github.com/turnway/turnway/internal/tools"
)

// maxCachedBytes bounds the definitions that are kept parsed.
const maxCachedBytes = 64 << 20

// A Registry holds the config file's agents and the database's. It makes no
// access decision, and is safe for concurrent use.
type Registry struct {
	db         *db.DB
	vault      *vault.Vault
	catalog    Catalog
	configured map[string]*Agent

	mu          sync.RWMutex
	cache       map[string]version
	cachedBytes int
}

// A version is a stored agent as of one revision.
type version struct {
	agent    *Agent
	revision int64
	bytes    int
}

// NewRegistry trusts fromConfig, which must be valid. Such an agent hides a
// stored one with its id.
func NewRegistry(d *db.DB, v *vault.Vault, fromConfig []*Agent, catalog Catalog) *Registry {
	catalog.Roles = slices.Sorted(slices.Values(catalog.Roles))
	r := &Registry{
		db:         d,
		vault:      v,
		catalog:    catalog,
		configured: map[string]*Agent{},
		cache:      map[string]version{},
	}
	for _, written := range fromConfig {
		a := written.withDefaults()
		a.ReadOnly = true
		a.Tools = trusted(a.Tools)
		a.Remote = a.Remote.AsTrusted()
		r.configured[a.ID] = a
	}
	return r
}

// Roles lists the model roles that agents may name.
func (r *Registry) Roles() []string { return slices.Clone(r.catalog.Roles) }

// ValidateTools checks tools that are to join those of an agent with these objects.
func (r *Registry) ValidateTools(defs []tools.Definition, objects tools.Objects) error {
	noSecrets := inheritance{from: &Agent{}} // so any mask is refused
	return cmp.Or(r.catalog.Tools.Validate(defs, objects), noSecrets.applyToTools("tools", slices.Clone(defs), nil))
}

// Get returns an agent of any account as it is now, or fault.NotFound.
func (r *Registry) Get(ctx context.Context, id string) (*Agent, error) {
	if a := r.configured[id]; a != nil {
		return a, nil
	}
	current, err := r.load(ctx, id)
	return current.agent, err
}

// List returns an account's agents in order of id.
func (r *Registry) List(ctx context.Context, account string) ([]*Agent, error) {
	revisions := map[string]int64{}
	const query = `SELECT id, revision FROM agents WHERE account = $1`
	err := r.db.Rows(ctx, query, []any{account}, func(rows *sql.Rows) error {
		var id string
		var revision int64
		err := rows.Scan(&id, &revision)
		revisions[id] = revision
		return err
	})
	if err != nil {
		return nil, err
	}

	var list []*Agent
	for id, a := range r.configured {
		delete(revisions, id)
		list = append(list, a)
	}
	for id, revision := range revisions {
		current := r.cached(id)
		if current.revision != revision {
			current, err = r.load(ctx, id)
			if fault.Is(err, fault.NotFound) {
				continue
			}
			if err != nil {
				return nil, err
			}
		}
		list = append(list, current.agent)
	}

	list = slices.DeleteFunc(list, func(a *Agent) bool { return a.Account != account })
	slices.SortFunc(list, func(a, b *Agent) int { return cmp.Compare(a.ID, b.ID) })
	return list, nil
}

// ErrNotFound is the answer both for an agent that does not exist and for one
// that the caller may not see.
func ErrNotFound(id string) error {
	return fault.New(fault.NotFound, "there is no agent %.140q, or you have no access to it", id)
}

// load makes one indexed read, which carries the definition only if it has changed.
func (r *Registry) load(ctx context.Context, id string) (version, error) {
	if !idPattern.MatchString(id) {
		return version{}, ErrNotFound(id)
	}

	const query = `SELECT revision, CASE WHEN revision <> $2 THEN definition END FROM agents WHERE id = $1`
	known := r.cached(id)
	var revision int64
	var sealed []byte
	found, err := r.db.Row(ctx, query, []any{id, known.revision}, &revision, &sealed)
	switch {
	case err != nil:
		return version{}, err
	case !found:
		if known.agent != nil {
			r.remember(id, version{})
		}
		return version{}, ErrNotFound(id)
	case revision == known.revision:
		return known, nil
	}

	var stored Agent
	plain, err := r.vault.Unseal(sealed, sealContext(id))
	if err == nil {
		err = jsonx.Unmarshal(plain, &stored)
	}
	if err != nil {
		return version{}, fmt.Errorf("read agent %s: %w", id, err)
	}
	current := version{agent: stored.withDefaults(), revision: revision, bytes: len(plain)}
	r.remember(id, current)
	return current, nil
}

func (r *Registry) cached(id string) version {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.cache[id]
}

// remember caches v, evicting others to make room. A zero v removes the id from the cache.
func (r *Registry) remember(id string, v version) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cachedBytes += v.bytes - r.cache[id].bytes
	delete(r.cache, id)
	for other, evicted := range r.cache {
		if r.cachedBytes <= maxCachedBytes {
			break
		}
		r.cachedBytes -= evicted.bytes
		delete(r.cache, other)
	}
	if v.agent != nil {
		r.cache[id] = v
	}
}

func sealContext(id string) string { return "agent " + id }
