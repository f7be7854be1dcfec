// Package httptool is the tool types `function` and `action`, which call a URL.
package httptool

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/turnway/turnway/gateway/tool"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/remote"
)

var (
	fields       = []string{"parameters", "url", "method", "headers", "native"}
	readMethods  = []string{http.MethodGet, http.MethodPost}
	writeMethods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
)

// Function returns the type whose calls are reads.
func Function(transports *remote.Transports) tools.Type {
	return tools.Type{Fields: fields, Backend: &backend{transports: transports, methods: readMethods}}
}

// Action returns the type whose calls are writes.
func Action(transports *remote.Transports) tools.Type {
	return tools.Type{
		Fields:  fields,
		Write:   true,
		Backend: &backend{transports: transports, methods: writeMethods, write: true},
	}
}

type backend struct {
	transports *remote.Transports
	methods    []string
	write      bool
}

func (b *backend) Validate(def tools.Definition, _ tools.Objects) error {
	if err := remote.Validate(def); err != nil {
		return err
	}
	if !slices.Contains(b.methods, methodOf(def)) {
		return fault.At("method", "a tool of type %s takes %s; a call that changes something is an action",
			def.Type, strings.Join(b.methods, ", "))
	}
	return nil
}

func (b *backend) Offer(_ context.Context, def tools.Definition, _ tools.Scope) ([]tools.Tool, []error) {
	return []tools.Tool{tools.NewTool(def, b.write)}, nil
}

// CheckArguments refuses values that would change where the request goes.
func (*backend) CheckArguments(t tools.Tool, values map[string]any) error {
	_, err := fillURL(t.Definition, values)
	return err
}

func (b *backend) Func(t tools.Tool, _ tools.Scope) tool.Func {
	return tool.Func{Run: func(ctx context.Context, call tool.Call) (tool.Result, error) {
		output, err := b.send(ctx, t, call)
		return tool.Result{Output: output}, err
	}}
}
