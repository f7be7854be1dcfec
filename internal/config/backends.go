package config

import (
	"encoding/json"
	"reflect"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/tools"

	"go.yaml.in/yaml/v3"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/models"
)

// Backends are the model providers, tool types and channel types that a config may
// name. Each one checks its own section, so this package imports none of them.
type Backends struct {
	Models models.Factories
	// Tools can check definitions, and cannot run them.
	Tools *tools.Registry
	// CheckCRM checks the `crm` section, and what the agents say of it.
	CheckCRM func(section strictjson.Rest, agents []*agent.Agent) error
}

// A Section is a part of the file all of whose keys belong to a back end.
type Section struct {
	// Rest is nil if there is no file.
	Rest strictjson.Rest `json:"-"`
}

// restOf returns the decoder of the keys that a section has beyond those of Owner. section
// may be nil. Each of overrides that is not empty takes the place of the section's value.
//
// The YAML is read again for each call, since only the back end's struct says whether a
// value such as 1234 or ${PORT} is text or a number.
func restOf[Owner any](section *yaml.Node, overrides map[string]string) strictjson.Rest {
	return func(into any) error {
		members := map[string]json.RawMessage{}
		if section != nil && into != nil {
			t := newTranslator(newSources(""))
			if err := t.value(section, reflect.TypeOf(into), ""); err != nil {
				return err
			}
			if err := json.Unmarshal(t.json.Bytes(), &members); err != nil {
				return err
			}
		}
		for key, value := range overrides {
			if value != "" {
				members[key] = jsonx.Must(value)
			}
		}
		return strictjson.DecodeRest(jsonx.Must(members), reflect.TypeFor[Owner](), into)
	}
}
