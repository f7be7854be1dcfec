package mcp_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/sanitize"
)

const interact = "interact_with_agent"

func TestInteractRunsARealTurn(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.model.Script(modeltest.Call("find_order", `{"id":"A7"}`), modeltest.Text("It has **shipped**."))
	got := f.call(interact, object{"agentId": "sales", "convoId": "c", "prompt": "Where is A7?", "unknownField": 1})
	has(t, got, "assistantText", `"It has **shipped**."`, "uiEngineEnabled", "false", "uiEngineSnapshot", "null", "uiEngineSummary", "[]",
		"actions.0.toolMetadata.output.state", `"shipped"`, "turns.#.from", `["human","bot"]`, "metadata.state", `"awaiting_input"`,
		"closeCode", "1000", "timedOut", "false", "chunks", "")
	events := gt.Types(f.node.Events(t, gt.KeyOf("ana"), "sales", "c"))
	if !slices.Contains(events, "agent_message") || got.Int("chunkCount") == 0 {
		t.Errorf("the log holds %v, after %s", events, got)
	}
	has(t, f.call(interact, object{"agentId": "sales", "convoId": "c"}), "turns.#", "2", "chunkCount", "0")
}

func TestInteractSummarizesUIMessages(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.model.Handle(func(modeltest.Request) modeltest.Reply {
		return modeltest.Text(`[{"type":"text","payload":{"message":"Hi"}},{"type":"visual","payload":{"image":"https://made.up/a.png"}},
			{"type":"form","payload":{"title":"You","fields":[{"id":"n","label":"Name"}]}}]`)
	})
	got := f.call(interact, object{"agentId": "rich", "convoId": "c", "prompt": "hi", "raw": true, "patches": true})
	has(t, got,
		"assistantText", `"Hi"`,
		"uiEngineEnabled", "true",
		"uiEngineSnapshot.messages.#.type", `["text","form"]`,
		"uiEngineSummary.#.index", "[0,1]",
		"uiEngineSummary.#.webChannelOnly", "[false,true]",
		"uiEngineSummary.1.summary", `"You Please give: Name"`,
		"debug.0.rule", `"ungrounded_url"`,
		"chunks.0.type", `"sync_chat_history"`,
	)
	if chunks := gt.OfType(got.List("chunks"), "chunk"); len(chunks) != got.Int("chunkCount") {
		t.Errorf("chunkCount is not %d: %s", len(chunks), got)
	}
	onSMS := f.call(interact, object{"agentId": "rich", "convoId": "d", "prompt": "hi", "lightConvoData": object{"origin": "sms"}})
	has(t, onSMS, "uiEngineSummary.#.type", `["text"]`)
}

func TestATurnOutlivesTheWaitForIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	gate := modeltest.NewGate()
	f.model.Script(modeltest.Text("One ").Wait(gate).Text("two."))
	request := object{"agentId": "sales", "convoId": "c", "prompt": "Count", "actionMetadata": object{"mid": "m1"}, "timeoutMs": 100}
	has(t, f.call(interact, request), "timedOut", "true", "closeCode", "null", "metadata", "null", "turns.#", "1")
	gate.Release()
	delete(request, "timeoutMs")
	has(t, f.call(interact, request), "timedOut", "false", "assistantText", `"One two."`, "turns.#", "2")
}

func TestInteractFailsAsTheSocketDoes(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.model.Script(modeltest.Status(400, "no such model"))
	has(t, f.refuses("MODEL_ERROR", interact, object{"agentId": "sales", "convoId": "c", "prompt": "hi"}), "details.closeCode", "1011")
	f.refuses("INVALID_REQUEST", interact, object{"agentId": "sales", "convoId": "c", "timeoutMs": 600_001})
	f.refuses("INVALID_REQUEST", interact, object{"agentId": "sales", "convoId": "sandbox:mine", "prompt": "hi"})
	f.as("eve").refuses("NOT_FOUND", interact, object{"agentId": "sales", "convoId": "c"})
	f.as("vic").refuses("NOT_FOUND", interact, object{"agentId": "sales", "convoId": "c"})
	f.as("vic").refuses("FORBIDDEN", interact, object{"agentId": "sales", "convoId": "v", "prompt": "hi", "kbPreview": true})
}

func TestRevokingAKeyEndsItsWait(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	gate := modeltest.NewGate()
	f.model.Script(modeltest.Wait(gate))
	made := f.node.Must(t, gt.KeyOf("ana"), "POST /keys", object{"user": "vic"})
	go func() {
		<-gate.Reached()
		_, _ = f.node.TryAPI(t, gt.KeyOf("ana"), "DELETE /keys/"+made.Text("id"), nil)
	}()
	caller := connectOver(t, overHTTP(f.node, made.Text("key")), nil)
	caller.refuses("UNAUTHORIZED", interact, object{"agentId": "sales", "convoId": "c", "prompt": "hi"})
}

func TestTheSpecIsTheSanitizersOwn(t *testing.T) {
	t.Parallel()
	c := newFixture(t).as("unscoped")
	got := c.call("get_ui_engine_spec", nil)
	has(t, got, "schema.type", `"array"`, "types.#", "8", "rules.#", encode(len(sanitize.Rules())),
		`channels.#(name=="telephony").types`, `["text","choice"]`, `channels.#(name=="discord").cardsWithoutImage`, "true")
	got = c.call("get_ui_engine_spec", object{"channel": "WhatsApp"})
	has(t, got, "channels.#.name", `["whatsapp"]`, "channels.0.cardsWithoutImage", "false")
	if got.Text("prompt") != sanitize.ChannelOf("whatsapp").Prompt() {
		t.Errorf("the prompt is %s", got.Get("prompt"))
	}
}

func TestTestingAToolRunsOnlyReads(t *testing.T) {
	t.Parallel()
	const name = "test_agent_tool"
	f := newFixture(t)
	before := f.dump()
	contains(t, f.call(name, object{"agentId": "sales", "toolName": "refund", "mode": "validate"}).Text("assistantText"), "is valid")
	f.model.Script(modeltest.Call("find_order", `{"id":"A7"}`), modeltest.Call("refund", `{"id":"A7"}`))
	found := f.call(name, object{"agentId": "sales", "toolName": "find_order", "prompt": "Where is A7?"})
	has(t, found, "actions.0.toolMetadata.output.state", `"shipped"`)
	has(t, f.call(name, object{"agentId": "sales", "toolId": "refund"}), "actions.0.toolMetadata.status", `"skipped"`)
	if got := f.shop.all(); !slices.Equal(got, []string{"GET /orders/A7"}) || f.dump() != before {
		t.Errorf("the shop got %v, and the database holds\n%s", got, f.dump())
	}
	f.refuses("NOT_FOUND", name, object{"agentId": "sales", "toolName": "nothing"})
	f.refuses("INVALID_REQUEST", name, object{"agentId": "sales"})
	f.refuses("INVALID_REQUEST", name, object{"agentId": "sales", "toolName": "refund", "mode": "run"})
	f.as("vic").refuses("FORBIDDEN", name, object{"agentId": "sales", "toolName": "refund"})
}

func TestAToolsRequestIsShownAndNotSent(t *testing.T) {
	t.Parallel()
	const name = "test_agent_tool_request"
	f := newFixture(t)
	of := func(tool string, args object) object {
		return object{"agentId": "sales", "toolName": tool, "args": args}
	}
	got := f.call(name, of("refund", object{"id": "A7"}))
	has(t, got, "method", `"POST"`, "body", `{"id":"A7"}`, "write", "true", "sent", "false")
	contains(t, got, "Authorization", "Idempotency-Key")
	contains(t, f.call(name, of("find_order", object{"id": "A 7"})).Text("url"), "/orders/A%207")
	if strings.Contains(string(got), shopToken) || len(f.shop.all()) > 0 {
		t.Errorf("the shop got %v, and the result is %s", f.shop.all(), got)
	}
	f.refuses("INVALID_REQUEST", name, of("refund", nil))
	f.refuses("INVALID_REQUEST", name, of("add_tag", object{"tags": list{"a"}}))
	f.refuses("NOT_FOUND", name, of("nothing", nil))
	f.as("vic").refuses("FORBIDDEN", name, of("refund", object{"id": "A7"}))
}
