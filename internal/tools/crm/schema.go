package crm

import (
	"encoding/json"
	"slices"

	"github.com/turnway/turnway/internal/base/jsonx"
)

type object = map[string]any

// A param is one argument of an action.
type param struct {
	name     string
	schema   *property
	required bool
}

// A property is the part of JSON Schema that arguments use.
type property struct {
	Type        string      `json:"type,omitempty"`
	Description string      `json:"description,omitempty"`
	AnyOf       []*property `json:"anyOf,omitempty"`
	Items       *property   `json:"items,omitempty"`
	Members     *property   `json:"additionalProperties,omitempty"`
	Pattern     string      `json:"pattern,omitempty"`
	MinLength   int         `json:"minLength,omitempty"`
	MaxLength   int         `json:"maxLength,omitempty"`
	MinItems    int         `json:"minItems,omitempty"`
	MaxItems    int         `json:"maxItems,omitempty"`
	Minimum     *int        `json:"minimum,omitempty"`
	Maximum     int         `json:"maximum,omitempty"`
}

func textParam(name string, size int, description string) param {
	return param{name: name, schema: &property{Type: "string", MaxLength: size, Description: description}}
}

func limitParam(most int, description string) param {
	return param{name: "limit", schema: &property{Type: "integer", Minimum: new(1), Maximum: most, Description: description}}
}

// required returns p as an argument that must be given, and not blank.
func required(p param) param {
	schema := *p.schema
	switch schema.Type {
	case "string":
		schema.MinLength = 1
		schema.Pattern = `\S`
	case "array":
		schema.MinItems = 1
	}
	return param{name: p.name, schema: &schema, required: true}
}

// schemaOf joins lists of params. Of two with one name, the first counts.
func schemaOf(lists ...[]param) json.RawMessage {
	properties := map[string]*property{}
	requiredNames := []string{}
	for _, p := range slices.Concat(lists...) {
		if properties[p.name] != nil {
			continue
		}
		properties[p.name] = p.schema
		if p.required {
			requiredNames = append(requiredNames, p.name)
		}
	}
	return jsonx.Must(object{
		"type":                 "object",
		"properties":           properties,
		"required":             requiredNames,
		"additionalProperties": false,
	})
}
