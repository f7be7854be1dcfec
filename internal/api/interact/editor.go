package interact

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/uiengine"
)

// editorFields are those that only the agent's editors may send.
type editorFields struct {
	overrides  turn.Overrides
	init       *initOptions
	unrecorded bool
	// first names the first of them that the request sets, if any.
	first string
}

type initOptions struct {
	Tools           []json.RawMessage `json:"tools"`
	Variables       json.RawMessage   `json:"variables"`
	MessagesHistory []struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	} `json:"messagesHistory"`
}

func (r *request) editorFields() (f editorFields, err error) {
	o := &f.overrides
	if _, ok := agent.HasID(r.AgentData); ok {
		o.AgentData = r.AgentData
		f.first = "agentData"
	}
	var winning map[string]any
	for _, field := range []struct {
		name string
		raw  json.RawMessage
		into any
	}{
		{"agentProfileId", r.AgentProfileID, &o.Profile},
		{"workspaceData", r.WorkspaceData, &o.Variables},
		{"variablesOverrides", r.VariablesOverrides, &winning},
		{"initNodesOptions", r.InitNodesOptions, &f.init},
		{"turnsHistory", r.TurnsHistory, &o.History},
		{"disableRecordHistory", r.DisableRecordHistory, &f.unrecorded},
		{"kbPreview", r.KBPreview, &o.KnowledgeOnly},
		{"toolTest", r.ToolTest, &o.ToolTest},
	} {
		if len(field.raw) == 0 {
			continue
		}
		if err := socket.Decode(field.name, field.raw, field.into); err != nil {
			return f, err
		}
		if !reflect.ValueOf(field.into).Elem().IsZero() {
			f.first = cmp.Or(f.first, field.name)
		}
	}
	if o.Variables == nil {
		o.Variables = winning
	}
	maps.Copy(o.Variables, winning)
	if test := o.ToolTest; test != nil && test.Mode != turn.TestValidate && test.Mode != turn.TestGenerate {
		return f, fault.At("toolTest.mode", "must be %q or %q", turn.TestValidate, turn.TestGenerate)
	}
	return f, nil
}

// turnOverrides is nil if the request changes nothing of its turn.
func (f *editorFields) turnOverrides() *turn.Overrides {
	if reflect.ValueOf(f.overrides).IsZero() {
		return nil
	}
	return &f.overrides
}

// seed checks initNodesOptions against the agent.
func (o *initOptions) seed(a *agent.Agent) (*turn.Seed, error) {
	if o == nil {
		return nil, nil
	}
	seed := &turn.Seed{}
	if err := o.readTools(seed, a); err != nil {
		return nil, err
	}
	if err := o.readVariables(seed); err != nil {
		return nil, err
	}
	for i, message := range o.MessagesHistory {
		from, known := map[string]string{"user": "human", "human": "human", "assistant": "bot", "bot": "bot"}[message.Role]
		if !known {
			return nil, fault.At(fmt.Sprintf("initNodesOptions.messagesHistory[%d].role", i), `must be "user" or "assistant"`)
		}
		seed.History = append(seed.History, uiengine.TurnProps{From: from, Messages: []uiengine.Message{{Item: uiengine.TextItem(message.Content)}}})
	}
	return seed, nil
}

// readTools takes whole definitions, which join the agent's tools, and names or
// ids, which pick among them.
func (o *initOptions) readTools(seed *turn.Seed, a *agent.Agent) error {
	for i, raw := range o.Tools {
		path := fmt.Sprintf("initNodesOptions.tools[%d]", i)
		var def tools.Definition
		if json.Unmarshal(raw, &def.ID) != nil {
			if err := socket.Decode(path, raw, &def); err != nil {
				return err
			}
		}
		if def.Type != "" {
			seed.Tools = append(seed.Tools, def)
			continue
		}
		own, err := (&turn.ToolTest{ToolID: def.ID, ToolName: def.Name}).Find(a)
		if err != nil {
			return fault.At(path, "is neither a definition with a type nor one of the agent's tools")
		}
		seed.Only = append(seed.Only, own.Name)
	}
	if err := tools.Validate(seed.Tools, a.Objects); err != nil {
		return fault.New(fault.InvalidRequest, "initNodesOptions.%s", fault.From(err).Message)
	}
	return nil
}

// readVariables takes an object, or a list of {key or name, value or defaultValue}.
func (o *initOptions) readVariables(seed *turn.Seed) error {
	const path = "initNodesOptions.variables"
	if len(o.Variables) == 0 {
		return nil
	}
	if o.Variables[0] != '[' {
		return socket.Decode(path, o.Variables, &seed.Variables)
	}
	var list []struct {
		Key          string `json:"key"`
		Name         string `json:"name"`
		Value        any    `json:"value"`
		DefaultValue any    `json:"defaultValue"`
	}
	if err := socket.Decode(path, o.Variables, &list); err != nil {
		return err
	}
	seed.Variables = map[string]any{}
	for _, v := range list {
		if v.Value == nil {
			v.Value = v.DefaultValue
		}
		if v.Value != nil {
			seed.Variables[cmp.Or(v.Key, v.Name)] = v.Value
		}
	}
	return nil
}
