package agent_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/builtin"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/db/vault"
	"github.com/turnway/turnway/internal/test/testenv"
)

// shop has a secret in every place that can hold one; each has "s3cret" in it.
const shop = `{"id":"shop","instructions":"Help.","visitorSecret":"visitor-s3cret-0123","markings":["billing"],"tools":[
	{"name":"refund","type":"action","url":"https://api.example/refunds","headers":{"Authorization":"Bearer s3cret-1"}},
	{"name":"order","type":"function","method":"GET","url":"https://api.example/orders?format=json&api_key=s3cret-2",
		"headers":{"X-Key":"s3cret-3"}},
	{"name":"mail","type":"user_connectors","url":"https://mcp.example/","read":["list"],"headers":{"X-Key":"s3cret-4"}}],
	"profiles":{"terse":{"instructions":"Be brief."},
		"eu":{"tools":[{"name":"refund","type":"action","url":"https://eu.example/","headers":{"X-Key":"s3cret-5"}}]}}}`

func newRegistry(t *testing.T, target string, fromConfig ...*agent.Agent) *agent.Registry {
	t.Helper()
	d := testenv.OpenDB(t, target)
	v, err := vault.Open(t.Context(), d, "")
	if err != nil {
		t.Fatal(err)
	}
	return agent.NewRegistry(d, v, fromConfig, agent.Catalog{Roles: []string{"default", "fast"}, Tools: builtin.Backends().Tools})
}

func create(t *testing.T, r *agent.Registry, definition string) *agent.Agent {
	t.Helper()
	a, err := r.Create(t.Context(), []byte(definition), "acme", "ana")
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func allowAll(_, _ *agent.Agent) error { return nil }

func encode(a *agent.Agent) string { return string(jsonx.Must(a)) }

func TestEveryNodeSeesAChangeAtOnce(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		ctx := t.Context()
		target := fresh(t)
		nodes := []*agent.Registry{newRegistry(t, target), newRegistry(t, target)}
		create(t, nodes[0], shop)
		a, err := nodes[1].Get(ctx, "shop")
		if err != nil || a.Owner != "ana" || a.MaxSteps != 8 || time.Duration(a.ReviewTimeout) != 24*time.Hour || a.Tools[0].Trusted {
			t.Fatalf("Get = %+v, %v", a, err)
		}
		if again, _ := nodes[1].Get(ctx, "shop"); again != a {
			t.Error("an unchanged agent was parsed again")
		}
		var stored []byte
		_, err = testenv.OpenDB(t, target).Row(ctx, `SELECT definition FROM agents`, nil, &stored)
		if err != nil || bytes.Contains(stored, []byte("s3cret")) {
			t.Errorf("stored row = %q, %v", stored, err)
		}

		var writers sync.WaitGroup
		for i := range 10 {
			writers.Go(func() {
				if _, _, err := nodes[i%2].Update(ctx, "shop", fmt.Appendf(nil, `{"variables":{"v%d":1}}`, i), allowAll); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		if list, err := nodes[1].List(ctx, "acme"); err != nil || len(list) != 1 || len(list[0].Variables) != 10 {
			t.Fatalf("after 10 racing patches: %s, %v", jsonx.Must(list), err)
		}
		if list, _ := nodes[1].List(ctx, "other"); len(list) != 0 {
			t.Error("another account lists the agent")
		}
		if _, err := nodes[1].Create(ctx, []byte(`{"id":"shop"}`), "other", "bo"); !fault.Is(err, fault.Conflict) {
			t.Errorf("taking a used id: %v", err)
		}

		if err := nodes[0].Delete(ctx, a); err != nil {
			t.Fatal(err)
		}
		for _, id := range []string{"shop", "bad\x00\xff"} {
			if _, err := nodes[1].Get(ctx, id); !fault.Is(err, fault.NotFound) {
				t.Errorf("Get(%q): %v", id, err)
			}
		}
	})
}

func TestInvalidDefinitionsNameTheirPath(t *testing.T) {
	r := newRegistry(t, testenv.SQLitePath(t))
	for _, test := range [][2]string{
		{`"id":null`, "id"},
		{`"id":"keys"`, "id"},
		{`"id":"a/b"`, "id"},
		{`"Public":true`, "Public"},
		{`"public":"yes"`, "public"},
		{`"account":"other"`, "account"},
		{`"owner":"bo"`, "owner"},
		{`"knowledge":["kb"]`, "knowledge"},
		{`"model":"big"`, "model"},
		{`"whenBusy":"wait"`, "whenBusy"},
		{`"reviewTimeout":5`, "reviewTimeout"},
		{`"visitorSecret":"********"`, "visitorSecret"},
		{`"sharing":{"editors":["bo",""]}`, "sharing.editors[1]"},
		{`"allowedOrigins":["https://a.example/page"]`, "allowedOrigins[0]"},
		{`"allowedUrls":["a.example"]`, "allowedUrls[0]"},
		{`"tools":[{"name":"t","type":"action","url":"https://a.example","mode":"auto"}]`, "tools[0].mode"},
		{`"tools":[{"name":"t","type":"action","url":"https://a.example","Trusted":true}]`, "tools[0].Trusted"},
		{`"tools":[{"name":"t","type":"action","url":"https://a.example","headers":{"K":"********"}}]`, "tools[0].headers.K"},
		{`"nodes":[{"id":"n","model":"big"}]`, "nodes[0].model"},
		{`"nodes":[{"id":"n","childrenNodes":[{"nodeId":"gone"}]}]`, "nodes[0].childrenNodes[0].nodeId"},
		{`"profiles":{"p":7}`, "profiles.p"},
		{`"profiles":{"p":{"public":true}}`, "profiles.p.public"},
		{`"profiles":{"p":{"tools":[{"name":"t","type":"action"}]}}`, "profiles.p.tools[0].url"},
	} {
		_, err := r.Create(t.Context(), []byte(`{"id":"a",`+test[0]+`}`), "acme", "ana")
		if !fault.Is(err, fault.InvalidRequest) || strictjson.Path(err) != test[1] {
			t.Errorf("%s: %v, want a fault at %s", test[0], err, test[1])
		}
	}
	deep := `{"id":"a","variables":` + strings.Repeat(`{"a":`, 5000) + "1" + strings.Repeat("}", 5001)
	for _, body := range []string{"null", "[]", "{", "{\"id\":\"a\",\"name\":\"\xff\"}", deep} {
		if _, err := r.Create(t.Context(), []byte(body), "acme", "ana"); !fault.Is(err, fault.InvalidRequest) {
			t.Errorf("%.30q: %v", body, err)
		}
	}
}

func TestMergePatch(t *testing.T) {
	r := newRegistry(t, testenv.SQLitePath(t))
	create(t, r, `{"id":"a","greeting":"${HOME}","maxSteps":3,"sharing":{"viewers":["bo"]},"variables":{"x":1,"y":2}}`)
	const patch = `{"maxSteps":null,"sharing":{"editors":["cy"]},"variables":{"x":null},"allowedOrigins":["HTTPS://Shop.Example:443/"]}`
	a, _, err := r.Update(t.Context(), "a", []byte(patch), allowAll)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(a.Greeting, a.MaxSteps, a.Sharing, a.Variables, a.AllowedOrigins)
	if got != "${HOME} 8 {[bo] [cy]} map[y:2] [https://shop.example]\n" {
		t.Errorf("patched to %s", got)
	}
	if _, _, err := r.Update(t.Context(), "a", []byte(`{"id":"b"}`), allowAll); strictjson.Path(err) != "id" {
		t.Errorf("renaming: %v", err)
	}
}

func TestSecretsFollowOnlyTheirOwnTool(t *testing.T) {
	for name, test := range map[string]struct {
		from, to string
		dropped  []string
		refused  string
	}{
		"nothing changes": {},
		"another path":    {from: "/orders?", to: "/v2/orders?"},
		"another origin": {
			from:    "https://api.example/refunds",
			to:      "https://other.example/refunds",
			dropped: []string{"tools[0].headers.Authorization"},
		},
		"another scheme": {
			from:    "https://api.example/refunds",
			to:      "http://api.example/refunds",
			dropped: []string{"tools[0].headers.Authorization"},
		},
		"a profile's origin":     {from: "eu.example", to: "eu.example:8443", dropped: []string{"profiles.eu.tools[0].headers.X-Key"}},
		"a write becomes a read": {from: `"type":"action"`, to: `"type":"function"`, dropped: []string{"tools[0].headers.Authorization"}},
		"a connector reads more": {from: `["list"]`, to: `["list","send"]`, dropped: []string{"tools[2].headers.X-Key"}},
		"a URL's secret moves":   {from: "api.example/orders", to: "other.example/orders", refused: "tools[1].url"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRegistry(t, testenv.SQLitePath(t))
			shown := encode(create(t, r, shop).Redacted())
			if strings.Contains(shown, "s3cret") || !strings.Contains(shown, "format=json") {
				t.Fatalf("shown as %s", shown)
			}
			a, dropped, err := r.Update(t.Context(), "shop", []byte(strings.Replace(shown, test.from, test.to, 1)), allowAll)
			if strictjson.Path(err) != test.refused || !slices.Equal(dropped, test.dropped) {
				t.Fatalf("Update dropped %v, %v", dropped, err)
			}
			if test.refused == "" && (strings.Count(encode(a), "s3cret") != 6-len(dropped) || strings.Contains(encode(a), agent.Mask)) {
				t.Errorf("stored as %s", encode(a))
			}
		})
	}
}

func configuredShop(t *testing.T) (*agent.Registry, *agent.Agent) {
	t.Helper()
	written := &agent.Agent{FromEnvironment: map[string]bool{"https://api.example/refunds": true}}
	if err := json.Unmarshal([]byte(shop), written); err != nil {
		t.Fatal(err)
	}
	r := newRegistry(t, testenv.SQLitePath(t), written)
	a, err := r.Get(t.Context(), "shop")
	if err != nil {
		t.Fatal(err)
	}
	return r, a
}

func TestConfiguredAgentsAreTrustedAndReadOnly(t *testing.T) {
	r, a := configuredShop(t)
	if !a.Tools[0].Trusted || a.Account != "default" || a.Redacted().Tools[0].URL != "https://api.example/"+agent.Mask {
		t.Errorf("agent = %+v", a.Redacted())
	}
	_, _, updateErr := r.Update(t.Context(), "shop", []byte(`{}`), allowAll)
	_, createErr := r.Create(t.Context(), []byte(`{"id":"shop"}`), "acme", "ana")
	for _, err := range []error{updateErr, createErr, r.Delete(t.Context(), a)} {
		if !fault.Is(err, fault.Conflict) {
			t.Errorf("got %v, want a conflict", err)
		}
	}
}
