// Package toolstest runs the built-in tool types against servers on loopback.
package toolstest

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/turnway/turnway/internal/base/egress"
	"github.com/turnway/turnway/internal/builtin"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/connector"
	"github.com/turnway/turnway/internal/tools/crm"
	"github.com/turnway/turnway/internal/tools/remote"
)

// Options are a registry's services. Each may be nil.
type Options struct {
	Egress      *egress.Guard
	Credentials *connector.Credentials
}

// NewRegistry returns the built-in tools, with a CRM that cannot run.
func NewRegistry(t testing.TB, o Options) *tools.Registry {
	transports := remote.NewTransports(o.Egress)
	t.Cleanup(transports.Close)
	connectors := connector.NewClient(transports, o.Credentials)
	t.Cleanup(connectors.Close)
	return builtin.Tools(builtin.ToolServices{CRM: crm.ForChecking(), Transports: transports, Connectors: connectors})
}

// Serve returns the URL of a server that runs until the test ends.
func Serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// Offer resolves one valid definition, and passes it through JSON as a review does.
func Offer(t *testing.T, r *tools.Registry, def tools.Definition, s tools.Scope) tools.Tool {
	t.Helper()
	if err := r.Validate([]tools.Definition{def}, s.Objects); err != nil {
		t.Fatal(err)
	}
	offered, problems := r.Resolve(t.Context(), []tools.Definition{def}, s)
	if len(offered) != 1 || problems != nil {
		t.Fatalf("Resolve = %v, %v", offered, problems)
	}
	var kept tools.Tool
	data, _ := json.Marshal(offered[0])
	if err := json.Unmarshal(data, &kept); err != nil {
		t.Fatal(err)
	}
	return kept
}

// Read defines a GET of url.
func Read(url string) tools.Definition {
	return tools.Definition{Name: "look", Type: tools.TypeFunction, URL: url, Method: "get", Trusted: true}
}

// Write defines a POST to url.
func Write(url string) tools.Definition {
	return tools.Definition{Name: "refund", Type: tools.TypeAction, URL: url, Trusted: true}
}

// Run makes one call with a registry of its own.
func Run(ctx context.Context, t *testing.T, def tools.Definition, args string) tools.Result {
	t.Helper()
	r := NewRegistry(t, Options{})
	return r.Run(ctx, Offer(t, r, def, tools.Scope{}), "call_1", []byte(args), tools.Scope{})
}

// Expect checks a result's status, and that its output is valid and holds part.
func Expect(t *testing.T, got tools.Result, status, part string) {
	t.Helper()
	valid := json.Valid(got.Output) && utf8.Valid(got.Output)
	if got.Status != status || !strings.Contains(string(got.Output), part) || !valid {
		t.Errorf("got %s %.400s, want %s with %s", got.Status, got.Output, status, part)
	}
}

// HangUp closes a request's connection without an answer.
func HangUp(w http.ResponseWriter) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		conn.Close()
	}
}
