package rest

import (
	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/agent"
)

// An agentView is an agent as one caller may see it.
type agentView struct {
	*agent.Agent
	Role     string `json:"role"`
	ReadOnly bool   `json:"readOnly"`
	// Orphaned means that the owner has no key.
	Orphaned bool            `json:"orphaned,omitempty"`
	Warnings []agent.Warning `json:"warnings,omitempty"`
	// DroppedSecrets lists the headers that a change took their stored value from.
	DroppedSecrets []string `json:"droppedSecrets,omitempty"`
}

func viewAgent(caller *access.Caller, a *agent.Agent, users keys.Users) agentView {
	role := caller.RoleIn(a)
	view := agentView{Role: role.String(), ReadOnly: a.ReadOnly, Orphaned: a.Orphaned(users)}
	if role >= access.Editor {
		view.Agent = a.Redacted()
		view.Warnings = a.Warnings(users)
		return view
	}

	view.Agent = &agent.Agent{ID: a.ID, Name: a.Name, Account: a.Account, Owner: a.Owner}
	if role == access.Viewer {
		view.Public = a.Public
		view.Greeting = a.Greeting
		view.UIEngine = a.UIEngine
		view.Channel = a.Channel
	}
	return view
}
