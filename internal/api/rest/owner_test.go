package rest

import (
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/access/keys"
)

// orphan gives "shop" to a new user, and revokes their only key.
func (s *site) orphan() {
	key := s.call("root", "POST /keys", `{"user":"cy"}`).expect(201)
	s.call("ana", "PATCH /agents/shop", `{"owner":"cy"}`).expect(200, `"role":"none"`, "!orphaned")
	s.call("root", "GET /agents", "").expect(200, "!shop")
	s.call("root", "PATCH /agents/shop", `{"owner":"root"}`).expect(404)
	s.call("root", "DELETE /keys/"+key.field("id"), "").expect(204)
}

func TestANewOwnerNeedsAKeyInTheAccount(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{"anna", "Ed", "olga"} {
		s.call("ana", "PATCH /agents/shop", `{"owner":"`+name+`"}`).expect(400, `"path":"owner"`, name)
		s.call("ana", "POST /agents", `{"id":"new","owner":"`+name+`"}`).expect(400, `"path":"owner"`)
		s.call("ed", "PATCH /agents/shop", `{"owner":"`+name+`"}`).expect(403)
	}
	s.call("ana", "PATCH /agents/shop", `{"owner":"stan"}`).expect(200)
	s.call("stan", "PATCH /agents/shop", `{"owner":null}`).expect(200)
	s.call("root", "GET /agents/shop", "").expect(200, `"role":"owner"`, "!orphaned")
}

func TestAnAgentIsNotLeftToAdminsWhereThereAreNone(t *testing.T) {
	s := newSite(t)
	_, secret, err := s.api.Keys.Create(t.Context(), keys.Grant{User: "solo", Account: "small"})
	if err != nil {
		t.Fatal(err)
	}
	s.send(secret, "POST /agents", "", `{"id":"own"}`).expect(201)
	s.send(secret, "PATCH /agents/own", "", `{"owner":null}`).expect(400, `"path":"owner"`, "admins")
}

func TestAnAdminReassignsAnOrphanAndReadsNothingOfIt(t *testing.T) {
	s := newSite(t)
	s.orphan()
	const listed = `{"id":"shop","name":"shop","account":"default","owner":"cy","role":"none","readOnly":false,"orphaned":true}`
	s.call("root", "GET /agents", "").expect(200, listed)
	s.call("root", "GET /agents/shop", "").expect(200, listed)
	s.call("root", "POST /agents", `{"id":"shop"}`).expect(409)
	for _, route := range []string{"GET /agents/shop/knowledge", "GET /shop/sessions", "POST /shop/sessions", "DELETE /agents/shop"} {
		s.call("root", route, "").expect(404)
	}
	for _, user := range []string{"olga", "stan"} {
		s.call(user, "GET /agents", "").expect(200, "!shop")
		s.call(user, "PATCH /agents/shop", `{"owner":"`+user+`"}`).expect(404)
	}
	s.call("vi", "PATCH /agents/shop", `{"owner":"vi"}`).expect(403)
	s.call("ed", "PATCH /agents/shop", `{"owner":"ed"}`).expect(403)
	s.call("ed", "PATCH /agents/shop", `{"greeting":"Hi"}`).expect(200, `"orphaned":true`)

	// A right guess at the instructions is refused as a wrong one is.
	for _, patch := range []string{`{}`, `{"owner":"ana","public":true}`, `{"owner":"ana","instructions":"Private words."}`} {
		s.call("root", "PATCH /agents/shop", patch).expect(403, "only the owner")
	}
	s.call("root", "PATCH /agents/shop", `{"owner":"anna"}`).expect(400, `"path":"owner"`)
	s.call("root", "PATCH /agents/shop", strings.Replace(listed, `"cy"`, `"ana"`, 1)).expect(200, "!orphaned", "!Private words")
	s.call("root", "GET /agents/shop", "").expect(404)
	s.call("ana", "GET /agents/shop", "").expect(200, `"role":"owner"`, "Private words", "refund")
}

func TestAnAdminWithARoleReassignsAnOrphan(t *testing.T) {
	for _, sharing := range []string{`{"public":true}`, `{"sharing":{"editors":["root"]}}`} {
		s := newSite(t)
		key := s.call("root", "POST /keys", `{"user":"cy"}`).expect(201)
		s.send(key.field("key"), "POST /agents", "", `{"id":"desk",`+sharing[1:]).expect(201)
		s.call("root", "PATCH /agents/desk", `{"owner":"ana"}`).expect(403)
		s.call("root", "DELETE /keys/"+key.field("id"), "").expect(204)
		s.call("root", "PATCH /agents/desk", `{"owner":"ana","markings":["x"]}`).expect(403)
		s.call("root", "PATCH /agents/desk", `{"owner":"ana"}`).expect(200, `"owner":"ana"`)
	}
}

func TestEditorsAreWarnedOfLikelyMistakes(t *testing.T) {
	s := newSite(t)
	s.call("ana", "GET /agents/shop", "").expect(200, "!warnings")
	const patch = `{"sharing":{"viewers":["vi","olga"]},
		"tools":[{"name":"t","type":"action","url":"https://api.example/","headers":{"K":"Bearer ${SHOP_TOKEN}"}}]}`
	shown := s.call("ana", "PATCH /agents/shop", patch).
		expect(200, `"path":"sharing.viewers[1]"`, `!"path":"sharing.viewers[0]"`).
		expect(200, `"path":"tools[0].headers.K"`, "!SHOP_TOKEN").Body.String()
	s.call("ana", "PATCH /agents/shop", shown).expect(200, shown)
	s.call("vi", "GET /agents/shop", "").expect(200, "!warnings")
	s.call("root", "POST /keys", `{"user":"olga"}`).expect(201)
	s.call("ed", "GET /agents/shop", "").expect(200, `!"path":"sharing`)
}
