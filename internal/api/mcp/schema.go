package mcp

import (
	"encoding/json"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/turnway/turnway/internal/api/sandbox"
)

func schemaOf[T any]() *jsonschema.Schema {
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Type: "object"},
		reflect.TypeFor[sandbox.Event]():   enumOf(sandbox.Events),
		reflect.TypeFor[sandbox.Status]():  enumOf(sandbox.Statuses),
		reflect.TypeFor[inputType]():       enumOf(inputTypes),
		reflect.TypeFor[toolTestMode]():    enumOf(toolTestModes),
		reflect.TypeFor[specSection]():     enumOf(specSections),
		reflect.TypeFor[messageType]():     enumOf(messageTypes()),
	}})
	if err != nil {
		panic(err) // the type is one of ours
	}
	dropNulls(schema)
	return schema
}

// openSchemaOf is schemaOf for a value that may have members which T lacks, at any depth.
func openSchemaOf[T any]() *jsonschema.Schema {
	schema := schemaOf[T]()
	allowUnknownMembers(schema)
	return schema
}

func allowUnknownMembers(schema *jsonschema.Schema) {
	schema.AdditionalProperties = nil
	if schema.Items != nil {
		allowUnknownMembers(schema.Items)
	}
	for _, property := range schema.Properties {
		allowUnknownMembers(property)
	}
}

// dropNulls gives each list one type, as some model providers refuse a choice of them.
func dropNulls(schema *jsonschema.Schema) {
	if schema.Items != nil {
		schema.Type = "array"
		schema.Types = nil
		dropNulls(schema.Items)
	}
	for _, property := range schema.Properties {
		dropNulls(property)
	}
}

func enumOf[T ~string](values []T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	return schema
}
