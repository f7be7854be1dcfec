package httpchat

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/turnway/turnway/internal/base/jsonx"
)

type schemaObject = map[string]any

var (
	// Neither provider takes these at the top of a tool's schema.
	combinators = []string{"allOf", "anyOf", "oneOf"}
	// OpenAI also refuses these there.
	topLevelConstraints = []string{"enum", "not"}
	// Anthropic takes only such names for a tool's own parameters.
	plainPropertyName = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)
)

// SchemaRules say what an API refuses in a tool's parameters, beyond a combinator at the top level.
type SchemaRules struct {
	NoTopLevelConstraints bool
	ArraysNeedItems       bool
	PlainPropertyNames    bool
}

// Check returns why the rules refuse a schema, or nil.
func (rules SchemaRules) Check(raw json.RawMessage) error {
	schema := decodeSchema(raw)
	refused := combinators
	if rules.NoTopLevelConstraints {
		refused = slices.Concat(combinators, topLevelConstraints)
	}
	for _, keyword := range refused {
		if schema[keyword] != nil {
			return fmt.Errorf("%s is not allowed at the top level; move it inside a property, or split the tool", keyword)
		}
	}
	if rules.ArraysNeedItems && len(arraysWithoutItems(schema)) > 0 {
		return errors.New("an array has no items; write items: {} if any value will do")
	}
	for _, name := range slices.Sorted(maps.Keys(propertiesOf(schema))) {
		if rules.PlainPropertyNames && !plainPropertyName.MatchString(name) {
			return fmt.Errorf("the property %.80q needs a name of 1 to 64 letters, digits and _ . -", name)
		}
	}
	return nil
}

// ToolSchema returns a tool's schema as the provider takes it. What is taken out
// here still holds, since arguments are checked against the tool's own schema.
func ToolSchema(raw json.RawMessage, q Quirks) json.RawMessage {
	var top map[string]json.RawMessage
	_ = json.Unmarshal(raw, &top) // an absent schema is an empty one
	complete := string(top["type"]) == `"object"` && Present(top["properties"])
	if complete && !q.Has(PlainSchemas|PlainPropertyNames) {
		return raw
	}

	schema := decodeSchema(raw)
	schema["type"] = "object"
	schema["properties"] = propertiesOf(schema)
	if q.Has(PlainSchemas) {
		simplify(schema)
	}
	if q.Has(PlainPropertyNames) {
		maps.DeleteFunc(propertiesOf(schema), func(name string, _ any) bool { return !plainPropertyName.MatchString(name) })
	}
	return jsonx.Must(schema)
}

// simplify offers the properties of all the top-level alternatives as optional ones.
func simplify(schema schemaObject) {
	properties := schemaObject{}
	for _, keyword := range combinators {
		alternatives, _ := schema[keyword].([]any)
		for _, alternative := range alternatives {
			maps.Copy(properties, propertiesOf(alternative))
		}
	}
	maps.Copy(properties, propertiesOf(schema))
	schema["properties"] = properties
	for _, keyword := range slices.Concat(combinators, topLevelConstraints) {
		delete(schema, keyword)
	}
	for _, array := range arraysWithoutItems(schema) {
		array["items"] = schemaObject{}
	}
}

func decodeSchema(raw json.RawMessage) (schema schemaObject) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&schema) != nil || schema == nil {
		return schemaObject{}
	}
	return schema
}

// propertiesOf is never nil.
func propertiesOf(schema any) schemaObject {
	object, _ := schema.(schemaObject)
	if properties, ok := object["properties"].(schemaObject); ok {
		return properties
	}
	return schemaObject{}
}

func arraysWithoutItems(value any) (arrays []schemaObject) {
	schema, _ := value.(schemaObject)
	types, _ := schema["type"].([]any)
	if (schema["type"] == "array" || slices.Contains(types, "array")) && schema["items"] == nil {
		arrays = append(arrays, schema)
	}
	for _, inner := range subschemas(schema) {
		arrays = append(arrays, arraysWithoutItems(inner)...)
	}
	return arrays
}

func subschemas(schema schemaObject) (inner []any) {
	for keyword, value := range schema {
		switch keyword {
		case "items", "additionalProperties":
			inner = append(inner, value)
		case "allOf", "anyOf", "oneOf", "prefixItems":
			list, _ := value.([]any)
			inner = append(inner, list...)
		case "properties", "$defs", "definitions":
			named, _ := value.(schemaObject)
			inner = slices.AppendSeq(inner, maps.Values(named))
		}
	}
	return inner
}
