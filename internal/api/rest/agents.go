package rest

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/agent"
)

func (a *API) agentRoutes() {
	a.route("GET /agents", a.withUsers(a.listAgents))
	a.route("POST /agents", a.withUsers(a.createAgent))
	a.route("GET /agents/{agentRid}", a.withUsers(a.getAgent))
	a.route("PATCH /agents/{agentRid}", a.withUsers(a.updateAgent))
	a.route("DELETE /agents/{agentRid}", a.deleteAgent)
	a.route("POST /agents/{agentRid}/render", a.renderTurn)
}

// agentOf returns the route's agent, if the caller has this role in it or a higher one.
func (a *API) agentOf(r *http.Request, caller *access.Caller, need access.Role) (*agent.Agent, error) {
	return a.Guard.Agent(r.Context(), caller, r.PathValue("agentRid"), need)
}

// visibleAgent returns an agent that is in the caller's list, where they need have no role in it.
func (a *API) visibleAgent(ctx context.Context, caller *access.Caller, id string, users keys.Users) (*agent.Agent, error) {
	found, err := a.Agents.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if !caller.Sees(found, users) {
		return nil, agent.ErrNotFound(id)
	}
	return found, nil
}

// A usersHandler is a handler that is also given the users of the caller's account.
type usersHandler func(w http.ResponseWriter, r *http.Request, caller *access.Caller, users keys.Users) error

func (a *API) withUsers(serve usersHandler) handler {
	return func(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
		users, err := a.Keys.Users(r.Context(), caller.Account)
		if err != nil {
			return err
		}
		return serve(w, r, caller, users)
	}
}

func (a *API) listAgents(w http.ResponseWriter, r *http.Request, caller *access.Caller, users keys.Users) error {
	all, err := a.Agents.List(r.Context(), caller.Account)
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(one *agent.Agent) bool { return !caller.Sees(one, users) })
	cursor := func(one *agent.Agent) string { return one.ID }
	view := func(one *agent.Agent) agentView { return viewAgent(caller, one, users) }
	return replyPage(w, r, all, cursor, view)
}

func (a *API) createAgent(w http.ResponseWriter, r *http.Request, caller *access.Caller, users keys.Users) error {
	definition, err := readJSON(r, a.RequestBytes)
	if err != nil {
		return err
	}
	created, err := a.Agents.Create(r.Context(), definition, caller.Account, caller.User)
	if taken, ok := errors.AsType[*agent.TakenError](err); ok {
		_, hidden := a.visibleAgent(r.Context(), caller, taken.ID, users)
		return cmp.Or(hidden, err)
	}
	if err != nil {
		return err
	}
	w.Header().Set("Location", Prefix+"/agents/"+created.ID)
	return reply(w, http.StatusCreated, viewAgent(caller, created, users))
}

func (a *API) getAgent(w http.ResponseWriter, r *http.Request, caller *access.Caller, users keys.Users) error {
	found, err := a.visibleAgent(r.Context(), caller, r.PathValue("agentRid"), users)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, viewAgent(caller, found, users))
}

func (a *API) updateAgent(w http.ResponseWriter, r *http.Request, caller *access.Caller, users keys.Users) error {
	found, err := a.visibleAgent(r.Context(), caller, r.PathValue("agentRid"), users)
	if err != nil {
		return err
	}
	notAnEditor := caller.Require(found, access.Editor)
	if notAnEditor != nil && !caller.MayReassign(found, users) {
		return notAnEditor
	}

	patch, err := readJSON(r, a.RequestBytes)
	if err != nil {
		return err
	}

	// Both ways check the caller's right again, as the agent may have changed since.
	var updated *agent.Agent
	var dropped []string
	if notAnEditor == nil {
		updated, dropped, err = a.Agents.Update(r.Context(), found.ID, patch, func(before, after *agent.Agent) error {
			return cmp.Or(caller.MayChange(before, after, users), agent.CheckNewOwner(before, after, users))
		})
	} else {
		updated, err = a.reassignAgent(r.Context(), caller, found, patch, users)
	}
	if err != nil {
		return err
	}
	view := viewAgent(caller, updated, users)
	view.DroppedSecrets = dropped
	return reply(w, http.StatusOK, view)
}

// reassignAgent applies the patch of an admin who does not edit the agent.
func (a *API) reassignAgent(
	ctx context.Context, caller *access.Caller, orphan *agent.Agent, patch []byte, users keys.Users,
) (*agent.Agent, error) {
	shown := viewAgent(caller, orphan, users).Agent
	return a.Agents.Reassign(ctx, shown, patch, func(before, after *agent.Agent) error {
		if !caller.MayReassign(before, users) {
			return agent.ErrNotFound(before.ID)
		}
		return agent.CheckNewOwner(before, after, users)
	})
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
