package rest

import (
	"net/http"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/tools"
)

// The credential routes reach only the caller's own credential.
func (a *API) connectorRoutes() {
	const path = " /agents/{agentRid}/connectors/{tool}/credential"
	a.route(http.MethodGet+path, a.getCredential)
	a.route(http.MethodPut+path, a.putCredential)
	a.route(http.MethodDelete+path, a.deleteCredential)
}

type credentialView struct {
	Stored bool `json:"stored"`
}

func (a *API) connectorOf(r *http.Request, caller *access.Caller) (agentID string, connector tools.Definition, err error) {
	found, err := a.agentOf(r, caller, access.Viewer)
	if err != nil {
		return "", connector, err
	}
	name := r.PathValue("tool")
	for _, def := range found.Tools {
		if def.Type == tools.TypeConnectors && (def.Name == name || def.ID == name) {
			return found.ID, def, nil
		}
	}
	return "", connector, fault.New(fault.NotFound,
		"agent %s has no tool %.80q of type %s", found.ID, name, tools.TypeConnectors)
}

func (a *API) getCredential(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	agentID, connector, err := a.connectorOf(r, caller)
	if err != nil {
		return err
	}
	stored, err := a.Credentials.Has(r.Context(), caller.Account, caller.User, agentID, connector)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, credentialView{stored})
}

func (a *API) putCredential(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	agentID, connector, err := a.connectorOf(r, caller)
	if err != nil {
		return err
	}
	var body struct {
		Token string `json:"token"`
	}
	if err := a.decode(r, &body); err != nil {
		return err
	}
	if err := agent.CheckNoMask("token", body.Token); err != nil {
		return err
	}
	if err := a.Credentials.Put(r.Context(), caller.Account, caller.User, agentID, connector, body.Token); err != nil {
		return err
	}
	return reply(w, http.StatusOK, credentialView{Stored: true})
}

func (a *API) deleteCredential(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	agentID, connector, err := a.connectorOf(r, caller)
	if err != nil {
		return err
	}
	if err := a.Credentials.Delete(r.Context(), caller.Account, caller.User, agentID, connector); err != nil {
		return err
	}
	return noContent(w)
}
