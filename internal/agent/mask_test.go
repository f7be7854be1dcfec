package agent_test

import (
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/test/testenv"
	"github.com/turnway/turnway/internal/tools"
)

const loginTool = `{"name":"t","type":"action","url":"https://ana:s3cret@api.example/"}`

// maskedPlaces gives each place of shop that has a mask as a patch, in which VALUE stands for the mask.
var maskedPlaces = map[string]string{
	"visitorSecret": `{"visitorSecret":"VALUE"}`,
	"tools[0].headers.Authorization": `{"tools":[
		{"name":"refund","type":"action","url":"https://api.example/refunds","headers":{"Authorization":"VALUE"}}]}`,
	"tools[0].headers.x-key": `{"tools":[
		{"name":"mail","type":"user_connectors","url":"https://mcp.example/","headers":{"x-key":"VALUE"}}]}`,
	"tools[0].url": `{"tools":[{"name":"order","type":"function","url":"https://api.example/orders?api_key=VALUE"}]}`,
	"profiles.eu.tools[0].headers.X-Key": `{"profiles":{"eu":{"tools":[
		{"name":"refund","type":"action","url":"https://eu.example/","headers":{"X-Key":"VALUE"}}]}}}`,
	"profiles.login.tools[0].url": `{"profiles":{"login":{"tools":[{"name":"t","type":"action","url":"https://VALUE@api.example/"}]}}}`,
}

func shopWithLogin(t *testing.T) (*agent.Registry, *agent.Agent) {
	r := newRegistry(t, testenv.SQLitePath(t))
	return r, create(t, r, strings.Replace(shop, `"profiles":{`, `"profiles":{"login":{"tools":[`+loginTool+`]},`, 1))
}

func TestAnEditedMaskNeverReplacesASecret(t *testing.T) {
	r, before := shopWithLogin(t)
	const token = "n3w-token-0123456789"
	edits := []string{
		"Bearer ********", "********" + token, token + "********", "****" + token + "****", " ********", "*********",
		"****************", "*******", "**", "*", "*" + token, token + "*", "Bearer *" + token, "%2A%2A%2A%2A%2A%2A%2A%2A",
	}
	for path, patch := range maskedPlaces {
		for _, edit := range edits {
			_, _, err := r.Update(t.Context(), "shop", []byte(strings.Replace(patch, "VALUE", edit, 1)), allowAll)
			if strictjson.Path(err) != path || !strings.Contains(err.Error(), "mask") || strings.Contains(err.Error(), token) {
				t.Errorf("%q at %s: %v", edit, path, err)
			}
		}
	}
	if after, err := r.Get(t.Context(), "shop"); err != nil || encode(after) != encode(before) {
		t.Errorf("stored as %s, %v", encode(after), err)
	}
}

func TestASecretMayHoldAnAsterisk(t *testing.T) {
	for path, patch := range maskedPlaces {
		r, _ := shopWithLogin(t)
		const secret = "pa*ss**word-0123456789"
		a, _, err := r.Update(t.Context(), "shop", []byte(strings.Replace(patch, "VALUE", secret, 1)), allowAll)
		if err != nil || !strings.Contains(encode(a), secret) {
			t.Errorf("at %s: %v", path, err)
		}
	}

	r, _ := shopWithLogin(t)
	for _, value := range []string{"*/*", "text/*", "application/json, */*"} {
		patch := strings.Replace(maskedPlaces["tools[0].headers.Authorization"], "VALUE", value, 1)
		if _, _, err := r.Update(t.Context(), "shop", []byte(patch), allowAll); err != nil {
			t.Errorf("%q: %v", value, err)
		}
	}
	create(t, r, `{"id":"new","visitorSecret":"*0123456789abcdef*"}`)
}

func TestAMaskIsRefusedWhereNothingIsStored(t *testing.T) {
	r, a := shopWithLogin(t)
	const tool = `"tools":[{"name":"refund","type":"action","url":"https://api.example/","headers":{"Authorization":"Bearer ********"}}]`
	_, createErr := r.Create(t.Context(), []byte(`{"id":"a",`+tool+`}`), "acme", "ana")
	_, overlayErr := r.Overlay(a, []byte(`{`+tool+`}`), "acme", "ana")
	masked := map[string]string{"Authorization": agent.Mask}
	joining := tools.Definition{Name: "t", Type: "action", URL: "https://api.example/", Headers: masked}
	for _, err := range []error{createErr, overlayErr, r.ValidateTools([]tools.Definition{joining}, nil)} {
		if !strings.HasSuffix(strictjson.Path(err), "tools[0].headers.Authorization") {
			t.Errorf("got %v", err)
		}
	}
}
