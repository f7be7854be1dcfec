package tools

import (
	"context"
	"errors"
	"fmt"

	"github.com/turnway/turnway/gateway/tool"
)

// A Registry holds a server's tool types and native actions. It checks definitions, offers
// tools and runs their calls. Once it is filled, it is safe for concurrent use.
type Registry struct {
	// Types holds the values of a definition's `type`.
	Types map[string]Type
	// Natives holds the values of `native`.
	Natives map[string]tool.Func
}

// A Type is one value of a definition's `type`.
type Type struct {
	// Fields lists the keys that this type takes, beyond those that all do. If it has
	// "native", a definition with that key runs the native action, and not Backend.
	Fields []string
	// Write means that all its tools are writes.
	Write bool
	// Lists means that Offer asks a server, which may have any number of actions.
	Lists   bool
	Backend Backend
}

// A Backend makes tools and their functions from definitions. It must be safe for concurrent use.
type Backend interface {
	// Validate checks the keys in Type.Fields. An error's path is relative to the definition.
	Validate(def Definition, objects Objects) error

	// Offer returns a valid definition's tools for one session, and why any are left out.
	Offer(ctx context.Context, def Definition, s Scope) ([]Tool, []error)

	// Func returns what runs a tool that Offer has returned, perhaps on another node and
	// before a review. Only its Run and Simulates are used.
	Func(t Tool, s Scope) tool.Func
}

// An ArgumentChecker is a Backend that refuses more than a tool's schema does.
type ArgumentChecker interface {
	CheckArguments(t Tool, values map[string]any) error
}

// CheckNative returns why a function cannot be a native action, or nil.
func CheckNative(native tool.Func) error {
	if native.Run == nil {
		return errors.New("it has no Run")
	}
	if err := CheckSchema(native.Parameters); err != nil {
		return fmt.Errorf("its Parameters: %w", err)
	}
	return nil
}

// IsNative reports whether name is a native action. A nil Registry takes any name.
func (r *Registry) IsNative(name string) bool {
	if r == nil {
		return true
	}
	_, ok := r.Natives[name]
	return ok
}

// funcOf returns what runs t. It fails if t was offered by a server with other back ends.
func (r *Registry) funcOf(t Tool, s Scope) (tool.Func, error) {
	def := t.Definition
	if def.Native != "" {
		native, ok := r.Natives[def.Native]
		switch {
		case !ok:
			return native, errNoNative(def.Native)
		case !native.ReadOnly && !t.Write:
			return native, fmt.Errorf("the native action %q has become a write", def.Native)
		}
		return native, nil
	}
	backend := r.Types[def.Type].Backend
	if backend == nil {
		return tool.Func{}, errNoType(def.Type)
	}
	return backend.Func(t, s), nil
}

func errNoNative(name string) error { return fmt.Errorf("there is no native action %q", name) }

func errNoType(name string) error { return fmt.Errorf("there is no tool type %q", name) }
