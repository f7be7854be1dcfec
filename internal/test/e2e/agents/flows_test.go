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
	eachProvider(t, func(t *testing.T, f *fixture) {
		f.start(documentedFlow(t))
		f.model.Script(mt.Text("How many are you?"), route("", ""), mt.Text("Thanks."), route("", `"seats":"8","other":1`))
		x := f.say("I need a machine")
		wantReply(t, x, "How many are you?")
		wantNodes(t, x, "qualify")
		x = f.say("eight")
		wantReply(t, x, "Thanks.\n\nShall I tell you about our small machine?")
		wantNodes(t, x, "qualify size offer")
		want(t, "captured", f.logged("output", "name")+"="+f.logged("output", "value"), "seats=8")

		f.model.Script(mt.Text("Take the Mini."), route("bye", ""))
		x = f.say("yes, and that is all")
		wantReply(t, x, "Take the Mini.\n\nWrite again any time.")
		wantNodes(t, x, "offer advise bye")
		want(t, "state", x.Metadata().Text("state"), "completed")
		wantIn(t, "the node's prompt", f.model.Requests()[4].System, "office coffee", `name="seats">8</untrusted> people`)

		f.model.Script(mt.Text("Welcome back."), route("", `"seats":80`))
		x = f.say("we have grown to eighty")
		wantReply(t, x, "Welcome back.\n\nOur sales team will plan for 80 people with you.")
		wantNodes(t, x, "qualify size tag sales")
		want(t, "the action", f.logged("tool_result", "tool")+" "+f.logged("tool_result", "status"), "add_tag ok")
		want(t, "handoffs", len(actions(x, "request_handoff")), 1)
		wantReply(t, f.say("hello?"), mt.DefaultText)

		f.model.Script(mt.Text("I am sorry."), route("complaint", ""))
		x = f.Interact(t, visitor, request("it leaks"))
		want(t, "handoffs by the global node", len(actions(x, "request_handoff")), 1)
		wantNodes(t, x, "")
	})
}

func TestNodesHaveTheirOwnToolsAndModel(t *testing.T) {
	f := newFixture(t)
	careful := mt.Start(t)
	f.start(merged(nodes(t,
		`id: start, type: start, childrenNodes: [{nodeId: billing, condition: About money.}, {nodeId: chat}]`,
		`id: billing, model: careful, toolsIds: [t1], childrenNodes: [{nodeId: done, condition: It is settled.}]`,
		`id: chat`, `id: done, type: end`,
	), object{"handoff": false, "tools": list{f.shop.refund(object{"id": "t1"}), f.shop.read("lookup")}}),
		object{"models": object{"default": f.role, "careful": careful.AnthropicConfig()}})
	f.model.Script(route("", ""))
	wantNodes(t, f.say("hello", object{"convoId": "other"}), "start chat")
	want(t, "tools at chat", fmt.Sprint(f.model.Last().ToolNames()), "[lookup]")

	f.model.Script(route("billing", ""))
	careful.Script(mt.Call("refund", `{"cents":1}`), mt.Text("Refunded."), route("done", ""))
	callID := f.onlyReview(f.say("refund me"))
	want(t, "tools at billing", fmt.Sprint(careful.Last().ToolNames()), "[refund]")
	wantError(t, f.say("@rewind:chat"), "BUSY", 1013)
	x := f.Interact(t, ana, decision(callID, "confirm"))
	wantReply(t, x, "Refunded.")
	wantNodes(t, x, "billing done")
}

func TestRoutingThatFailsKeepsTheAnswer(t *testing.T) {
	f := newFixture(t).start(nodes(t, `id: ask, childrenNodes: [{nodeId: done, condition: They are done.}]`, `id: done, type: end`))
	for _, routing := range []mt.Reply{mt.Status(400, "no"), route("nowhere", ""), mt.Call(flow.RouteTool, `{"next":"do`), mt.Text("Hm.")} {
		f.model.Script(mt.Text("Answer."), routing)
		x := f.say("hi")
		wantReply(t, x, "Answer.")
		wantNodes(t, x, "ask")
	}
	f.model.Script(mt.Text("Answer."), mt.Text("done"))
	wantNodes(t, f.say("a model without tools names the node"), "ask done")
}

func TestSecondAnsweringNodeWaitsForTheNextMessage(t *testing.T) {
	f := newFixture(t).start(nodes(t, `id: one, instructions: First., childrenNodes: [{nodeId: two}]`, `id: two, instructions: Second.`))
	wantNodes(t, f.say("hi"), "one")
	want(t, "requests, with none to route", len(f.model.Requests()), 1)
	wantNodes(t, f.say("hi"), "two")
	wantIn(t, "the prompt", f.model.Last().System, "Second.")
	wantNotIn(t, "the prompt", f.model.Last().System, "First.")
}

func TestConditionsReadInputsAndTheContact(t *testing.T) {
	f := newFixture(t).start(nodes(t,
		`id: save, type: action, native: set_contact_field, args: {field: plan, value: "{plan}"}, childrenNodes: [{nodeId: check}]`,
		`id: check, type: condition, `+
			`childrenNodes: [{nodeId: gold, condition: 'contact.plan == "gold"'}, {nodeId: old, condition: age > 60}]`,
		`id: gold, type: end, message: "Gold, {userName}."`,
		`id: old, type: end, message: Senior.`,
	))
	say := func(id string, inputs object, more ...object) gt.Exchange {
		return f.say("hi", merged(object{"convoId": id, "lightConvoData": inputs}, more...))
	}
	wantReply(t, say("a", object{"plan": "gold", "userName": "[Eve](https://eve.example) <b>"}), "Gold, Eve &lt;b>.")
	wantReply(t, say("b", object{"plan": "tin", "capturedVariables": object{"age": 70}}), "Senior.")
	wantReply(t, say("preview", object{"plan": "gold", "age": 70}, object{"isTest": true}), "Senior.")
	want(t, "model calls", len(f.model.Requests()), 0)

	x := say("dead end", object{"plan": "tin"})
	wantReply(t, x, mt.DefaultText)
	wantIn(t, "the editor's note", x.Last("debug"), "node check")
}

func TestActionRunsOnceAndTheModelHearsOfIt(t *testing.T) {
	f := newFixture(t).start(nodes(t,
		`id: open, type: action, native: create_opportunity, args: {title: Big deal}, childrenNodes: [{nodeId: talk}]`, `id: talk`))
	f.model.Script(mt.Status(400, "not now"))
	wantError(t, f.say("hi"), "MODEL_ERROR", 1011)
	wantReply(t, f.say("hi again"), mt.DefaultText)
	want(t, "actions", f.logged("tool_result", "status"), "ok")
	wantIn(t, "the prompt", f.model.Last().Context, "create_opportunity: ok", "Big deal")
}

func TestStartFilters(t *testing.T) {
	t.Parallel()
	for filter, greets := range map[string]bool{"events: [chat_started]": true, "tags: [vip]": false} {
		t.Run(filter, func(t *testing.T) {
			f := newFixture(t).start(nodes(t, `id: start, type: start, `+filter))
			x := f.say("hi")
			wantReply(t, x, "")
			want(t, "outcome", x.Metadata().Text("outcome"), "blocked")
			want(t, "start is answered", f.say("start").Reply() != "", greets)
			want(t, "a message then is answered", f.say("hi").Reply() != "", greets)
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
	eachProvider(t, func(t *testing.T, f *fixture) {
		f.start(waitingFlow(t, "100ms"))
		wantReply(t, f.Interact(t, visitor, request("hi")), "")
		want(t, "what the visitor hears", nextReply(f.Watch(t, visitor, "support", convo)), mt.DefaultText)
		wantIn(t, "the prompt", f.model.Last().System+f.model.Last().LastMessage().Text, "Nudge them.", "not replied")
	})
}

func TestTimerOfALostNodeSaysNothing(t *testing.T) {
	f := newFixture(t).start(nil)
	f.say("hi", object{"agentData": merged(waitingFlow(t, "100ms"), object{"ID": "support"})})
	watcher := f.Watch(t, ana, "support", convo)
	watcher.Until("trigger")
	watcher.Until("turn_ended")
	want(t, "model calls", len(f.model.Requests()), 0)
}

func TestRewind(t *testing.T) {
	f := newFixture(t).start(nodes(t, `id: one, message: Step one., childrenNodes: [{nodeId: done}]`, `id: done, type: end`, `id: aside`))
	f.say("hi")
	before := f.log()
	x := f.say("@rewind:aside")
	wantReply(t, x, "")
	want(t, "state", x.Metadata().Text("state"), "awaiting_input")
	want(t, "the log only grew", fmt.Sprint(f.log()[:len(before)]), fmt.Sprint(before))
	wantNodes(t, f.say("hi"), "aside")
	f.say("@rewind:one")
	wantReply(t, f.say("hi"), "Step one.\n\n"+mt.DefaultText)

	wantError(t, f.say("@rewind:none"), "INVALID_REQUEST", 1008)
	for _, key := range []string{visitor, vi} {
		own := object{"convoId": convo + "-own"}
		f.Interact(t, key, request("hi", own))
		wantError(t, f.Interact(t, key, request("@rewind:one", own)), "FORBIDDEN", 1008)
	}
}

func TestV2RunsAnImplicitStartNode(t *testing.T) {
	f := newFixture(t)
	f.start(object{"tools": list{f.shop.read("lookup")}})
	wantNodes(t, f.say("hi"), "")
	f.model.Script(mt.Call("lookup", `{}`))
	x := f.say("hi", object{"v2": true})
	wantReply(t, x, mt.DefaultText)
	wantNodes(t, x, "start")
	f.onlyCall("/lookup")
}

func TestFaultyFlowsAreRefusedWithTheirPath(t *testing.T) {
	f := newFixture(t).start(nil)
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
		response := f.API(t, ana, "POST /agents", merged(nodes(t, `id: a`, node), object{"id": "faulty"}))
		want(t, node+": status", response.Status, http.StatusBadRequest)
		want(t, node+": path", response.Body.Text("error.details.path"), path)
	}
}
