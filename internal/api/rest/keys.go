package rest

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/base/fault"
)

func (a *API) keyRoutes() {
	a.route("GET /me", a.me)
	a.route("GET /keys", forAdmins(a.listKeys))
	a.route("POST /keys", forAdmins(a.createKey))
	a.route("DELETE /keys/{id}", forAdmins(a.revokeKey))
}

func forAdmins(serve handler) handler {
	return func(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
		if !caller.Admin {
			return fault.New(fault.Forbidden, "only an admin's key can manage keys")
		}
		return serve(w, r, caller)
	}
}

func (a *API) me(w http.ResponseWriter, _ *http.Request, caller *access.Caller) error {
	key := caller.Key
	return reply(w, http.StatusOK, struct {
		KeyID    string   `json:"keyId"`
		User     string   `json:"user"`
		Account  string   `json:"account"`
		Admin    bool     `json:"admin"`
		Scopes   []string `json:"scopes"`
		Markings []string `json:"markings"`
		Models   []string `json:"models"`
	}{
		KeyID:    key.ID,
		User:     key.User,
		Account:  key.Account,
		Admin:    key.Admin,
		Scopes:   key.Scopes,
		Markings: key.Markings,
		Models:   a.Agents.Roles(),
	})
}

func (a *API) listKeys(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	all, err := a.Keys.List(r.Context(), caller.Account)
	if err != nil {
		return err
	}
	oldestFirst := func(key *keys.Key) string {
		return fmt.Sprintf("%015d %s", max(0, key.CreatedAt.UnixMilli()), key.ID)
	}
	return replyPage(w, r, all, oldestFirst, identity)
}

func (a *API) createKey(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	var grant keys.Grant
	if err := a.decode(r, &grant); err != nil {
		return err
	}

	grant.Account = cmp.Or(grant.Account, caller.Account)
	if grant.Account != caller.Account {
		return fault.New(fault.Forbidden,
			"an admin makes keys for their own account only; `turnway keys create --account` makes one for another")
	}

	key, secret, err := a.Keys.Create(r.Context(), grant)
	if err != nil {
		return err
	}

	return reply(w, http.StatusCreated, struct {
		*keys.Key
		Secret string `json:"key"`
	}{Key: key, Secret: secret})
}

func (a *API) revokeKey(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	if err := a.Keys.Revoke(r.Context(), caller.Account, r.PathValue("id")); err != nil {
		return err
	}
	return noContent(w)
}
