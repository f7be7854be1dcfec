package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/base/strictjson"
)

// maxDefinitionBytes bounds what a series of patches can add up to.
const maxDefinitionBytes = 4 << 20

// A TakenError is Create's refusal of an id. It wraps a fault.Conflict, which is only
// for a caller who may see the agent that has the id.
type TakenError struct{ ID string }

func (e *TakenError) Error() string { return "the id " + e.ID + " is taken; choose another" }
func (e *TakenError) Unwrap() error { return fault.New(fault.Conflict, "%s", e.Error()) }

// Create stores a definition that came over the network, owned by this user.
func (r *Registry) Create(ctx context.Context, definition json.RawMessage, account, user string) (*Agent, error) {
	next, _, err := r.revise(&Agent{Account: account, Owner: user}, definition)
	if err != nil {
		return nil, err
	}
	next.Owner = cmp.Or(next.Owner, user)
	if next.Owner != user {
		return nil, fault.At("owner", "a new agent belongs to its maker, %s; leave this out, and change it afterwards", user)
	}

	sealed, err := r.seal(next)
	if err != nil {
		return nil, err
	}
	taken := &TakenError{ID: next.ID}
	if r.configured[next.ID] != nil {
		return nil, taken
	}

	const insert = `INSERT INTO agents (id, account, revision, definition) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`
	added, err := r.db.Exec(ctx, insert, next.ID, account, newRevision(), sealed)
	if err != nil {
		return nil, err
	}
	if added == 0 {
		return nil, taken
	}
	return next, nil
}

// Update applies a JSON merge patch. If another update lands first, the patch is
// applied to its result, so allow is always asked about the very change that is
// stored. dropped lists the secret headers that could not follow their tool.
func (r *Registry) Update(
	ctx context.Context, id string, mergePatch json.RawMessage, allow func(before, after *Agent) error,
) (next *Agent, dropped []string, err error) {
	next, err = r.replace(ctx, id, func(before *Agent) (after *Agent, err error) {
		after, dropped, err = r.revise(before, mergePatch)
		if err != nil {
			return nil, err
		}
		return after, allow(before, after)
	})
	if err != nil {
		return nil, nil, err
	}
	return next, dropped, nil
}

// replace stores what change makes of an agent. If another change lands first, it calls change again.
func (r *Registry) replace(ctx context.Context, id string, change func(*Agent) (*Agent, error)) (*Agent, error) {
	if a := r.configured[id]; a != nil {
		return nil, a.CheckWritable()
	}
	for ctx.Err() == nil {
		current, err := r.load(ctx, id)
		if err != nil {
			return nil, err
		}
		next, err := change(current.agent)
		if err != nil {
			return nil, err
		}

		sealed, err := r.seal(next)
		if err != nil {
			return nil, err
		}
		const update = `UPDATE agents SET revision = $1, definition = $2 WHERE id = $3 AND revision = $4`
		changed, err := r.db.Exec(ctx, update, newRevision(), sealed, id, current.revision)
		if err != nil {
			return nil, err
		}
		if changed == 1 {
			return next, nil
		}
	}
	return nil, ctx.Err()
}

// Delete removes a stored agent. Its sessions and knowledge are the caller's to erase.
func (r *Registry) Delete(ctx context.Context, a *Agent) error {
	if err := a.CheckWritable(); err != nil {
		return err
	}
	removed, err := r.db.Exec(ctx, `DELETE FROM agents WHERE id = $1 AND account = $2`, a.ID, a.Account)
	if err != nil {
		return err
	}
	r.remember(a.ID, version{})
	if removed == 0 {
		return ErrNotFound(a.ID)
	}
	return nil
}

// CheckWritable returns a fault.Conflict for an agent of the config file.
func (a *Agent) CheckWritable() error {
	if a.ReadOnly {
		return fault.New(fault.Conflict, "agent %s comes from the server's configuration, so the API cannot change it; "+
			"edit the config file and restart, or create a copy under another id", a.ID)
	}
	return nil
}

// revise returns what a request from the network makes of base, checked.
func (r *Registry) revise(base *Agent, request json.RawMessage) (next *Agent, dropped []string, err error) {
	p, err := parseRequest(request)
	if err != nil {
		return nil, nil, err
	}
	next, err = p.applyTo(base, strictjson.Decode)
	if err != nil {
		return nil, nil, err
	}
	next.Account = cmp.Or(next.Account, base.Account)
	switch {
	case base.ID != "" && next.ID != base.ID:
		return nil, nil, fault.At("id", "cannot be changed; create a new agent instead")
	case next.Account != base.Account:
		return nil, nil, fault.At("account", "must be your own, %s; leave it out", base.Account)
	case len(next.Knowledge) > 0:
		return nil, nil, fault.At("knowledge", "only the config file can name files; "+
			"upload documents to the agent's knowledge route instead")
	}

	secrets := inheritance{from: base}
	if err := secrets.applyToAgent(next, p); err != nil {
		return nil, nil, err
	}
	if err := next.Validate(r.catalog); err != nil {
		return nil, nil, err
	}
	return next.withDefaults(), secrets.dropped, nil
}

func (r *Registry) seal(a *Agent) ([]byte, error) {
	plain := jsonx.Must(a)
	if len(plain) > maxDefinitionBytes {
		return nil, fault.New(fault.TooLarge, "the definition would have %d bytes, and the limit is %d", len(plain), maxDefinitionBytes)
	}
	return r.vault.Seal(plain, sealContext(a.ID)), nil
}

// newRevision is random, so that an agent deleted and made again is never taken
// for a cached one, and never 0, which stands for none.
func newRevision() int64 { return 1 + rand.Int64N(math.MaxInt64) }
