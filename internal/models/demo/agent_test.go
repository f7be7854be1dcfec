package demo_test

import (
	"testing"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/builtin"
	"github.com/turnway/turnway/internal/models/demo"
)

func TestAgentsAreValid(t *testing.T) {
	const base = "http://127.0.0.1:8080"
	catalog := agent.Catalog{Roles: []string{"default"}, Tools: builtin.Backends().Tools}
	for _, a := range []*agent.Agent{demo.Agent(base), demo.AgentForRealModel(base)} {
		if err := a.Validate(catalog); err != nil {
			t.Error(err)
		}
	}
}
