package tools

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"unicode/utf8"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newRunner(t testing.TB, o Options) *Runner {
	r := NewRunner(o)
	t.Cleanup(r.Close)
	return r
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// offer resolves one valid definition, and passes it through JSON as a review does.
func offer(t *testing.T, r *Runner, def Definition, s Scope) Tool {
	t.Helper()
	if err := Validate([]Definition{def}, s.Objects); err != nil {
		t.Fatal(err)
	}
	tools, problems := r.Resolve(t.Context(), []Definition{def}, s)
	if len(tools) != 1 || problems != nil {
		t.Fatalf("Resolve = %v, %v", tools, problems)
	}
	var kept Tool
	data, _ := json.Marshal(tools[0])
	if err := json.Unmarshal(data, &kept); err != nil {
		t.Fatal(err)
	}
	return kept
}

func read(url string) Definition {
	return Definition{Name: "look", Type: TypeFunction, URL: url, Method: "get", Trusted: true}
}

func write(url string) Definition {
	return Definition{Name: "refund", Type: TypeAction, URL: url, Trusted: true}
}

func run(ctx context.Context, t *testing.T, def Definition, args string) Result {
	t.Helper()
	r := newRunner(t, Options{})
	return r.Run(ctx, offer(t, r, def, Scope{}), "call_1", []byte(args), Scope{})
}

func expect(t *testing.T, got Result, status, part string) {
	t.Helper()
	if got.Status != status || !strings.Contains(string(got.Output), part) || !json.Valid(got.Output) || !utf8.Valid(got.Output) {
		t.Errorf("got %s %.400s, want %s with %s", got.Status, got.Output, status, part)
	}
}

func hangUp(w http.ResponseWriter) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		conn.Close()
	}
}
