package agents

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	mt "github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/turn/flow"
)

func fromYAML(t *testing.T, text string) (definition object) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &definition); err != nil {
		t.Fatal(err)
	}
	return definition
}

// nodes reads a flow with one node on each line.
func nodes(t *testing.T, lines ...string) object {
	t.Helper()
	return fromYAML(t, "nodes:\n- {"+strings.Join(lines, "}\n- {")+"}")
}

func documentedFlow(t *testing.T) object {
	page, err := os.ReadFile("../../../../docs/flows.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "```yaml")
	example, _, _ = strings.Cut(example, "```")
	return fromYAML(t, example)
}

func route(next, variables string) mt.Reply {
	return mt.Call(flow.RouteTool, `{"next":"`+next+`","variables":{`+variables+`}}`)
}

func wantNodes(t *testing.T, x gt.Exchange, ids string) {
	t.Helper()
	want(t, "the nodes run", joined(x.Metadata().List("nodes"), "@this"), ids)
}

func TestDocumentedFlow(t *testing.T) {
	eachProvider(t, func(t *testing.T, w *world) {
		w.start(documentedFlow(t))
		w.model.Script(mt.Text("How many are you?"), route("", ""), mt.Text("Thanks."), route("", `"seats":"8","other":1`))
		x := w.say("I need a machine")
		wantReply(t, x, "How many are you?")
		wantNodes(t, x, "qualify")
		x = w.say("eight")
		wantReply(t, x, "Thanks.\n\nShall I tell you about our small machine?")
		wantNodes(t, x, "qualify size offer")
		want(t, "captured", w.logged("output", "name")+"="+w.logged("output", "value"), "seats=8")

		w.model.Script(mt.Text("Take the Mini."), route("bye", ""))
		x = w.say("yes, and that is all")
		wantReply(t, x, "Take the Mini.\n\nWrite again any time.")
		wantNodes(t, x, "offer advise bye")
		want(t, "state", x.Metadata().Text("state"), "completed")
		wantIn(t, "the node's prompt", w.model.Requests()[4].System, "office coffee", `name="seats">8</untrusted> people`)

		w.model.Script(mt.Text("Welcome back."), route("", `"seats":80`))
		x = w.say("we have grown to eighty")
		wantReply(t, x, "Welcome back.\n\nOur sales team will plan for 80 people with you.")
		wantNodes(t, x, "qualify size tag sales")
		want(t, "the action", w.logged("tool_result", "tool")+" "+w.logged("tool_result", "status"), "add_tag ok")
		want(t, "handoffs", len(actions(x, "request_handoff")), 1)
		wantReply(t, w.say("hello?"), mt.DefaultText)

		w.model.Script(mt.Text("I am sorry."), route("complaint", ""))
		x = w.Interact(t, visitor, request("it leaks"))
		want(t, "handoffs by the global node", len(actions(x, "request_handoff")), 1)
		wantNodes(t, x, "")
	})
}

func TestNodesHaveTheirOwnToolsAndModel(t *testing.T) {
	w := newWorld(t)
	careful := mt.Start(t)
	w.start(merged(nodes(t,
		`id: start, type: start, childrenNodes: [{nodeId: billing, condition: About money.}, {nodeId: chat}]`,
		`id: billing, model: careful, toolsIds: [t1], childrenNodes: [{nodeId: done, condition: It is settled.}]`,
		`id: chat`, `id: done, type: end`,
	), object{"handoff": false, "tools": list{w.shop.refund(object{"id": "t1"}), w.shop.read("lookup")}}),
		object{"models": object{"default": w.role, "careful": careful.AnthropicConfig()}})
	w.model.Script(route("", ""))
	wantNodes(t, w.say("hello", object{"convoId": "other"}), "start chat")
	want(t, "tools at chat", fmt.Sprint(w.model.Last().ToolNames()), "[lookup]")

	w.model.Script(route("billing", ""))
	careful.Script(mt.Call("refund", `{"cents":1}`), mt.Text("Refunded."), route("done", ""))
	callID := w.onlyReview(w.say("refund me"))
	want(t, "tools at billing", fmt.Sprint(careful.Last().ToolNames()), "[refund]")
	wantError(t, w.say("@rewind:chat"), "BUSY", 1013)
	x := w.Interact(t, ana, decision(callID, "confirm"))
	wantReply(t, x, "Refunded.")
	wantNodes(t, x, "billing done")
}

func TestRoutingThatFailsKeepsTheAnswer(t *testing.T) {
	w := newWorld(t).start(nodes(t, `id: ask, childrenNodes: [{nodeId: done, condition: They are done.}]`, `id: done, type: end`))
	for _, routing := range []mt.Reply{mt.Status(400, "no"), route("nowhere", ""), mt.Call(flow.RouteTool, `{"next":"do`), mt.Text("Hm.")} {
		w.model.Script(mt.Text("Answer."), routing)
		x := w.say("hi")
		wantReply(t, x, "Answer.")
		wantNodes(t, x, "ask")
	}
	w.model.Script(mt.Text("Answer."), mt.Text("done"))
	wantNodes(t, w.say("a model without tools names the node"), "ask done")
}

func TestSecondAnsweringNodeWaitsForTheNextMessage(t *testing.T) {
	w := newWorld(t).start(nodes(t, `id: one, instructions: First., childrenNodes: [{nodeId: two}]`, `id: two, instructions: Second.`))
	wantNodes(t, w.say("hi"), "one")
	want(t, "requests, with none to route", len(w.model.Requests()), 1)
	wantNodes(t, w.say("hi"), "two")
	wantIn(t, "the prompt", w.model.Last().System, "Second.")
	wantNotIn(t, "the prompt", w.model.Last().System, "First.")
}

func TestConditionsReadInputsAndTheContact(t *testing.T) {
	w := newWorld(t).start(nodes(t,
		`id: save, type: action, native: set_contact_field, args: {field: plan, value: "{plan}"}, childrenNodes: [{nodeId: check}]`,
		`id: check, type: condition, `+
			`childrenNodes: [{nodeId: gold, condition: 'contact.plan == "gold"'}, {nodeId: old, condition: age > 60}]`,
		`id: gold, type: end, message: "Gold, {userName}."`,
		`id: old, type: end, message: Senior.`,
	))
	say := func(id string, inputs object, more ...object) gt.Exchange {
		return w.say("hi", merged(object{"convoId": id, "lightConvoData": inputs}, more...))
	}
	wantReply(t, say("a", object{"plan": "gold", "userName": "[Eve](https://eve.example) <b>"}), "Gold, Eve &lt;b>.")
	wantReply(t, say("b", object{"plan": "tin", "capturedVariables": object{"age": 70}}), "Senior.")
	wantReply(t, say("preview", object{"plan": "gold", "age": 70}, object{"isTest": true}), "Senior.")
	want(t, "model calls", len(w.model.Requests()), 0)

	x := say("dead end", object{"plan": "tin"})
	wantReply(t, x, mt.DefaultText)
	wantIn(t, "the editor's note", x.Last("debug"), "node check")
}

func TestActionRunsOnceAndTheModelHearsOfIt(t *testing.T) {
	w := newWorld(t).start(nodes(t,
		`id: open, type: action, native: create_opportunity, args: {title: Big deal}, childrenNodes: [{nodeId: talk}]`, `id: talk`))
	w.model.Script(mt.Status(400, "not now"))
	wantError(t, w.say("hi"), "MODEL_ERROR", 1011)
	wantReply(t, w.say("hi again"), mt.DefaultText)
	want(t, "actions", w.logged("tool_result", "status"), "ok")
	wantIn(t, "the prompt", w.model.Last().Context, "create_opportunity: ok", "Big deal")
}

func TestStartFilters(t *testing.T) {
	t.Parallel()
	for filter, greets := range map[string]bool{"events: [chat_started]": true, "tags: [vip]": false} {
		t.Run(filter, func(t *testing.T) {
			w := newWorld(t).start(nodes(t, `id: start, type: start, `+filter))
			x := w.say("hi")
			wantReply(t, x, "")
			want(t, "outcome", x.Metadata().Text("outcome"), "blocked")
			want(t, "start is answered", w.say("start").Reply() != "", greets)
			want(t, "a message then is answered", w.say("hi").Reply() != "", greets)
		})
	}
}

func waitingFlow(t *testing.T, timeout string) object {
	return nodes(t,
		`id: wait, type: wait, timeout: `+timeout+`, childrenNodes: [{nodeId: nudge, condition: timeout}]`,
		`id: nudge, instructions: Nudge them.`,
	)
}

func TestTimerSpeaksUnprompted(t *testing.T) {
	eachProvider(t, func(t *testing.T, w *world) {
		w.start(waitingFlow(t, "100ms"))
		wantReply(t, w.Interact(t, visitor, request("hi")), "")
		want(t, "what the visitor hears", nextReply(w.Watch(t, visitor, "support", convo)), mt.DefaultText)
		wantIn(t, "the prompt", w.model.Last().System+w.model.Last().LastMessage().Text, "Nudge them.", "not replied")
	})
}

func TestTimerOfALostNodeSaysNothing(t *testing.T) {
	w := newWorld(t).start(nil)
	w.say("hi", object{"agentData": merged(waitingFlow(t, "100ms"), object{"ID": "support"})})
	watcher := w.Watch(t, ana, "support", convo)
	watcher.Until("trigger")
	watcher.Until("turn_ended")
	want(t, "model calls", len(w.model.Requests()), 0)
}

func TestRewind(t *testing.T) {
	w := newWorld(t).start(nodes(t, `id: one, message: Step one., childrenNodes: [{nodeId: done}]`, `id: done, type: end`, `id: aside`))
	w.say("hi")
	before := w.log()
	x := w.say("@rewind:aside")
	wantReply(t, x, "")
	want(t, "state", x.Metadata().Text("state"), "awaiting_input")
	want(t, "the log only grew", fmt.Sprint(w.log()[:len(before)]), fmt.Sprint(before))
	wantNodes(t, w.say("hi"), "aside")
	w.say("@rewind:one")
	wantReply(t, w.say("hi"), "Step one.\n\n"+mt.DefaultText)

	wantError(t, w.say("@rewind:none"), "INVALID_REQUEST", 1008)
	for _, key := range []string{visitor, vi} {
		own := object{"convoId": convo + "-own"}
		w.Interact(t, key, request("hi", own))
		wantError(t, w.Interact(t, key, request("@rewind:one", own)), "FORBIDDEN", 1008)
	}
}

func TestV2RunsAnImplicitStartNode(t *testing.T) {
	w := newWorld(t)
	w.start(object{"tools": list{w.shop.read("lookup")}})
	wantNodes(t, w.say("hi"), "")
	w.model.Script(mt.Call("lookup", `{}`))
	x := w.say("hi", object{"v2": true})
	wantReply(t, x, mt.DefaultText)
	wantNodes(t, x, "start")
	w.onlyCall("/lookup")
}

func TestFaultyFlowsAreRefusedWithTheirPath(t *testing.T) {
	w := newWorld(t).start(nil)
	const edge = "nodes[1].childrenNodes[0]"
	for node, path := range map[string]string{
		`id: a`:                                  "nodes[1].id",
		`type: end`:                              "nodes[1].id",
		`id: b, type: jump`:                      "nodes[1].type",
		`id: b, type: start`:                     "nodes[1].type",
		`id: b, model: none`:                     "nodes[1].model",
		`id: b, toolsIds: [none]`:                "nodes[1].toolsIds[0]",
		`id: b, type: action, native: none`:      "nodes[1].native",
		`id: b, type: wait, timeout: soon`:       "nodes[1].timeout",
		`id: b, capture: [{name: two words}]`:    "nodes[1].capture[0].name",
		`id: b, childrenNodes: [{nodeId: none}]`: edge + ".nodeId",

		`id: b, type: wait, childrenNodes: [{nodeId: a, condition: later}]`:                      edge + ".condition",
		`id: b, type: condition, childrenNodes: [{nodeId: a, condition: "x >"}]`:                 edge + ".condition",
		`id: b, type: condition, childrenNodes: [{nodeId: a, condition: "let y = x+x; y == x"}]`: edge + ".condition",
		`id: b, type: condition, childrenNodes: [{nodeId: b}]`:                                   "nodes[1].childrenNodes",
	} {
		response := w.API(t, ana, "POST /agents", merged(nodes(t, `id: a`, node), object{"id": "faulty"}))
		want(t, node+": status", response.Status, http.StatusBadRequest)
		want(t, node+": path", response.Body.Text("error.details.path"), path)
	}
}
