// Package command is the tool type `command`, whose arguments go to the session's clients.
package command

import (
	"context"
	"encoding/json"

	"github.com/turnway/turnway/gateway/tool"
	"github.com/turnway/turnway/internal/tools"
)

// Type returns the tool type.
func Type() tools.Type {
	return tools.Type{Fields: []string{"parameters"}, Write: true, Backend: backend{}}
}

type backend struct{}

func (backend) Validate(tools.Definition, tools.Objects) error { return nil }

func (backend) Offer(_ context.Context, def tools.Definition, _ tools.Scope) ([]tools.Tool, []error) {
	return []tools.Tool{tools.NewTool(def, true)}, nil
}

func (backend) Func(tools.Tool, tools.Scope) tool.Func { return tool.Func{Run: deliver} }

func deliver(_ context.Context, call tool.Call) (tool.Result, error) {
	return tool.Result{Output: json.RawMessage(`{"delivered":true}`), Command: call.Arguments}, nil
}
