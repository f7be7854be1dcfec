//go:build unix

package ops

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

// A sample is what was put in a database, as the API gave it back then.
type sample struct {
	// Key was made through the API. It opens nothing but this sample.
	Key     string                     `json:"key"`
	Contact json.RawMessage            `json:"contact"`
	Answers map[string]json.RawMessage `json:"answers"`
}

// sampleSetup is a node for a sample's database. The stored ones are locked with this secretKey.
func sampleSetup(t *testing.T, database string) gt.Setup {
	return gt.Setup{Database: database, Model: modeltest.Start(t), Config: object{
		"secretKey": "the-secret-key-of-the-samples", "keys": []object{gt.User("ana", object{"admin": true})}, "agents": []object{},
	}}
}

// fill makes a key, an agent, a document, a contact with an opportunity, a chat,
// and a session that waits for a review.
func fill(t *testing.T, n *gt.Node, mock *modeltest.Server) sample {
	t.Helper()
	key := n.Must(t, ana, "POST /keys", object{
		"user":   "bo",
		"admin":  true,
		"scopes": []string{"agent_tools:execute"},
		"label":  "sample",
	}).Text("key")
	n.Must(t, key, "POST /agents", object{
		"id": "shop", "instructions": "You sell tea.", "visitorSecret": "a-sealed-visitor-secret", "reviewTimeout": "876000h",
		"tools": []object{{"name": "add_tag", "type": "action", "native": "add_tag"}},
	})
	n.Must(t, key, "POST /agents/shop/knowledge", object{"name": "brewing.md", "content": "# Brewing\n\nSteep oolong for four minutes."})
	contact := callTool(t, n, key, "contacts_create", object{
		"name":  "Sample Contact",
		"email": "contact@shop.example",
		"tags":  []string{"tea"},
	}).Text("id")
	callTool(t, n, key, "opportunities_create", object{"contact_id": contact, "title": "Tea for the office"})
	mock.Script(modeltest.Text("Olá! 你好 🍵"), modeltest.Text("We have **three** kinds."), modeltest.Call("add_tag", `{"tags":["reviewed"]}`))
	n.Interact(t, key, ask("shop", "chat", "Hello"))
	n.Interact(t, key, ask("shop", "chat", "Which teas?"))
	n.Interact(t, key, ask("shop", "review", "Tag me"))
	if state := n.Must(t, key, "GET /shop/sessions/review", nil); !strings.Contains(string(state), "awaiting_review") {
		t.Fatalf("no review is open: %s", state)
	}
	s := sample{
		Key:     key,
		Contact: json.RawMessage(callTool(t, n, key, "contacts_get", object{"contact_id": contact})),
		Answers: map[string]json.RawMessage{},
	}
	if !strings.Contains(string(s.Contact), "Tea for the office") {
		t.Fatalf("the contact lacks its opportunity: %s", s.Contact)
	}
	for _, path := range []string{
		"/me", "/agents/shop", "/agents/shop/knowledge", "/shop/sessions",
		"/shop/sessions/chat", "/shop/sessions/chat/events", "/shop/sessions/review", "/shop/sessions/review/events",
	} {
		s.Answers[path] = json.RawMessage(n.Must(t, key, "GET "+path, nil))
	}
	return s
}

// verify reads the whole sample back from a database, and then goes on with its sessions.
func (s sample) verify(t *testing.T, database string) *gt.Node {
	t.Helper()
	setup := sampleSetup(t, database)
	n := gt.Start(t, setup)
	mock := setup.Model
	for path, then := range s.Answers {
		wantWithin(t, path, then, n.Must(t, s.Key, "GET "+path, nil))
	}
	wantWithin(t, "the contact", s.Contact, callTool(t, n, s.Key, "contacts_get", object{"contact_id": gt.JSON(s.Contact).Text("id")}))

	if x := n.Interact(t, s.Key, ask("shop", "chat", "Which teas?")); x.Reply() != "We have **three** kinds." || len(mock.Requests()) > 0 {
		t.Errorf("a repeated mid gave %q, after %d model calls", x.Reply(), len(mock.Requests()))
	}
	x := n.Interact(t, s.Key, ask("shop", "chat", "How long do I steep oolong?"))
	asked := mock.Last()
	hasHistory := slices.Contains(asked.Texts(model.RoleAssistant), "Olá! 你好 🍵")
	if x.Reply() != modeltest.DefaultText || !asked.Contains("four minutes") || !hasHistory {
		t.Errorf("the chat went on with %q, and the model should have had its history and the document: %s", x.Reply(), asked.Body)
	}

	call := gt.OfType(n.Events(t, s.Key, "shop", "review"), "review_request")[0].Text("data.callId")
	n.Must(t, s.Key, "POST /shop/sessions/review/toolCalls/"+call+"/confirm", nil)
	testenv.Eventually(t, "the confirmed write", func() bool {
		return len(gt.OfType(n.Events(t, s.Key, "shop", "review"), "tool_result")) > 0
	})
	if tagged := callTool(t, n, s.Key, "contacts_list", object{"tag": "reviewed"}); !strings.Contains(string(tagged), `"reviewed"`) {
		t.Errorf("the confirmed write tagged nobody: %s\n%v", tagged, n.Events(t, s.Key, "shop", "review"))
	}
	return n
}

func callTool(t *testing.T, n *gt.Node, key, name string, arguments object) gt.JSON {
	t.Helper()
	header := http.Header{
		"Authorization": {"Bearer " + key},
		"Content-Type":  {"application/json"},
		"Accept":        {"application/json, text/event-stream"},
	}
	request := object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": object{"name": name, "arguments": arguments}}
	response, err := gt.Fetch(http.MethodPost, n.URL+"/mcp", header, string(jsonx.Must(request)))
	output := gt.JSON(response.Body.Text("result.content.0.text"))
	if err != nil || output == "" || response.Body.Get("result.isError") == "true" {
		t.Fatalf("%s: %v %s", name, err, response.Body)
	}
	return output
}

// wantWithin lets a later release add members to an answer, and change none.
func wantWithin(t *testing.T, what string, then json.RawMessage, now gt.JSON) {
	t.Helper()
	var old, current any
	must(t, json.Unmarshal(then, &old))
	must(t, json.Unmarshal([]byte(now), &current))
	if difference := differ(what, old, current); difference != "" {
		t.Error(difference)
	}
}

func differ(path string, then, now any) (differences string) {
	switch then := then.(type) {
	case object:
		members, _ := now.(object)
		for name, value := range then {
			differences += differ(path+"."+name, value, members[name])
		}
		return differences
	case []any:
		if elements, _ := now.([]any); len(elements) == len(then) {
			for i, value := range then {
				differences += differ(fmt.Sprintf("%s[%d]", path, i), value, elements[i])
			}
			return differences
		}
	default:
		if then == now {
			return ""
		}
	}
	return fmt.Sprintf("%s was %v, and is %v\n", path, then, now)
}
