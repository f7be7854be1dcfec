package turn

import (
	"encoding/json"
	"slices"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/uiengine"
)

// Overrides are an editor's changes to one turn. They may hold secrets, so they are
// sealed beside the turn's input, where only the node that runs the turn reads them.
type Overrides struct {
	AgentData json.RawMessage `json:"agentData,omitempty"`
	// Whole means that AgentData is the whole agent, because none is stored under its id.
	Whole     bool           `json:"whole,omitempty"`
	Profile   string         `json:"profile,omitempty"`
	Variables map[string]any `json:"variables,omitempty"`
	// History, unless it is nil, replaces the stored history.
	History       []uiengine.TurnProps `json:"history,omitzero"`
	KnowledgeOnly bool                 `json:"knowledgeOnly,omitempty"`
	ToolTest      *ToolTest            `json:"toolTest,omitempty"`
}

// Apply returns the agent as the overrides change it. stored is nil if Whole is set.
func (o *Overrides) Apply(agents *agent.Registry, stored *agent.Agent, account, user string) (*agent.Agent, error) {
	a := stored
	if o.Profile != "" && stored != nil {
		withProfile, err := agents.WithProfile(stored, o.Profile)
		if err != nil {
			return nil, err
		}
		a = withProfile
	}
	if o.AgentData == nil {
		return a, nil
	}
	return agents.Overlay(a, o.AgentData, account, user)
}

// A Seed is an editor's set-up for a whole session. It is sealed beside the session's first event.
type Seed struct {
	// Tools are added to the agent's, and replace those of the same name.
	Tools []tools.Definition `json:"tools,omitempty"`
	// Only, unless it is nil, names the agent's tools that stay.
	Only      []string             `json:"only,omitzero"`
	Variables map[string]any       `json:"variables,omitempty"`
	History   []uiengine.TurnProps `json:"history,omitempty"`
}

// keepsTool reports whether the seed neither removes nor replaces one of the agent's tools.
func (s *Seed) keepsTool(name string) bool {
	if s.Only != nil && !slices.Contains(s.Only, name) {
		return false
	}
	return !slices.ContainsFunc(s.Tools, func(added tools.Definition) bool { return added.Name == name })
}
