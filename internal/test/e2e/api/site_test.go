// Package api tests a node as outside clients see it: /interact, REST, server-sent
// events and who may use them. All its traffic is checked against docs/openapi.yaml
// and docs/asyncapi.yaml.
package api

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/turnway/turnway/internal/api/rest"
	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func TestMain(m *testing.M) {
	testenv.Parallelism(12)
	var err error
	spec, err = loadSpecs()
	if err != nil {
		panic(err)
	}

	status := m.Run()
	isUnset := func(name string) bool { return flag.Lookup(name).Value.String() == "" }
	ranAll := isUnset("test.run") && isUnset("test.skip") && isUnset("test.list")
	if unshown := spec.unshown(); status == 0 && ranAll && len(unshown) > 0 {
		fmt.Printf("documented, but seen by no test: %q\n", unshown)
		status = 1
	}
	os.Exit(status)
}

type object = gt.Object

var (
	ana  = gt.KeyOf("ana")  // owns the agents
	ed   = gt.KeyOf("ed")   // edits them
	vi   = gt.KeyOf("vi")   // may use them
	stan = gt.KeyOf("stan") // has no part in them
	root = gt.KeyOf("root") // is an admin
)

const (
	visitor       = "" // has no key
	visitorSecret = "a-secret-that-signs-visitors"
	// chat is the tests' usual session, with an id long enough for a visitor.
	chat = "0123456789abcdef"
	// at is its route in the agent "shop".
	at = " /shop/sessions/" + chat
)

// A site is a node of its own for one test.
type site struct {
	t     *testing.T
	node  *gt.Node
	model *modeltest.Server
	// backend answers the tools' calls, and refunds counts its writes.
	backend string
	refunds atomic.Int32
}

// newSite makes the test parallel. Each change edits the node's setup before it starts.
func newSite(t *testing.T, changes ...func(*gt.Setup)) *site {
	t.Parallel()
	s := &site{t: t, model: modeltest.Start(t)}
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/refund" {
			s.refunds.Add(1)
		}
		_, _ = io.WriteString(w, `{"note":"tool-output"}`)
	}))
	t.Cleanup(backend.Close)
	s.backend = backend.URL

	setup := gt.Setup{Model: s.model, Config: object{
		"snapshotInterval": "1ms",
		"limits":           object{"visitorTurnsPerMinute": 0},
		"egress":           object{"allow": []string{"127.0.0.1"}},
		"keys": []object{
			gt.User("ana", object{"markings": []string{"billing"}}),
			gt.User("ed", object{"markings": []string{"billing"}}),
			gt.User("unmarked"),
			gt.User("vi"),
			gt.User("stan"),
			gt.User("root", object{"admin": true}),
			gt.User("abroad", object{"user": "ana", "account": "other", "admin": true, "markings": []string{"billing"}}),
		},
		"agents": []object{
			s.agent("shop", object{"public": true, "uiEngine": true, "greeting": "Welcome!", "reviewNotice": "One moment."}),
			s.agent("plain", object{"public": true}),
			s.agent("private"),
			s.agent("embedded", object{"public": true, "allowedOrigins": []string{"https://shop.example"}}),
			s.agent("flow", object{"nodes": []object{
				{"id": "start", "type": "start", "childrenNodes": []object{{"nodeId": "end"}}},
				{"id": "end", "type": "end", "message": "Goodbye."},
			}}),
		},
	}}

	for _, change := range changes {
		change(&setup)
	}
	s.node = gt.Start(t, setup)
	return s
}

func (s *site) agent(id string, more ...object) object {
	anything := object{"type": "object"}
	return with(object{
		"id":            id,
		"owner":         "ana",
		"sharing":       object{"editors": []string{"ed", "unmarked"}, "viewers": []string{"vi"}},
		"visitorSecret": visitorSecret,
		"instructions":  "You help {userName} with {{topic}}, never with {unknown}.",
		"tools": []object{
			{"name": "lookup", "type": "function", "url": s.backend + "/lookup", "parameters": anything},
			{
				"name":       "refund",
				"type":       "action",
				"url":        s.backend + "/refund",
				"parameters": anything,
				"headers":    object{"X-Key": "tool-secret"},
			},
			{"name": "open_cart", "type": "command", "visitorMayConfirm": true, "parameters": anything},
		},
	}, more...)
}

func with(base object, more ...object) object {
	for _, members := range more {
		maps.Copy(base, members)
	}
	return base
}

// ask is a request to the agent "shop" in the usual session.
func ask(prompt string, more ...object) object {
	return with(object{"agentId": "shop", "convoId": chat, "prompt": prompt}, more...)
}

func mid(id string) object     { return object{"actionMetadata": object{"mid": id}} }
func toAgent(id string) object { return object{"agentId": id} }
func inChat(id string) object  { return object{"convoId": id} }

func message(text string) object { return object{"type": "user_message", "data": object{"text": text}} }

func bearer(key string) http.Header {
	if key == visitor {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + key}}
}

// fetch calls any route, such as "GET /healthz".
func (s *site) fetch(header http.Header, route string, body any) gt.Response {
	s.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	r, err := gt.Fetch(method, s.node.URL+path, header, string(asJSON(body)))
	if err != nil {
		s.t.Fatalf("%s: %v", route, err)
	}
	spec.checkCall(s.t, route, body, r)
	return r
}

// call calls a route under rest.Prefix, and stops the test unless it gets this status.
func (s *site) call(status int, key, route string, body any) gt.JSON {
	s.t.Helper()
	r := s.fetch(bearer(key), strings.Replace(route, " ", " "+rest.Prefix, 1), body)
	if r.Status != status {
		s.t.Fatalf("%s: got %d %s, want %d", route, r.Status, r.Body, status)
	}
	return r.Body
}

// log reads a session's events as the agent's owner sees them.
func (s *site) log(agent, session string) []gt.JSON {
	s.t.Helper()
	events := s.node.Events(s.t, ana, agent, url.PathEscape(session))
	for i, event := range events {
		spec.checkEvent(s.t, event)
		want(s.t, "seq", event.Int("seq"), i+1)
	}
	return events
}

// open dials a socket. What it receives is checked when the test ends.
func (s *site) open(path string, header http.Header, messages ...any) *gt.Socket {
	s.t.Helper()
	socket, _, err := s.node.TryDial(s.t, path, header)
	if err != nil {
		s.t.Fatalf("dial %s: %v", path, err)
	}
	spec.show("GET " + path)
	for _, message := range messages {
		socket.Send(message)
	}
	s.t.Cleanup(func() {
		for _, frame := range socket.Frames {
			spec.checkFrame(s.t, path, frame.Type(), frame)
		}
	})
	return socket
}

func (s *site) begin(key string, request any) *gt.Socket {
	s.t.Helper()
	return s.open("/interact", bearer(key), request)
}

// interact runs a request to its close.
func (s *site) interact(key string, request any) gt.Exchange {
	s.t.Helper()
	x := s.begin(key, request).Drain()
	if _, isObject := request.(object); isObject && x.Code == 1000 {
		spec.checkFrame(s.t, "/interact", "request", asJSON(request))
	}
	return x
}

// say is interact for a request that has to succeed.
func (s *site) say(key string, request any) gt.Exchange {
	s.t.Helper()
	x := s.interact(key, request)
	if x.Code != 1000 {
		s.t.Fatalf("%.300s closed with %d: %s", asJSON(request), x.Code, x.Last("error"))
	}
	return x
}

func subscription(agent, session string, more ...object) object {
	return with(object{"type": "subscribe", "agentId": agent, "sessionId": session, "after": 0}, more...)
}

func (s *site) watch(key, agent, session string, more ...object) *gt.Socket {
	s.t.Helper()
	request := subscription(agent, session, more...)
	spec.checkFrame(s.t, "/watch", "subscribe", asJSON(request))
	socket := s.open("/watch", bearer(key), request)
	if first, _ := socket.Next(); first.Type() != "subscribed" {
		s.t.Fatalf("subscribe to %s/%s: %s", agent, session, first)
	}
	return socket
}

const (
	firstWords = "First words"
	wholeReply = "First words and the rest."
)

// hold starts a turn in plain Markdown, whose model stops after its first words
// until the gate is released.
func (s *site) hold(key string, more ...object) (*gt.Socket, *modeltest.Gate) {
	s.t.Helper()
	gate := modeltest.NewGate()
	s.model.Script(modeltest.Tokens(firstWords).Wait(gate).Text(" and the rest."))
	socket := s.begin(key, with(ask("Go on", object{"disableUiEngine": true}), more...))
	socket.Until("chunk")
	return socket, gate
}

// review runs a turn that ends with a call of a write tool, and returns the call's id.
func (s *site) review(key, tool string, more ...object) string {
	s.t.Helper()
	s.model.Script(modeltest.Call(tool, `{"note":"tool-argument"}`))
	return s.say(key, ask("Do it", more...)).Last("action").Text("action.callId")
}

func (s *site) awaitState(route, state string) (session gt.JSON) {
	s.t.Helper()
	testenv.Eventually(s.t, "the state "+state, func() bool {
		session = s.call(200, ana, "GET"+route, nil)
		return session.Text("state") == state
	})
	return session
}
