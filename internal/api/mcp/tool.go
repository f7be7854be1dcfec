package mcp

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/base/strictjson"
)

// A toolDef is one tool, as the catalog lists it.
type toolDef struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"inputSchema"`
	ReadOnly    bool            `json:"readOnly"`
	// Scope and Admin are what a key needs.
	Scope string `json:"scope,omitempty"`
	Admin bool   `json:"admin"`

	run func(ctx context.Context, caller *access.Caller, args json.RawMessage) (json.RawMessage, error)
}

func (t toolDef) describe() *sdk.Tool {
	return &sdk.Tool{
		Name:        t.Name,
		Description: t.Description,
		InputSchema: t.Schema,
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: t.ReadOnly},
	}
}

func (t toolDef) permit(caller *access.Caller) error {
	switch {
	case t.Scope != "" && !slices.Contains(caller.Scopes, t.Scope):
		return fault.New(fault.Forbidden, "%s needs a key with the scope %s", t.Name, t.Scope).With("scope", t.Scope)
	case t.Admin && !caller.Admin:
		return fault.New(fault.Forbidden, "%s needs an admin's key", t.Name)
	}
	return nil
}

// typed completes a tool whose schema and checks come from its argument's type.
// A field without omitempty or omitzero is required.
func typed[In, Out any](t toolDef, run func(context.Context, *access.Caller, In) (Out, error)) toolDef {
	schema := schemaOf[In]()
	t.Schema = jsonx.Must(schema)
	t.run = func(ctx context.Context, caller *access.Caller, args json.RawMessage) (json.RawMessage, error) {
		var in In
		if err := strictjson.Decode(args, &in); err != nil {
			return nil, err
		}
		fields := strictjson.Fields(reflect.TypeFor[In]())
		for _, name := range schema.Required {
			if reflect.ValueOf(in).FieldByIndex(fields[name].Index).IsZero() {
				return nil, fault.At(name, "is required")
			}
		}
		out, err := run(ctx, caller, in)
		if err != nil {
			return nil, err
		}
		return jsonx.Marshal(out)
	}
	return t
}
