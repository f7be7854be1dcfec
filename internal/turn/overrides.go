package turn

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/uiengine"
)

// Overrides are an editor's changes to one turn. They may hold secrets, so they
// are sealed beside its input, where only a node that runs the turn reads them.
type Overrides struct {
	AgentData json.RawMessage `json:"agentData,omitempty"`
	// Whole means that no agent is stored under AgentData's id.
	Whole     bool           `json:"whole,omitempty"`
	Profile   string         `json:"profile,omitempty"`
	Variables map[string]any `json:"variables,omitempty"`
	// History, unless nil, replaces the stored one.
	History       []uiengine.TurnProps `json:"history,omitzero"`
	KnowledgeOnly bool                 `json:"knowledgeOnly,omitempty"`
	ToolTest      *ToolTest            `json:"toolTest,omitempty"`
}

// The modes of a ToolTest.
const (
	TestValidate = "validate"
	TestGenerate = "generate-and-test"
)

// A ToolTest makes a turn try one tool.
type ToolTest struct {
	ToolID   string `json:"toolId"`
	ToolName string `json:"toolName"`
	Mode     string `json:"mode"`
}

// Find returns the tool that the test names.
func (t *ToolTest) Find(a *agent.Agent) (tools.Definition, error) {
	for _, def := range a.Tools {
		if def.Name == t.ToolName || t.ToolID != "" && (def.ID == t.ToolID || def.Name == t.ToolID) {
			return def, nil
		}
	}
	return tools.Definition{}, fault.New(fault.NotFound, "toolTest: the agent has no tool with that toolId or toolName")
}

// A Seed is an editor's set-up for a whole session, sealed with its first event.
type Seed struct {
	// Tools join the agent's. Only, unless nil, names those of the agent's that stay.
	Tools     []tools.Definition   `json:"tools,omitempty"`
	Only      []string             `json:"only,omitzero"`
	Variables map[string]any       `json:"variables,omitempty"`
	History   []uiengine.TurnProps `json:"history,omitempty"`
}

// Apply returns the agent as the overrides change it. stored is nil if Whole is set.
func (o *Overrides) Apply(agents *agent.Registry, stored *agent.Agent, account, user string) (a *agent.Agent, err error) {
	a = stored
	if o.Profile != "" && a != nil {
		a, err = agents.WithProfile(a, o.Profile)
	}
	if o.AgentData != nil && err == nil {
		a, err = agents.Overlay(a, o.AgentData, account, user)
	}
	return a, err
}

// seal encrypts a value, if there is one, for one session.
func seal[T any](e *Engine, s *session.Session, value *T) []byte {
	if value == nil {
		return nil
	}
	return e.Vault.Seal(jsonx.Must(value), sealContext(s))
}

func (e *Engine) unseal(ctx context.Context, s *session.Session, seq int64, into any) error {
	sealed, err := e.Sessions.Log.Private(ctx, s.Head, seq)
	if err != nil {
		return err
	}
	plain, err := e.Vault.Unseal(sealed, sealContext(s))
	if err != nil {
		return fmt.Errorf("unseal event %d: %w", seq, err)
	}
	return jsonx.Unmarshal(plain, into)
}

func sealContext(s *session.Session) string {
	return fmt.Sprintf("session %q %q %q", s.Head.Account, s.Head.Agent, s.Head.Session)
}
