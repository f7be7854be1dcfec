package rest

import (
	"context"
	"net/http"
	"slices"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
)

func (a *API) agentRoutes() {
	a.route("GET /agents", a.listAgents)
	a.route("POST /agents", a.createAgent)
	a.route("GET /agents/{agentRid}", a.getAgent)
	a.route("PATCH /agents/{agentRid}", a.updateAgent)
	a.route("DELETE /agents/{agentRid}", a.deleteAgent)
	a.route("POST /agents/{agentRid}/render", a.renderTurn)
}

// An agentView is an agent as one caller may see it.
type agentView struct {
	*agent.Agent
	Role     string `json:"role"`
	ReadOnly bool   `json:"readOnly"`
	// DroppedSecrets lists the headers that a change took their stored value from.
	DroppedSecrets []string `json:"droppedSecrets,omitempty"`
}

func viewAgent(caller *access.Caller, a *agent.Agent) agentView {
	role := caller.RoleIn(a)
	view := agentView{Role: role.String(), ReadOnly: a.ReadOnly}
	if role >= access.Editor {
		view.Agent = a.Redacted()
	} else {
		view.Agent = &agent.Agent{
			ID:       a.ID,
			Name:     a.Name,
			Account:  a.Account,
			Owner:    a.Owner,
			Public:   a.Public,
			Greeting: a.Greeting,
			UIEngine: a.UIEngine,
			Channel:  a.Channel,
		}
	}
	return view
}

// agentOf returns the route's agent, if the caller has this role in it or a higher one.
func (a *API) agentOf(r *http.Request, caller *access.Caller, need access.Role) (*agent.Agent, error) {
	return a.Guard.Agent(r.Context(), caller, r.PathValue("agentRid"), need)
}

func (a *API) listAgents(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	all, err := a.Agents.List(r.Context(), caller.Account)
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(one *agent.Agent) bool { return caller.RoleIn(one) == access.None })
	cursor := func(one *agent.Agent) string { return one.ID }
	view := func(one *agent.Agent) agentView { return viewAgent(caller, one) }
	return replyPage(w, r, all, cursor, view)
}

func (a *API) createAgent(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	definition, err := readJSON(r, a.RequestBytes)
	if err != nil {
		return err
	}
	created, err := a.Agents.Create(r.Context(), definition, caller.Account, caller.User)
	if err != nil {
		return err
	}
	w.Header().Set("Location", Prefix+"/agents/"+created.ID)
	return reply(w, http.StatusCreated, viewAgent(caller, created))
}

func (a *API) getAgent(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	found, err := a.agentOf(r, caller, access.Viewer)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, viewAgent(caller, found))
}

func (a *API) updateAgent(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	found, err := a.agentOf(r, caller, access.Editor)
	if err != nil {
		return err
	}

	patch, err := readJSON(r, a.RequestBytes)
	if err != nil {
		return err
	}

	updated, dropped, err := a.Agents.Update(r.Context(), found.ID, patch, func(before, after *agent.Agent) error {
		key := agent.OwnerOnlyChange(before, after)
		if key != "" && caller.RoleIn(before) == access.Editor {
			return fault.New(fault.Forbidden, "only the agent's owner can change %s", key).With("path", key)
		}
		return caller.Require(before, access.Editor) // it may have been withdrawn since
	})
	if err != nil {
		return err
	}
	view := viewAgent(caller, updated)
	view.DroppedSecrets = dropped
	return reply(w, http.StatusOK, view)
}

// deleteAgent erases first, so that a failure leaves an agent to try again on,
// and again afterwards for whatever began in between.
func (a *API) deleteAgent(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	found, err := a.agentOf(r, caller, access.Owner)
	if err != nil {
		return err
	}
	if err := found.CheckWritable(); err != nil {
		return err
	}

	ctx := context.WithoutCancel(r.Context())
	steps := []func(context.Context, *agent.Agent) error{a.eraseAgentData, a.Agents.Delete, a.eraseAgentData}
	for _, step := range steps {
		if err := step(ctx, found); err != nil {
			return err
		}
	}
	return noContent(w)
}

func (a *API) eraseAgentData(ctx context.Context, of *agent.Agent) error {
	if err := a.Credentials.DeleteAgent(ctx, of.Account, of.ID); err != nil {
		return err
	}
	return a.OnAgentDeleted(ctx, of)
}
