package interact

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/decimal"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/turn"
)

// EditorOptions implements follow.EditorFields.
func (r *Request) EditorOptions() (*follow.EditorOptions, error) {
	options := new(follow.EditorOptions)
	overrides := &options.Overrides
	if _, ok := agent.HasID(r.AgentData); ok {
		overrides.AgentData = r.AgentData
		options.Field = "agentData"
	}

	var variablesOverrides decimal.Values
	var setup *initOptions
	firstSet, err := decodeFields([]rawField{
		{"agentProfileId", r.AgentProfileID, &overrides.Profile},
		{"workspaceData", r.WorkspaceData, (*decimal.Values)(&overrides.Variables)},
		{"variablesOverrides", r.VariablesOverrides, &variablesOverrides},
		{"initNodesOptions", r.InitNodesOptions, &setup},
		{"turnsHistory", r.TurnsHistory, &overrides.History},
		{"disableRecordHistory", r.DisableRecordHistory, &options.Unrecorded},
		{"kbPreview", r.KBPreview, &overrides.KnowledgeOnly},
		{"toolTest", r.ToolTest, &overrides.ToolTest},
	})
	options.Field = cmp.Or(options.Field, firstSet)
	if err != nil || options.Field == "" {
		return nil, err
	}

	if overrides.Variables == nil {
		overrides.Variables = variablesOverrides
	} else {
		maps.Copy(overrides.Variables, variablesOverrides)
	}
	if setup != nil {
		options.Seed = setup.seed
	}
	return options, checkToolTest(overrides.ToolTest)
}

// A rawField is an undecoded field of the request, with a pointer to decode it into.
type rawField struct {
	name string
	json json.RawMessage
	into any
}

// decodeFields decodes the fields that are present, and names the first whose value is not zero.
func decodeFields(fields []rawField) (firstSet string, err error) {
	for _, field := range fields {
		if len(field.json) == 0 {
			continue
		}
		if err := socket.Decode(field.name, field.json, field.into); err != nil {
			return "", err
		}
		if firstSet == "" && !reflect.ValueOf(field.into).Elem().IsZero() {
			firstSet = field.name
		}
	}
	return firstSet, nil
}

func checkToolTest(test *turn.ToolTest) error {
	if test == nil || test.Mode == turn.TestValidate || test.Mode == turn.TestGenerate {
		return nil
	}
	return fault.At("toolTest.mode", "must be %q or %q", turn.TestValidate, turn.TestGenerate)
}
