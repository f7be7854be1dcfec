package config

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/turnway/turnway/internal/channels"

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
	Models   models.Factories
	Channels channels.Factories
	// Tools can check definitions, and cannot run them.
	Tools *tools.Registry
	// CheckCRM checks the `crm` section, and what the agents say of it.
	CheckCRM func(section strictjson.Rest, agents []*agent.Agent) error
}

// CRM is the `crm` section, all of whose keys belong to its back end.
type CRM struct {
	// Rest is nil if there is no file.
	Rest strictjson.Rest `json:"-"`
}

// A section is a part of the file that a back end decodes.
type section struct {
	// node is nil if the file lacks the section.
	node *yaml.Node
	// overrides replace the file's values, unless they are empty.
	overrides map[string]string
}

// restOf returns the decoder of the keys that a section has beyond those of Owner.
func restOf[Owner any](s section) strictjson.Rest {
	return func(into any) error {
		target := reflect.TypeOf(into)
		if target == nil || target.Kind() != reflect.Pointer {
			return fmt.Errorf("Decode needs a pointer, and got %T", into) //nolint:staticcheck // Decode is a Go name
		}
		members, err := s.members(target.Elem())
		if err != nil {
			return err
		}
		return strictjson.DecodeRest(jsonx.Must(members), reflect.TypeFor[Owner](), into)
	}
}

// members translates the YAML again, since only the back end's struct says whether a
// value such as 1234 or ${PORT} is text or a number.
func (s section) members(target reflect.Type) (map[string]json.RawMessage, error) {
	members := map[string]json.RawMessage{}
	if s.node != nil {
		t := newTranslator(newSources(""))
		if err := t.value(s.node, target, ""); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(t.json.Bytes(), &members); err != nil {
			return nil, err
		}
	}

	for key, value := range s.overrides {
		if value != "" {
			members[key] = jsonx.Must(value)
		}
	}
	return members, nil
}
