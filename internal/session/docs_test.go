package session

import (
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

type documentedSchema struct {
	Ref        string             `yaml:"$ref"`
	AllOf      []documentedSchema `yaml:"allOf"`
	Properties map[string]any     `yaml:"properties"`
}

// neverServed lists the members that every View removes.
var neverServed = map[string]bool{"remote_ended.parts": true, "remote_ended.approvals": true}

func TestEveryMemberOfEveryEventIsDocumented(t *testing.T) {
	var file struct {
		Components struct{ Schemas map[string]documentedSchema }
	}
	data, err := os.ReadFile("../../docs/asyncapi.yaml")
	if err == nil {
		err = yaml.Unmarshal(data, &file)
	}
	if err != nil {
		t.Fatal(err)
	}
	schemas := file.Components.Schemas
	for name, payload := range payloadTypes {
		schema, found := schemas[name]
		documented := slices.Collect(maps.Keys(schema.Properties))
		for _, part := range schema.AllOf {
			documented = slices.AppendSeq(documented, maps.Keys(part.Properties))
			documented = slices.AppendSeq(documented, maps.Keys(schemas[strings.TrimPrefix(part.Ref, "#/components/schemas/")].Properties))
		}
		var members []string
		for _, field := range reflect.VisibleFields(payload) {
			if member, _, _ := strings.Cut(field.Tag.Get("json"), ","); member != "" && member != "-" && !neverServed[name+"."+member] {
				members = append(members, member)
			}
		}
		slices.Sort(members)
		slices.Sort(documented)
		if !found || !slices.Equal(members, documented) {
			t.Errorf("the event %s has %v, and docs/asyncapi.yaml gives it %v", name, members, documented)
		}
	}
}
