package api

import (
	"testing"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

func TestAHiddenAgentsIDIsRefusedAsItIsEverywhere(t *testing.T) {
	s := newSite(t)
	missing := s.call(404, stan, "GET /agents/desk", nil)
	s.call(201, ana, "POST /agents", s.agent("desk"))
	for _, key := range []string{stan, root, gt.KeyOf("abroad")} {
		want(t, "a stored agent's id", s.call(404, key, "POST /agents", object{"id": "desk"}), missing)
		read := s.call(404, key, "GET /agents/private", nil)
		want(t, "a configured agent's id", s.call(404, key, "POST /agents", object{"id": "private"}), read)
	}
	for _, key := range []string{ana, ed, vi} {
		s.call(409, key, "POST /agents", object{"id": "desk"})
		s.call(409, key, "POST /agents", object{"id": "private"})
	}
}

func TestAHiddenSessionsIDIsRefusedAsItIsEverywhere(t *testing.T) {
	s := newSite(t)
	missing := s.call(404, stan, "GET"+at, nil)
	s.call(201, vi, "POST /shop/sessions", object{"sessionId": chat, "markings": []string{"billing"}})
	for _, key := range []string{stan, root, gt.KeyOf("unmarked")} {
		want(t, "the refusal", s.call(404, key, "POST /shop/sessions", object{"sessionId": chat}), missing)
	}
	for _, key := range []string{ana, ed, vi} {
		s.call(409, key, "POST /shop/sessions", object{"sessionId": chat})
	}
}

func TestAnAdminSeesOnlyTheNameOfAnAgentWhoseOwnerHasNoKey(t *testing.T) {
	s := newSite(t, func(setup *gt.Setup) {
		setup.Config["agents"] = []object{{"id": "mistyped", "owner": "anna", "greeting": "Private words."}}
	})
	key := s.call(201, root, "POST /keys", object{"user": "cy"})
	created := s.call(201, key.Text("key"), "POST /agents", object{"id": "desk", "sharing": object{"viewers": []string{"nobody"}}})
	wantAt(t, created, "warnings.0.path", "sharing.viewers[0]")
	s.say(key.Text("key"), ask("Hi", toAgent("desk")))
	s.call(204, root, "DELETE /keys/"+key.Text("id"), nil)

	list := s.call(200, root, "GET /agents", nil)
	wantAt(t, list, "data.#.id", `["desk","mistyped"]`, "data.#.orphaned", "[true,true]", "data.#.role", `["none","none"]`)
	wantIn(t, list, "!Private words", "!nobody")
	s.call(404, root, "GET /desk/sessions/"+chat, nil)
	wantFailure(t, s.interact(root, ask("Hi", toAgent("desk"))), 1008, "NOT_FOUND")

	wantIn(t, s.call(409, root, "PATCH /agents/mistyped", object{"owner": "ana"}), "config file")
	s.call(200, root, "PATCH /agents/desk", object{"owner": "ana"})
	s.call(200, ana, "GET /desk/sessions/"+chat, nil)
}
