package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
)

var (
	errNoNatives = errors.New("native actions are not available on this server")
	errWithheld  = errors.New("this session may not draw on the collection")
)

// Resolve returns the tools that a session's model is offered for valid
// definitions, in their order. What cannot be offered now, such as a connector
// that is down, is left out and explained in problems.
//
// A collection that s.Objects holds with nil rows is withheld from the session,
// and its tool is left out with no problem.
func (r *Runner) Resolve(ctx context.Context, defs []Definition, s Scope) (tools []Tool, problems []error) {
	listings := make([]listing, len(defs))
	taken := map[string]bool{RequestHandoff: true}
	var pending sync.WaitGroup
	for i, def := range defs {
		taken[def.Name] = true
		if def.Type == TypeConnectors {
			pending.Go(func() { listings[i] = r.list(ctx, def, s) })
		}
	}
	pending.Wait()
	room := maxTools - len(defs) // for actions; a connector's own place goes to the built-in tools
	for i, def := range defs {
		faults := listings[i].problems
		if def.Type == TypeConnectors {
			actions := listings[i].actions
			if len(actions) > room {
				faults = append([]error{fmt.Errorf("only %d of its %d actions fit in a request to the model", room, len(actions))}, faults...)
				actions = actions[:max(room, 0)]
			}
			room -= len(actions)
			for _, a := range actions {
				tools = append(tools, a.tool(def, taken))
			}
		} else if t, err := r.resolveOne(def, s); err == nil {
			tools = append(tools, t)
		} else if !errors.Is(err, errWithheld) {
			faults = []error{err}
		}
		for _, err := range faults {
			problems = append(problems, fmt.Errorf("tool %s: %w", def.Name, err))
		}
	}
	return tools, problems
}

func newTool(def Definition, write bool) Tool {
	return Tool{
		Name: def.Name, Description: def.Description, Definition: def, Trusted: def.Trusted,
		Write: write, Confirm: write || def.Mode == modeConfirm,
		OwnerMayConfirm: def.VisitorMayConfirm || def.Type == TypeConnectors,
	}
}

func (r *Runner) resolveOne(def Definition, s Scope) (Tool, error) {
	t := newTool(def, def.writes() || nativeWrites[def.Native])
	if def.Type == TypeObjectQuery {
		return r.queryTool(t, s)
	}
	t.Parameters = objectSchema(def.Parameters)
	if def.Native == "" {
		return t, nil
	}
	if r.natives == nil {
		return t, errNoNatives
	}
	description, parameters, ok := r.natives.Spec(def.Native)
	if !ok {
		return t, fmt.Errorf("there is no native action %q", def.Native)
	}
	t.Description = cmp.Or(t.Description, description)
	if absent(def.Parameters) {
		t.Parameters = parameters
	}
	return t, nil
}
