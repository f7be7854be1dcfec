package rest

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/builtin"
	"github.com/turnway/turnway/internal/tools/connector"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/db/vault"
	"github.com/turnway/turnway/internal/knowledge"
	"github.com/turnway/turnway/internal/test/testenv"
)

// A site has the agent "shop", which ana owns, ed edits and vi views, and the
// config file's agent "fixed". root is an admin, stan a stranger, and olga an
// admin of another account.
type site struct {
	t       *testing.T
	api     *API
	handler http.Handler
}

const shopAgent = `{"id":"shop","instructions":"Private words.","sharing":{"editors":["ed"],"viewers":["vi"]},"tools":[
	{"name":"refund","type":"action","url":"https://api.example/","headers":{"Authorization":"s3cret"}},
	{"name":"mail","type":"user_connectors","url":"https://mcp.example/"}]}`

func secretOf(user string) string { return user + "-0123456789abcdef" }

func newSite(t *testing.T) *site {
	d := testenv.OpenDB(t, testenv.SQLitePath(t))
	v, err := vault.Open(t.Context(), d, "")
	if err != nil {
		t.Fatal(err)
	}
	users := []keys.Configured{
		{User: "ana"}, {User: "ed"}, {User: "vi"}, {User: "stan"},
		{User: "root", Admin: true}, {User: "olga", Account: "other", Admin: true},
	}
	for i := range users {
		users[i].Key = secretOf(users[i].User)
	}
	catalog := agent.Catalog{Roles: []string{"default"}, Tools: builtin.Backends().Tools}
	api := &API{
		Agents:         agent.NewRegistry(d, v, []*agent.Agent{{ID: "fixed"}}, catalog),
		Keys:           keys.NewStore(d, users),
		Credentials:    connector.NewCredentials(d, v),
		Knowledge:      knowledge.New(d, nil, nil),
		Logger:         slog.New(slog.DiscardHandler),
		RequestBytes:   4096,
		OnAgentDeleted: func(context.Context, *agent.Agent) error { return nil },
	}
	t.Cleanup(api.Knowledge.Close)
	api.Guard = &access.Guard{Keys: api.Keys, Agents: api.Agents}
	s := &site{t, api, api.Handler()}
	s.call("ana", "POST /agents", shopAgent).expect(201, `"role":"owner"`)
	return s
}

type answer struct {
	*httptest.ResponseRecorder
	t     *testing.T
	asked string
}

func (s *site) call(user, route, body string) answer {
	return s.send(secretOf(user), route, "application/json", body)
}

func (s *site) send(secret, route, contentType, body string) answer {
	method, path, _ := strings.Cut(route, " ")
	r := httptest.NewRequest(method, Prefix+path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+secret)
	r.Header.Set("Content-Type", contentType)
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return answer{w, s.t, route + " with key " + secret}
}

// expect checks the status, and that the body has each text, or with a leading ! lacks it.
func (a answer) expect(status int, texts ...string) answer {
	a.t.Helper()
	ok := a.Code == status
	for _, text := range texts {
		text, lacks := strings.CutPrefix(text, "!")
		ok = ok && strings.Contains(a.Body.String(), text) != lacks
	}
	if !ok {
		a.t.Errorf("%s: got %d %s, want %d and %q", a.asked, a.Code, a.Body, status, texts)
	}
	return a
}

// field gives a text of the body's top level.
func (a answer) field(key string) string {
	var body map[string]any
	if err := json.Unmarshal(a.Body.Bytes(), &body); err != nil {
		a.t.Fatalf("%s: %v", a.asked, err)
	}
	text, _ := body[key].(string)
	return text
}

func TestBadRequestsGetJSONThatNamesTheCause(t *testing.T) {
	s := newSite(t)
	s.send("", "GET /agents", "", "").expect(401, "Authorization: Bearer")
	s.call("ana", "GET /agents/shop/nothing", "").expect(404, `"code":"NOT_FOUND"`)
	s.call("ana", "GET /", "").expect(404, `"code":"NOT_FOUND"`)
	s.call("ana", "GET /agents/%00%ff", "").expect(404)
	s.call("root", "DELETE /keys/%00%ff", "").expect(404)
	if allow := s.call("ana", "PUT /agents", "").expect(405, "takes GET, POST").Header().Get("Allow"); allow != "GET, POST" {
		t.Errorf("Allow = %q", allow)
	}
	s.call("ana", "POST /agents", `{"id":`).expect(400, "not valid JSON")
	s.call("ana", "POST /agents", `{"id":"a","tools":[{"name":7}]}`).expect(400, `"path":"tools[0].name"`)
	s.call("ana", "POST /agents", `{"id":"`+strings.Repeat("a", 5000)+`"}`).expect(413, "4096")
	s.call("ana", "POST /agents", "\ufeff{\"id\":\"a\"}\r\n").expect(201)
	s.call("ana", "GET /agents?pageSize=0", "").expect(400, "pageSize")
	s.call("ana", "GET /agents?pageToken=nonsense", "").expect(400, "pageToken")
}

func TestWhatNotEvenAnEditorOrAnAdminMayChange(t *testing.T) {
	s := newSite(t)
	for _, test := range []struct {
		route, body string
		want        [6]int // for olga, root, stan, vi, ed and ana
	}{
		{"PATCH /agents/shop", `{"visitorSecret":"0123456789abcdef"}`, [6]int{404, 404, 404, 403, 403, 200}},
		{"PATCH /agents/fixed", `{}`, [6]int{404, 409, 404, 404, 404, 404}},
		{"DELETE /agents/fixed", "", [6]int{404, 409, 404, 404, 404, 404}},
		{"POST /keys", `{"user":"x","account":"default"}`, [6]int{403, 201, 403, 403, 403, 403}},
		{"DELETE /keys/config_1", "", [6]int{404, 409, 403, 403, 403, 403}},
	} {
		s.call("nobody", test.route, test.body).expect(401)
		for i, user := range []string{"olga", "root", "stan", "vi", "ed", "ana"} {
			s.call(user, test.route, test.body).expect(test.want[i], "!s3cret")
		}
	}
}
