package interact

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/uiengine"
)

// initOptions are initNodesOptions: an editor's set-up of a new session.
type initOptions struct {
	Tools           []json.RawMessage `json:"tools"`
	Variables       json.RawMessage   `json:"variables"`
	MessagesHistory []struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	} `json:"messagesHistory"`
}

// seed checks initNodesOptions against the agent.
func (o *initOptions) seed(a *agent.Agent, agents *agent.Registry) (*turn.Seed, error) {
	seed := &turn.Seed{}
	if err := o.readTools(seed, a, agents); err != nil {
		return nil, err
	}
	if err := o.readVariables(seed); err != nil {
		return nil, err
	}
	if err := o.readHistory(seed); err != nil {
		return nil, err
	}
	return seed, nil
}

// senderOfRole maps a message's role to the `from` of a turn.
var senderOfRole = map[string]string{"user": "human", "human": "human", "assistant": "bot", "bot": "bot"}

func (o *initOptions) readHistory(seed *turn.Seed) error {
	for i, message := range o.MessagesHistory {
		from, known := senderOfRole[message.Role]
		if !known {
			path := fmt.Sprintf("initNodesOptions.messagesHistory[%d].role", i)
			return fault.At(path, `must be "user" or "assistant"`)
		}
		seed.History = append(seed.History, uiengine.TurnProps{
			From:     from,
			Messages: []uiengine.Message{{Item: uiengine.TextItem(message.Content)}},
		})
	}
	return nil
}

// readTools takes whole definitions, which join the agent's tools, and names or
// ids, which pick among them.
func (o *initOptions) readTools(seed *turn.Seed, a *agent.Agent, agents *agent.Registry) error {
	for i, raw := range o.Tools {
		path := fmt.Sprintf("initNodesOptions.tools[%d]", i)
		var def tools.Definition
		isID := json.Unmarshal(raw, &def.ID) == nil
		if !isID {
			if err := socket.Decode(path, raw, &def); err != nil {
				return err
			}
		}
		if def.Type != "" {
			seed.Tools = append(seed.Tools, def)
			continue
		}

		wanted := turn.ToolTest{ToolID: def.ID, ToolName: def.Name}
		own, err := wanted.Find(a)
		if err != nil {
			return fault.At(path, "is neither a definition with a type nor one of the agent's tools")
		}
		seed.Only = append(seed.Only, own.Name)
	}
	if err := agents.ValidateTools(seed.Tools, a.Objects); err != nil {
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
	for _, variable := range list {
		if variable.Value == nil {
			variable.Value = variable.DefaultValue
		}
		if variable.Value != nil {
			seed.Variables[cmp.Or(variable.Key, variable.Name)] = variable.Value
		}
	}
	return nil
}
