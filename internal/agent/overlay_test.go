package agent_test

import (
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/base/strictjson"
)

func TestOverlayChangesBehaviourButNotAccess(t *testing.T) {
	r, base := configuredShop(t)
	before := encode(base)
	const data = `{"ID":"shop","vg_instructions":"Rhyme.","vg_enableUIEngine":true,"theme":"blue","tools":null,
		"id":"x","owner":"bo","Owner":"bo",
		"account":"b","public":true,"markings":[],"sharing":{"editors":["bo"]},"knowledge":["kb"],"visitorSecret":"0123456789abcdef",
		"profiles":{"eu":{"tools":[{"name":"t","type":"function","url":"https://other.example/"}]}}}`
	got, err := r.Overlay(base, []byte(data), "default", "bo")
	if err != nil {
		t.Fatal(err)
	}
	want := *base
	want.Instructions = "Rhyme."
	want.UIEngine = true
	if encode(got) != encode(&want) || !got.Tools[0].Trusted || encode(base) != before {
		t.Errorf("overlay gave %s", encode(got))
	}

	const draft = `{"ID":"draft","public":true,"tools":[{"name":"t","type":"function","url":"https://a.example/"}]}`
	whole, err := r.Overlay(nil, []byte(draft), "acme", "bo")
	if err != nil {
		t.Fatal(err)
	}
	isCallers := whole.Owner == "bo" && whole.Account == "acme" && !whole.Public
	if whole.ID != "draft" || !isCallers || whole.Tools[0].Trusted || whole.Model != "default" {
		t.Errorf("a whole definition gave %+v, %v", whole, err)
	}
	if _, err := r.Overlay(base, []byte(`{"ID":"shop","model":"big"}`), "default", "bo"); strictjson.Path(err) != "agentData.model" {
		t.Errorf("an unknown role: %v", err)
	}
}

func TestOverlaidToolsKeepTrustAndSecretsTogether(t *testing.T) {
	r, base := configuredShop(t)
	draft := `{"ID":"shop","tools":` + string(jsonx.Must(base.Redacted().Tools)) + `}`
	for name, test := range map[string]struct {
		from, to string
		tool     int
		keeps    bool
	}{
		"a write as it was":         {tool: 0, keeps: true},
		"a read as it was":          {tool: 1, keeps: true},
		"a write on another path":   {from: "example/" + agent.Mask, to: "example/v2", keeps: true},
		"a write at another origin": {from: "api.example/" + agent.Mask, to: "other.example/"},
		"a write made a read": {
			from: `"action","url":"https://api.example/` + agent.Mask,
			to:   `"function","url":"https://api.example/refunds`,
		},
		"a read aimed at a write":  {from: "/orders?format=json&api_key=" + agent.Mask, to: "/refunds", tool: 1},
		"a connector's write read": {from: `["list"]`, to: `["send"]`, tool: 2},
	} {
		if !strings.Contains(draft, test.from) {
			t.Fatalf("%s: the draft has no %s", name, test.from)
		}
		got, err := r.Overlay(base, []byte(strings.Replace(draft, test.from, test.to, 1)), "default", "bo")
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		def := got.Tools[test.tool]
		text := string(jsonx.Must(def))
		hasSecret := strings.Contains(text, "s3cret")
		if def.Trusted != test.keeps || hasSecret != test.keeps || strings.Contains(text, agent.Mask) {
			t.Errorf("%s: got %+v", name, def)
		}
	}
}

func TestProfiles(t *testing.T) {
	r, configured := configuredShop(t)
	stored := create(t, r, strings.Replace(shop, `"shop"`, `"stored"`, 1))
	for _, base := range []*agent.Agent{configured, stored} {
		terse, err := r.WithProfile(base, "terse")
		if err != nil || terse.Instructions != "Be brief." || len(terse.Tools) != 3 || terse.Tools[0].Trusted != base.ReadOnly {
			t.Errorf("%s, terse: %+v, %v", base.ID, terse, err)
		}
		eu, err := r.WithProfile(base, "eu")
		if err != nil || eu.Instructions != "Help." || eu.Tools[0].Headers["X-Key"] != "s3cret-5" || eu.Tools[0].Trusted != base.ReadOnly {
			t.Errorf("%s, eu: %+v, %v", base.ID, eu, err)
		}
	}
	if _, err := r.WithProfile(stored, "loud"); err == nil || !strings.Contains(err.Error(), "it has eu, terse") {
		t.Errorf("an unknown profile: %v", err)
	}
}

func TestHasID(t *testing.T) {
	for data, want := range map[string]string{`{"ID":"a"}`: "a", `{"id":"a"}`: "", `{"ID":null}`: "", `{"ID":7}`: "", `"a"`: "", ``: ""} {
		if id, ok := agent.HasID([]byte(data)); id != want || ok != (want != "") {
			t.Errorf("HasID(%s) = %q, %v", data, id, ok)
		}
	}
}
