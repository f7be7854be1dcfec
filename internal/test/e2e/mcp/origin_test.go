package mcp_test

import (
	"net/http"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

const (
	inspector = "http://localhost:6274"
	publicURL = "https://chat.example"
)

func allowInspector(s *gt.Setup) {
	s.Config["publicUrl"] = publicURL
	s.Config["mcp"] = object{"allowedOrigins": list{inspector}}
}

// A page sends ana's requests to the node with the headers that a browser would add.
type page struct{ origin, host string }

func (p page) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("Origin", p.origin)
	r.Host = p.host
	return bearer(gt.KeyOf("ana")).RoundTrip(r)
}

func (p page) transport(node *gt.Node) sdk.Transport {
	return &sdk.StreamableClientTransport{Endpoint: node.URL + "/mcp", HTTPClient: &http.Client{Transport: p}}
}

func (f *fixture) fetch(method string, header http.Header) gt.Response {
	f.t.Helper()
	response, err := gt.Fetch(method, f.node.URL+"/mcp", header, "")
	must(f.t, err)
	return response
}

func TestOnlyAllowedPagesConnect(t *testing.T) {
	t.Parallel()
	f := newFixture(t, allowInspector)
	for _, allowed := range []page{{origin: f.node.URL}, {origin: inspector}, {origin: publicURL}, {publicURL, "chat.example"}} {
		connectOver(t, allowed.transport(f.node), nil).call("get_ui_engine_spec", nil)
	}
	rebound := page{"http://rebound.example", "rebound.example"}
	_, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), rebound.transport(f.node), nil)
	if err == nil {
		t.Fatal("a page connected after DNS rebinding")
	}
	contains(t, err.Error(), "Forbidden")
}

func TestAnotherOriginIsForbiddenOnEveryMethod(t *testing.T) {
	t.Parallel()
	f := newFixture(t, allowInspector)
	for _, method := range []string{"GET", "POST", "DELETE", "OPTIONS", "PUT"} {
		for _, origins := range [][]string{{"https://else.example"}, {"null"}, {""}, {inspector, "https://else.example"}} {
			for _, key := range []string{gt.KeyOf("ana"), "a-wrong-key-0123456789"} {
				got := f.fetch(method, http.Header{"Origin": origins, "Authorization": {"Bearer " + key}})
				if got.Status != http.StatusForbidden || got.Header.Get("Access-Control-Allow-Origin") != "" {
					t.Errorf("%s from %q gave %+v", method, origins, got)
				}
				contains(t, got.Body, "FORBIDDEN", "mcp.allowedOrigins")
			}
		}
	}
}

func TestAnAllowedPageGetsCORSAndStillNeedsAKey(t *testing.T) {
	t.Parallel()
	const asked = "authorization,content-type,mcp-protocol-version"
	f := newFixture(t, allowInspector)
	preflight := f.fetch("OPTIONS", http.Header{
		"Origin": {inspector}, "Access-Control-Request-Method": {"POST"}, "Access-Control-Request-Headers": {asked},
	})
	if preflight.Status != http.StatusNoContent || preflight.Header.Get("Access-Control-Allow-Origin") != inspector {
		t.Errorf("the preflight gave %+v", preflight)
	}
	contains(t, preflight.Header.Get("Access-Control-Allow-Headers"), asked)
	contains(t, preflight.Header.Get("Access-Control-Allow-Methods"), "POST")

	keyless := f.fetch("POST", http.Header{"Origin": {inspector}})
	if keyless.Status != http.StatusUnauthorized || keyless.Header.Get("Access-Control-Allow-Origin") != inspector {
		t.Errorf("a call without a key gave %+v", keyless)
	}
}
