package tools

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/base/cache"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/turnway/turnway/internal/base/jsonx"
)

const (
	maxSchemaBytes = 64 << 10
	maxComplaints  = 8
	schemaURL      = "tool:///parameters"
)

var (
	noParameters = json.RawMessage(`{"type":"object","properties":{}}`)
	schemas      cache.Cache[[sha256.Size]byte, *schema]
)

type schema struct {
	*jsonschema.Schema
	// depth is how deeply arguments may nest before checking them costs too much.
	depth int
}

func absent(raw json.RawMessage) bool { return len(raw) == 0 || string(raw) == "null" }

// ObjectSchema adds what providers insist on and authors leave out.
func ObjectSchema(raw json.RawMessage) json.RawMessage {
	if absent(raw) {
		return noParameters
	}
	var top map[string]json.RawMessage
	if jsonx.Unmarshal(raw, &top) != nil || top == nil || top["type"] != nil && top["properties"] != nil {
		return raw
	}
	filled := map[string]json.RawMessage{"type": []byte(`"object"`), "properties": []byte(`{}`)}
	maps.Copy(filled, top)
	return jsonx.Must(filled)
}

// CheckSchema returns why a tool cannot have these parameters, or nil.
func CheckSchema(raw json.RawMessage) error {
	_, err := compile(ObjectSchema(raw))
	return err
}

// DeclaredProperties lists the top-level properties of a valid schema.
func DeclaredProperties(raw json.RawMessage) []string {
	s, err := compile(ObjectSchema(raw))
	if err != nil {
		return nil
	}
	return slices.Collect(maps.Keys(s.Properties))
}

func compile(raw json.RawMessage) (*schema, error) {
	if len(raw) > maxSchemaBytes {
		return nil, fmt.Errorf("the schema is %d bytes; the limit is %d", len(raw), maxSchemaBytes)
	}
	key := sha256.Sum256(raw)
	if s, ok := schemas.Get(key); ok {
		return s, nil
	}
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	top, _ := doc.(map[string]any)
	if err != nil || top["type"] != "object" {
		return nil, errors.New("give a JSON Schema whose type is object")
	}
	if err := checkExtent(doc, 2*maxDepth); err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(nil)
	if err := compiler.AddResource(schemaURL, doc); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(schemaURL)
	if err != nil {
		return nil, schemaFault(err)
	}
	s := &schema{Schema: compiled, depth: affordableDepth(compiled)}
	if s.depth == 0 {
		return nil, errors.New("the schema's references loop, or multiply beyond what can be checked")
	}
	schemas.Put(key, s)
	return s, nil
}

// checkExtent refuses the nesting and the exponents on which compiling is slow.
func checkExtent(doc any, depth int) error {
	var children []any
	switch v := doc.(type) {
	case json.Number:
		if !isModest(v) {
			return fmt.Errorf("the number %.40s is out of range", v)
		}
	case []any:
		children = v
	case map[string]any:
		children = slices.Collect(maps.Values(v))
	}
	for _, child := range children {
		if depth == 0 {
			return errors.New("the schema is nested too deeply")
		}
		if err := checkExtent(child, depth-1); err != nil {
			return err
		}
	}
	return nil
}

func schemaFault(err error) error {
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		target := strings.TrimPrefix(load.URL, "tool:///")
		return fmt.Errorf("it refers to %q; a schema may refer only to its own parts, such as #/$defs/name", target)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = complaints(invalid.Err)
	}
	return fmt.Errorf("not a valid JSON Schema: %s", strings.ReplaceAll(err.Error(), schemaURL, ""))
}

// complaints flattens a validation error into one line, with no schema URLs.
func complaints(err error) error {
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	var lines []string
	var walk func(*jsonschema.ValidationError)
	walk = func(e *jsonschema.ValidationError) {
		if len(e.Causes) == 0 {
			lines = append(lines, Clip(strings.TrimPrefix(e.Error(), "at '': "), 400))
		}
		for _, cause := range e.Causes {
			walk(cause)
		}
	}
	walk(root)
	slices.Sort(lines)
	lines = slices.Compact(lines)
	if len(lines) > maxComplaints {
		lines = append(lines[:maxComplaints], fmt.Sprintf("and %d more", len(lines)-maxComplaints))
	}
	return errors.New(strings.Join(lines, "; "))
}
