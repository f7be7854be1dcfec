// Package agents tests what an agent does in a turn, through a running gateway:
// models, tools, review, knowledge, flows and the fields of a request.
package agents

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	mt "github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func TestMain(m *testing.M) {
	testenv.Parallelism(8)
	os.Exit(m.Run())
}

type (
	object = gt.Object
	list   = []any
)

// Ana owns the agent, Ed edits it, and Vi may only chat with it.
var (
	ana = gt.KeyOf("ana")
	ed  = gt.KeyOf("ed")
	vi  = gt.KeyOf("vi")
)

const (
	visitor = ""
	// convo is long enough to be a visitor's.
	convo        = "conversation-0123456789"
	sessionRoute = "/support/sessions/" + convo
)

// A fixture is a gateway with the agent "support", and the servers that it calls.
type fixture struct {
	*gt.Node
	t     *testing.T
	model *mt.Server
	role  mt.Role
	shop  *shop
}

// newFixture starts the servers but not yet the gateway, whose agent may name them.
func newFixture(t *testing.T) *fixture {
	t.Parallel()
	return newSerialFixture(t)
}

func newSerialFixture(t *testing.T) *fixture {
	mock := mt.Start(t)
	return &fixture{t: t, model: mock, role: mock.Config(), shop: startShop(t)}
}

func eachProvider(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	for api, config := range mt.APIs {
		t.Run(api, func(t *testing.T) {
			f := newFixture(t)
			f.role = config(f.model)
			test(t, f)
		})
	}
}

func (f *fixture) start(agent object, settings ...object) *fixture {
	f.t.Helper()
	definition := object{
		"id":      "support",
		"owner":   "ana",
		"public":  true,
		"sharing": object{"editors": list{"ed"}, "viewers": list{"vi"}},
	}
	f.Node = gt.Start(f.t, gt.Setup{Config: merged(object{
		"models": object{"default": f.role},
		"keys":   list{gt.User("ana"), gt.User("ed"), gt.User("vi")},
		"agents": list{merged(definition, agent)},
	}, settings...)})
	return f
}

func merged(base object, more ...object) object {
	for _, members := range more {
		maps.Copy(base, members)
	}
	return base
}

func request(prompt string, more ...object) object {
	return merged(object{"agentId": "support", "convoId": convo, "prompt": prompt}, more...)
}

// say sends a message as Ana.
func (f *fixture) say(prompt string, more ...object) gt.Exchange {
	f.t.Helper()
	return f.Interact(f.t, ana, request(prompt, more...))
}

func (f *fixture) log() []gt.JSON { return f.Events(f.t, ana, "support", convo) }

// logged joins one value from each of the session's events of a type.
func (f *fixture) logged(eventType, path string) string {
	f.t.Helper()
	return joined(gt.OfType(f.log(), eventType), "data."+path)
}

func joined(all []gt.JSON, path string) string {
	values := make([]string, len(all))
	for i, each := range all {
		values[i] = each.Text(path)
	}
	return strings.Join(values, " ")
}

func (f *fixture) session() gt.JSON { return f.Must(f.t, ana, "GET "+sessionRoute, nil) }

// watch follows Ana's session from now on.
func (f *fixture) watch() *gt.Socket {
	subscription := object{"type": "subscribe", "agentId": "support", "sessionId": convo, "after": f.session().Int("seq")}
	s := f.Dial(f.t, "/watch", ana, subscription)
	s.Until("subscribed")
	return s
}

func nextReply(watcher *gt.Socket) string {
	return gt.TextOf(watcher.Until("agent_message").Get("event.data.turn"))
}

// actions returns an exchange's actions of one type.
func actions(x gt.Exchange, name string) []gt.JSON {
	var all []gt.JSON
	for _, frame := range gt.OfType(x.Frames, "action") {
		all = append(all, frame.Get("action"))
	}
	return gt.OfType(all, name)
}

// A shop is the server behind HTTP tools. Paths without a handler give {"ok":true}.
type shop struct {
	*http.ServeMux
	url string

	mu    sync.Mutex
	calls []shopCall
}

type shopCall struct {
	*http.Request
	body string
}

func startShop(t *testing.T) *shop {
	s := &shop{ServeMux: http.NewServeMux()}
	s.answer("/", `{"ok":true}`)
	s.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		s.mu.Lock()
		s.calls = append(s.calls, shopCall{Request: r.Clone(r.Context()), body: string(body)})
		s.mu.Unlock()
		s.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.url = server.URL
	return s
}

func (s *shop) answer(path, body string) {
	s.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
}

func (s *shop) callsTo(path string) (calls []shopCall) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, call := range s.calls {
		if call.URL.Path == path {
			calls = append(calls, call)
		}
	}
	return calls
}

func (s *shop) await(t *testing.T, path string) {
	t.Helper()
	testenv.Eventually(t, "a call to "+path, func() bool { return len(s.callsTo(path)) > 0 })
}

// read and write define a tool that calls the shop at its own name.
func (s *shop) read(name string, more ...object) object {
	return merged(object{"name": name, "type": "function", "url": s.url + "/" + name}, more...)
}

func (s *shop) write(name string, more ...object) object {
	return merged(s.read(name, more...), object{"type": "action"})
}

func (s *shop) refund(more ...object) object {
	schema := gt.JSON(`{"type":"object","properties":{"order":{"type":"string"},"cents":{"type":"integer"}},"required":["cents"]}`)
	return merged(s.write("refund", object{"parameters": raw(schema)}), more...)
}

// raw is JSON that goes into an object as it is.
type raw string

func (r raw) MarshalJSON() ([]byte, error) { return []byte(r), nil }

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func wantIn(t *testing.T, what string, whole any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if text := fmt.Sprint(whole); !strings.Contains(text, part) {
			t.Errorf("%s lacks %q: %.2000s", what, part, text)
		}
	}
}

func wantNotIn(t *testing.T, what string, whole any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if text := fmt.Sprint(whole); strings.Contains(text, part) {
			t.Errorf("%s holds %q: %.2000s", what, part, text)
		}
	}
}

func wantReply(t *testing.T, x gt.Exchange, text string) {
	t.Helper()
	if x.Code != 1000 || x.Reply() != text {
		t.Errorf("got %.300q and close %d %s, want %.300q and 1000", x.Reply(), x.Code, x.Last("error"), text)
	}
}

func wantError(t *testing.T, x gt.Exchange, code string, closeCode int) {
	t.Helper()
	if x.ErrorCode() != code || x.Reason != code || x.Code != closeCode {
		t.Errorf("got %s and close %d %q, want %s and %d", x.Last("error"), x.Code, x.Reason, code, closeCode)
	}
}
