package tools

import (
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// maxCost bounds the subschemas tried along one path through the arguments.
// References that double at each step make a short schema take years.
const maxCost = 2000

// affordableDepth is the deepest nesting of arguments that s checks within maxCost.
func affordableDepth(s *jsonschema.Schema) int {
	known := costs{}
	for depth := range maxDepth {
		if known.of(s, depth+1) > maxCost {
			return depth
		}
	}
	return maxDepth
}

type costKey struct {
	schema *jsonschema.Schema
	depth  int
}

type costs map[costKey]int

// of takes any of the forms in which a compiled keyword holds subschemas.
func (c costs) of(keyword any, depth int) (cost int) {
	switch v := keyword.(type) {
	case []*jsonschema.Schema:
		for _, s := range v {
			cost += c.of(s, depth)
		}
	case *jsonschema.Schema:
		if v == nil || depth < 0 {
			return 0
		}
		key := costKey{schema: v, depth: depth}
		if c[key] == 0 {
			c[key] = maxCost + 1 // what a loop back to here costs
			c[key] = min(c.total(v, depth), maxCost+1)
		}
		cost = c[key]
	}
	return cost
}

func (c costs) total(s *jsonschema.Schema, depth int) int {
	here := []any{s.Ref, s.Not, s.If, s.Then, s.Else, s.AllOf, s.AnyOf, s.OneOf, slices.Collect(maps.Values(s.DependentSchemas))}
	here = slices.AppendSeq(here, maps.Values(s.Dependencies))
	if s.DynamicRef != nil || s.RecursiveRef != nil {
		return maxCost + 1 // their targets are known only while checking
	}
	cost := 1
	highest := 0
	for _, keyword := range here {
		cost += c.of(keyword, depth)
	}
	for _, keyword := range []any{
		s.AdditionalProperties, s.UnevaluatedProperties, s.PropertyNames, slices.Collect(maps.Values(s.PatternProperties)),
		s.Items, s.Items2020, s.PrefixItems, s.AdditionalItems, s.UnevaluatedItems, s.Contains,
	} {
		cost += c.of(keyword, depth-1)
	}
	for _, property := range s.Properties {
		highest = max(highest, c.of(property, depth-1))
	}
	return cost + highest
}
