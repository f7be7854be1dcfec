package demo

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"
)

// A schema is the part of JSON Schema that shapes an example. Patterns are left
// to the schema's own examples and defaults.
type schema struct {
	Ref         string             `json:"$ref"`
	Defs        map[string]*schema `json:"$defs"`
	Definitions map[string]*schema

	AllOf    []*schema
	AnyOf    []*schema
	OneOf    []*schema
	Type     any // a name, or a list of them
	Const    any
	Default  any
	Enum     []any
	Examples []any

	Properties map[string]*schema
	Required   []string
	Items      *schema
	MinItems   int

	Format    string
	MinLength int
	MaxLength int

	Minimum          *float64
	Maximum          *float64
	ExclusiveMinimum *float64
	ExclusiveMaximum *float64
	MultipleOf       float64
}

var formatExamples = map[string]string{
	"email":     "someone@example.com",
	"uri":       "https://example.com/",
	"url":       "https://example.com/",
	"hostname":  "example.com",
	"date":      "2030-01-15",
	"date-time": "2030-01-15T10:00:00Z",
	"time":      "10:00:00Z",
	"duration":  "PT1H",
	"uuid":      "00000000-0000-4000-8000-000000000000",
	"ipv4":      "192.0.2.1",
	"ipv6":      "2001:db8::1",
}

// exampleArguments returns the least that a tool's schema asks for.
func exampleArguments(parameters json.RawMessage) map[string]any {
	var root schema
	_ = json.Unmarshal(parameters, &root) // keywords of another shape are left out
	root.Type = "object"
	e := exampleBuilder{root: &root, budget: 1000}
	if arguments, ok := e.value(&root, 0).(map[string]any); ok {
		return arguments
	}
	return map[string]any{}
}

// An exampleBuilder makes values that fit a schema. Its budget stops it on a schema
// that requires itself, or asks for too much.
type exampleBuilder struct {
	root   *schema
	budget int
}

// value takes a variant, so that the items of a list differ.
func (e *exampleBuilder) value(s *schema, variant int) any {
	e.budget--
	if e.budget < 0 {
		return nil
	}
	s = e.flatten(cmp.Or(s, &schema{}))
	switch {
	case s.Const != nil:
		return s.Const
	case len(s.Examples) > variant:
		return s.Examples[variant]
	case len(s.Enum) > 0:
		return s.Enum[variant%len(s.Enum)]
	case s.Default != nil:
		return s.Default
	}

	switch s.typeName() {
	case "object":
		fields := map[string]any{}
		for _, name := range s.Required {
			fields[name] = e.value(s.Properties[name], variant)
		}
		return fields
	case "array":
		items := []any{}
		for i := 0; i < s.MinItems && e.budget > 0; i++ {
			items = append(items, e.value(s.Items, i))
		}
		return items
	case "integer":
		return s.number(cmp.Or(s.MultipleOf, 1), variant)
	case "number":
		return s.number(cmp.Or(s.MultipleOf, 1.0/64), variant)
	case "boolean":
		return variant%2 == 0
	case "null":
		return nil
	}

	text := cmp.Or(formatExamples[s.Format], "example") + strings.Repeat("s", variant)
	text += strings.Repeat("x", min(max(s.MinLength-len(text), 0), 1000))
	if s.MaxLength > 0 {
		text = text[:min(len(text), s.MaxLength)]
	}
	return text
}

// flatten folds in what s refers to, all of allOf, and the first alternative.
func (e *exampleBuilder) flatten(s *schema) *schema {
	parts := slices.Concat(s.AllOf, s.AnyOf[:min(1, len(s.AnyOf))], s.OneOf[:min(1, len(s.OneOf))])
	if s.Ref != "" {
		name := s.Ref[strings.LastIndexByte(s.Ref, '/')+1:]
		parts = append(parts, cmp.Or(e.root.Defs[name], e.root.Definitions[name]))
	}
	for _, part := range parts {
		e.budget--
		if part == nil || e.budget < 0 {
			continue
		}
		merged := *e.flatten(part)
		if merged.Type == nil {
			merged.Type = s.Type
		}
		properties := map[string]*schema{}
		maps.Copy(properties, merged.Properties)
		maps.Copy(properties, s.Properties)
		merged.Properties = properties
		merged.Required = slices.Concat(merged.Required, s.Required)
		s = &merged
	}
	return s
}

func (s *schema) typeName() string {
	name, _ := s.Type.(string)
	if names, _ := s.Type.([]any); len(names) > 0 {
		name, _ = names[0].(string)
	}
	if name == "" && len(s.Properties) > 0 {
		return "object"
	}
	return name
}

// number returns the multiple of step within the bounds that is nearest to 1 + variant.
func (s *schema) number(step float64, variant int) float64 {
	n := math.Ceil(float64(1+variant) / step)
	if s.Minimum != nil {
		n = max(n, math.Ceil(*s.Minimum/step))
	}
	if s.ExclusiveMinimum != nil {
		n = max(n, math.Floor(*s.ExclusiveMinimum/step)+1)
	}
	if s.Maximum != nil {
		n = min(n, math.Floor(*s.Maximum/step))
	}
	if s.ExclusiveMaximum != nil {
		n = min(n, math.Ceil(*s.ExclusiveMaximum/step)-1)
	}
	if math.IsInf(n*step, 0) {
		return 0
	}
	return n * step
}
