package connector_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/connector"
	"github.com/turnway/turnway/internal/tools/remote"
	tt "github.com/turnway/turnway/internal/tools/toolstest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/db/vault"
	"github.com/turnway/turnway/internal/test/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var ana = tools.Scope{Account: "shop", AgentID: "support", Owner: "ana"}

func newCredentials(t *testing.T, target string) *connector.Credentials {
	d := testenv.OpenDB(t, target)
	v, err := vault.Open(t.Context(), d, "")
	if err != nil {
		t.Fatal(err)
	}
	return connector.NewCredentials(d, v)
}

func put(t *testing.T, c *connector.Credentials, user string, def tools.Definition, token string) {
	t.Helper()
	if err := c.Put(t.Context(), ana.Account, user, ana.AgentID, def, token); err != nil {
		t.Fatal(err)
	}
}

// A tracker is a real MCP server. A call's arguments can tell it to misbehave.
type tracker struct {
	def          tools.Definition
	lists, calls atomic.Int32
}

func newTracker(t *testing.T, options *mcp.StreamableHTTPOptions) *tracker {
	server := mcp.NewServer(&mcp.Implementation{Name: "tracker"}, nil)
	for _, name := range []string{"issues.list", "issues_list", strings.Repeat("x", 100)} {
		definition := &mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}}
		server.AddTool(definition, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			args := string(req.Params.Arguments)
			if strings.Contains(args, "protocol") {
				return nil, errors.New("no such project")
			}
			user, _, _ := strings.Cut(req.Extra.Header.Get("Authorization"), "-")
			text := req.Params.Name + " for " + user + " " + req.Extra.Header.Get("Authorization")
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: strings.Contains(args, "fail")}, nil
		})
	}
	handler, tr := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options), &tracker{}
	url := tt.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		has := func(word string) bool { return bytes.Contains(body, []byte(`"`+word+`"`)) }
		if has("tools/list") {
			tr.lists.Add(1)
		} else if has("tools/call") {
			tr.calls.Add(1)
		}
		switch {
		case !strings.HasSuffix(r.Header.Get("Authorization"), "-token") || has("deny"):
			http.Error(w, "unknown token", http.StatusUnauthorized)
		case has("drop"):
			tt.HangUp(w)
		case has("cut"):
			w.Header().Set("Content-Type", "text/event-stream")
		case has("move"):
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		default:
			handler.ServeHTTP(w, r)
		}
	})
	tr.def = tools.Definition{Name: "tracker", Type: tools.TypeConnectors, URL: url, Read: []string{"issues.list"}, Trusted: true}
	return tr
}

func TestConnector(t *testing.T) {
	for name, options := range map[string]*mcp.StreamableHTTPOptions{"sessions": nil, "stateless": {Stateless: true, JSONResponse: true}} {
		t.Run(name, func(t *testing.T) {
			tr := newTracker(t, options)
			credentials := newCredentials(t, testenv.SQLitePath(t))
			r := tt.NewRegistry(t, tt.Options{Credentials: credentials})
			put(t, credentials, "ana", tr.def, " Bearer ana-token\n")
			put(t, credentials, "bo", tr.def, "bo-token")
			r.Resolve(t.Context(), []tools.Definition{tr.def}, ana)
			offered, problems := r.Resolve(t.Context(), []tools.Definition{tr.def}, ana)
			if len(offered) != 3 || problems != nil || tr.lists.Load() != 1 {
				t.Fatalf("%d tools, %v, after %d listings", len(offered), problems, tr.lists.Load())
			}
			list := offered[0]
			create := offered[1]
			if list.Name != "tracker_issues_list" || create.Name == list.Name || len(offered[2].Name) != tools.MaxNameLength ||
				list.Confirm || !create.Write || !create.Confirm || !create.OwnerMayConfirm {
				t.Errorf("tools = %+v", offered)
			}
			bo := ana
			sandbox := ana
			bo.Owner = "bo"
			sandbox.Sandbox = true
			tt.Expect(t, r.Run(t.Context(), list, "c", nil, ana), tools.StatusOK, "issues.list for Bearer ana Bearer "+remote.Mask)
			tt.Expect(t, r.Run(t.Context(), list, "c", nil, bo), tools.StatusOK, "for Bearer bo ")
			tr.calls.Store(0)
			tt.Expect(t, r.Run(t.Context(), create, "c", nil, sandbox), tools.StatusOK, "simulated")
			for how, want := range map[string]string{
				"well":     tools.StatusOK,
				"fail":     tools.StatusError,
				"protocol": tools.StatusError,
				"deny":     tools.StatusError,
				"move":     tools.StatusError,
				"drop":     tools.StatusUnknown,
				"cut":      tools.StatusUnknown,
			} {
				got := r.Run(t.Context(), create, "c", []byte(`{"how":"`+how+`"}`), ana)
				if n := tr.calls.Swap(0); n != 1 || got.Status != want || bytes.Contains(got.Output, []byte("ana-token")) {
					t.Errorf("%s: %s %s after %d calls, want %s", how, got.Status, got.Output, n, want)
				}
			}
			put(t, credentials, "ana", tr.def, "revoked")
			tt.Expect(t, r.Run(t.Context(), create, "c", nil, ana), tools.StatusError, "nothing was sent")
		})
	}
}

func TestAConnectorThatCannotBeListedIsAProblem(t *testing.T) {
	tr := newTracker(t, nil)
	credentials := newCredentials(t, testenv.SQLitePath(t))
	r := tt.NewRegistry(t, tt.Options{Credentials: credentials})
	moved := tr.def
	guarded := tr.def
	down := tr.def
	moved.URL = tt.Serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the token went to a new origin") })
	guarded.Trusted = false
	down.Name, down.URL = "down", tt.Serve(t, func(w http.ResponseWriter, _ *http.Request) { tt.HangUp(w) })
	put(t, credentials, "ana", tr.def, "ana-token")
	put(t, credentials, "ana", down, "ana-token")
	for _, c := range []struct {
		def         tools.Definition
		owner, want string
	}{
		{tr.def, "", "no credential"}, {tr.def, "bo", "no credential"}, {moved, "ana", "no credential"},
		{guarded, "ana", "egress.allow"}, {down, "ana", "could not be listed"},
	} {
		s := ana
		s.Owner = c.owner
		offered, problems := r.Resolve(t.Context(), []tools.Definition{c.def, tt.Write("https://shop.example/")}, s)
		if len(offered) != 1 || len(problems) != 1 || !strings.Contains(problems[0].Error(), c.want) {
			t.Errorf("%d tools and %v, want %q", len(offered), problems, c.want)
		}
	}
}

func TestConnectorContent(t *testing.T) {
	for text, want := range map[string]string{"": `{"n":1}`, `{"n": 1}`: `{"n": 1}`, "one": `{"data":{"n":1},"text":"one"}`} {
		result := &mcp.CallToolResult{
			Content:           []mcp.Content{&mcp.TextContent{Text: text}},
			StructuredContent: map[string]any{"n": 1},
		}
		if got := connector.Content(result); string(got) != want {
			t.Errorf("with text %q: %s", text, got)
		}
	}
}

func TestCredentials(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		c := newCredentials(t, fresh(t))
		ctx := t.Context()
		def := tools.Definition{Name: "tracker", Type: tools.TypeConnectors, URL: "https://Tracker.example/mcp"}
		has := func(account, user, url string, want bool) {
			t.Helper()
			if got, _ := c.Has(ctx, account, user, ana.AgentID, tools.Definition{Name: def.Name, URL: url}); got != want {
				t.Errorf("Has(%s, %s, %s) = %v", account, user, url, got)
			}
		}
		for _, user := range []string{"ana", "bo", "cy"} {
			put(t, c, user, def, user+"-token")
		}
		has("shop", "ana", "https://tracker.example:443/v2", true)
		has("shop", "ana", "http://tracker.example/mcp", false)
		has("other", "ana", def.URL, false)

		var stored []byte
		const query = `SELECT token FROM connector_credentials WHERE owner = 'ana'`
		if _, err := c.DB().Row(ctx, query, nil, &stored); err != nil || bytes.Contains(stored, []byte("token")) {
			t.Errorf("stored %q, %v", stored, err)
		}
		_, copied := c.DB().Exec(ctx, `UPDATE connector_credentials SET token = $1 WHERE owner = 'cy'`, stored)
		has("shop", "cy", def.URL, false)

		deleted := c.Delete(ctx, "shop", "ana", ana.AgentID, def)
		has("shop", "ana", def.URL, false)
		has("shop", "bo", def.URL, true)
		if err := errors.Join(copied, deleted, c.DeleteAgent(ctx, "shop", ana.AgentID)); err != nil {
			t.Fatal(err)
		}
		has("shop", "bo", def.URL, false)
		if err := c.Put(ctx, "shop", "ana", ana.AgentID, def, "two\r\nlines"); !fault.Is(err, fault.InvalidRequest) {
			t.Errorf("a token with a line break: %v", err)
		}
	})
}
