// Package objectquery is the tool type `object_query`, which filters and sorts the rows
// of one of an agent's collections, or of one that the session brings.
package objectquery

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/turnway/turnway/gateway/tool"
	"github.com/turnway/turnway/internal/base/cache"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/tools"
)

// SessionCollections are the collections that every session has, such as its contact.
type SessionCollections interface {
	// Collections lists their names.
	Collections() []string
	// SampleRow returns a row that has every field of a collection.
	SampleRow(collection string) map[string]any
	// Rows reads one session's collection.
	Rows(ctx context.Context, collection string, s tools.Scope) ([]map[string]any, error)
}

// Type returns the tool type.
func Type(ofSessions SessionCollections) tools.Type {
	return tools.Type{Fields: []string{"collection"}, Backend: &backend{ofSessions: ofSessions}}
}

type backend struct {
	ofSessions SessionCollections
	schemas    cache.Cache[rowsKey, json.RawMessage]
}

// A rowsKey identifies an agent's collection, which never changes once it is in a Scope.
type rowsKey struct {
	first *map[string]any
	count int
}

// collection names what a definition reads, and says whether the session brings it.
// The agent's own collections come first.
func (b *backend) collection(def tools.Definition, objects tools.Objects) (name string, ofSession bool, err error) {
	name = cmp.Or(def.Collection, def.Name)
	if _, own := objects[name]; own {
		return name, false, nil
	}
	if slices.Contains(b.ofSessions.Collections(), name) {
		return name, true, nil
	}

	own := slices.Collect(maps.Keys(objects))
	if def.Collection == "" && len(own) == 1 {
		return own[0], false, nil
	}
	others := strings.Join(b.ofSessions.Collections(), " or ")
	if len(own) == 0 {
		return "", false, errors.New("the agent has no objects; add some, or name " + others)
	}
	return "", false, fmt.Errorf("name one of %s, %s", tools.KeyList(objects), others)
}

func (b *backend) Validate(def tools.Definition, objects tools.Objects) error {
	name, _, err := b.collection(def, objects)
	if err != nil {
		return fault.At("collection", "%v", err)
	}
	if err := tools.CheckSchema(querySchema(objects[name])); err != nil {
		return fault.At("collection", "the rows of %q have too many different fields: %v", name, err)
	}
	return nil
}

// Offer leaves out the tool of a collection that is withheld from the session, with no problem.
func (b *backend) Offer(_ context.Context, def tools.Definition, s tools.Scope) ([]tools.Tool, []error) {
	name, ofSession, err := b.collection(def, s.Objects)
	if err != nil {
		return nil, []error{err}
	}
	if !ofSession && s.Objects[name] == nil {
		return nil, nil
	}

	def.Collection = name
	t := tools.NewTool(def, false)
	t.Description = cmp.Or(t.Description, "Look up rows of "+name+".")
	if ofSession {
		t.Parameters = querySchema([]map[string]any{b.ofSessions.SampleRow(name)})
	} else {
		t.Parameters = b.cachedSchema(s.Objects[name])
	}
	return []tools.Tool{t}, nil
}

func (b *backend) cachedSchema(rows []map[string]any) json.RawMessage {
	if len(rows) == 0 {
		return querySchema(nil)
	}
	key := rowsKey{first: &rows[0], count: len(rows)}
	schema, cached := b.schemas.Get(key)
	if !cached {
		schema = querySchema(rows)
		b.schemas.Put(key, schema)
	}
	return schema
}

func (b *backend) Func(t tools.Tool, s tools.Scope) tool.Func {
	return tool.Func{Run: func(ctx context.Context, call tool.Call) (tool.Result, error) {
		rows, err := b.rows(ctx, t.Definition, s)
		if err != nil {
			return tool.Result{}, err
		}
		values, err := t.Parse(call.Arguments)
		if err != nil {
			return tool.Result{}, err
		}
		return tool.Result{Output: query(rows, values)}, nil
	}}
}

func (b *backend) rows(ctx context.Context, def tools.Definition, s tools.Scope) ([]map[string]any, error) {
	name, ofSession, err := b.collection(def, s.Objects)
	if !ofSession {
		if err != nil || s.Objects[name] == nil {
			return nil, errors.New("this session may not draw on the collection")
		}
		return s.Objects[name], nil
	}
	rows, err := b.ofSessions.Rows(ctx, name, s)
	if err != nil {
		return nil, errors.New(fault.From(err).Message)
	}
	return rows, nil
}
