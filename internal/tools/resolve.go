package tools

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
)

// An offer is what one definition gives a session.
type offer struct {
	tools    []Tool
	problems []error
}

// Resolve returns the tools that a session's model is offered for valid definitions, in
// their order. What cannot be offered now, such as a connector that is down, is left out
// and explained in problems.
func (r *Registry) Resolve(ctx context.Context, defs []Definition, s Scope) (offered []Tool, problems []error) {
	offers := make([]offer, len(defs))
	names := map[string]bool{RequestHandoff: true}
	var listing sync.WaitGroup
	for i, def := range defs {
		names[def.Name] = true
		if r.Types[def.Type].Lists {
			listing.Go(func() { offers[i] = r.offer(ctx, def, s) })
		} else {
			offers[i] = r.offer(ctx, def, s)
		}
	}
	listing.Wait()

	// A listing definition is no tool itself, which leaves a place for request_handoff.
	room := MaxTools - len(defs)
	for i, def := range defs {
		o := &offers[i]
		if r.Types[def.Type].Lists {
			o.fit(room, names)
			room -= len(o.tools)
		}
		offered = append(offered, o.tools...)
		for _, err := range o.problems {
			problems = append(problems, fmt.Errorf("tool %s: %w", def.Name, err))
		}
	}
	return offered, problems
}

func (r *Registry) offer(ctx context.Context, def Definition, s Scope) (o offer) {
	backend := r.Types[def.Type].Backend
	switch {
	case backend == nil:
		o.problems = []error{errNoType(def.Type)}
	case def.Native == "":
		o.tools, o.problems = backend.Offer(ctx, def, s)
	case r.IsNative(def.Native):
		o.tools = []Tool{r.nativeTool(def)}
	default:
		o.problems = []error{errNoNative(def.Native)}
	}
	return o
}

// fit keeps at most room of the listed tools. It gives each a name that a provider takes
// and that is not yet in names, and adds it there.
func (o *offer) fit(room int, names map[string]bool) {
	if len(o.tools) > room {
		tooMany := fmt.Errorf("only %d of its %d actions fit in a request to the model", room, len(o.tools))
		o.problems = slices.Concat([]error{tooMany}, o.problems)
		o.tools = o.tools[:max(room, 0)]
	}
	for i := range o.tools {
		t := &o.tools[i]
		if len(t.Name) > MaxNameLength || names[t.Name] {
			sum := sha256.Sum256([]byte(t.Definition.Name + "/" + t.Action))
			t.Name = fmt.Sprintf("%.55s_%x", t.Name, sum[:4])
		}
		names[t.Name] = true
	}
}

// Native returns a native action as a tool, for a flow's action node.
func (r *Registry) Native(name string) (Tool, bool) {
	native, ok := r.Natives[name]
	if !ok {
		return Tool{}, false
	}
	def := Definition{Name: name, Type: TypeAction, Native: name}
	if native.ReadOnly {
		def.Type = TypeFunction
	}
	return r.nativeTool(def), true
}

func (r *Registry) nativeTool(def Definition) Tool {
	native := r.Natives[def.Native]
	t := NewTool(def, r.Types[def.Type].Write || !native.ReadOnly)
	t.Description = cmp.Or(t.Description, native.Description)
	if absent(def.Parameters) {
		t.Parameters = ObjectSchema(native.Parameters)
	}
	return t
}
