package agents

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/turnway/turnway/gateway/model"
	mt "github.com/turnway/turnway/internal/models/modeltest"
)

func turn(from, text string) object {
	item := object{"type": "text", "payload": object{"message": text}}
	return object{"from": from, "messages": list{object{"type": "text", "item": item}}}
}

func TestOnlyEditorsOverrideAndOnlyInTheirOwnSessions(t *testing.T) {
	f := newFixture(t)
	f.start(object{
		"instructions": "Stored {word}.", "profiles": object{"p": object{"instructions": "OVERRIDE"}}, "tools": list{f.shop.read("lookup")},
	}, object{"limits": object{"visitorTurnsPerMinute": 0}}).say("hi")
	for field, value := range (object{
		"agentData":            object{"ID": "support", "instructions": "OVERRIDE"},
		"agentProfileId":       "p",
		"workspaceData":        object{"word": "OVERRIDE"},
		"variablesOverrides":   object{"word": "OVERRIDE"},
		"initNodesOptions":     object{"variables": object{"word": "OVERRIDE"}},
		"turnsHistory":         list{turn("human", "OVERRIDE")},
		"disableRecordHistory": true,
		"kbPreview":            true,
		"toolTest":             object{"toolName": "lookup", "mode": "validate"},
	}) {
		own := object{"convoId": convo + field}
		wantError(t, f.Interact(t, vi, request("hi", own, object{field: value})), "FORBIDDEN", 1008)
		wantError(t, f.Interact(t, ed, request("", object{field: value})), "FORBIDDEN", 1008)
		for _, sent := range []any{value, 7} {
			wantReply(t, f.Interact(t, visitor, request("hi", own, object{field: sent})), mt.DefaultText)
			wantNotIn(t, field+" from a visitor", string(f.model.Last().Body), "OVERRIDE")
			wantIn(t, field+" from a visitor: tools", f.model.Last().ToolNames(), "lookup")
		}
		want(t, field+" from a visitor: stored turns", f.Interact(t, visitor, request("", own)).Metadata().Int("turns.#"), 4)
		if field != "agentData" {
			wantError(t, f.Interact(t, ed, request("hi", own, object{field: 7})), "INVALID_REQUEST", 1008)
		}
	}
	for _, key := range []string{vi, ed} {
		withoutID := request("hi", object{"convoId": key, "agentData": object{"instructions": "OVERRIDE"}, "kbPreview": nil})
		wantReply(t, f.Interact(t, key, withoutID), mt.DefaultText)
		wantNotIn(t, "agentData without an ID", f.model.Last().System, "OVERRIDE")
	}
}

func TestAgentDataLastsOneTurn(t *testing.T) {
	f := newFixture(t)
	f.start(object{"instructions": "Stored.", "tools": list{f.shop.read("lookup")}})
	f.model.Script(mt.Call("lookup", `{}`))
	agentData := object{"ID": "support", "vg_instructions": "Laid over.", "vg_enableUIEngine": true, "theme": "dark"}
	x := f.say("hi", object{"agentData": agentData})
	want(t, "ui_engine", x.Last("chunk").Text("ui_engine"), "true")
	wantIn(t, "the prompt", f.model.Last().System, "Laid over.")
	f.onlyCall("/lookup")
	want(t, "ui_engine next", f.say("hi").Last("chunk").Text("ui_engine"), "false")
	wantIn(t, "the next prompt", f.model.Last().System, "Stored.")

	x = f.say("hi", object{"agentData": object{"ID": "support", "tools": list{object{"name": "t", "type": "action"}}}})
	wantError(t, x, "INVALID_REQUEST", 1008)
	wantIn(t, "the error", x.Last("error"), "agentData.tools[0]")
}

func TestAgentDataCanBeTheWholeAgent(t *testing.T) {
	f := newFixture(t).start(nil)
	draft := request("first", object{"agentId": "draft", "agentData": object{"ID": "draft", "instructions": "A draft."}})
	wantReply(t, f.Interact(t, vi, draft), mt.DefaultText)
	want(t, "turns", f.Interact(t, vi, merged(draft, object{"prompt": "second"})).Metadata().Int("turns.#"), 4)
	wantIn(t, "the prompt", f.model.Last().System, "A draft.")
	want(t, "the agent is stored", f.API(t, vi, "GET /agents/draft", nil).Status, http.StatusNotFound)
	wantError(t, f.Interact(t, visitor, draft), "NOT_FOUND", 1008)
	wantError(t, f.Interact(t, ed, draft), "NOT_FOUND", 1008)
}

func TestProfileAndVariablesLastOneTurn(t *testing.T) {
	f := newFixture(t).start(object{"instructions": "{a} {b}.", "profiles": object{"terse": object{"instructions": "Terse {a} {b}."}}})
	f.say("hi", object{"agentProfileId": "terse", "workspaceData": object{"a": "one", "b": "lost"}, "variablesOverrides": object{"b": 2}})
	wantIn(t, "the prompt", f.model.Last().System, "Terse one 2.")
	f.say("hi")
	wantIn(t, "the next prompt", f.model.Last().System, "{a} {b}.")
	wantNotIn(t, "the log", f.log(), "lost")
	wantError(t, f.say("hi", object{"agentProfileId": "none"}), "INVALID_REQUEST", 1008)
}

func TestInitNodesOptionsApplyWhenTheSessionStarts(t *testing.T) {
	eachProvider(t, func(t *testing.T, f *fixture) {
		f.start(object{"instructions": "Plan {plan}.", "handoff": false, "tools": list{f.shop.read("lookup"), f.shop.refund()}})
		f.say("now", object{"initNodesOptions": object{
			"tools": list{"lookup", object{"name": "ring", "type": "command"}}, "variables": object{"plan": "gold"},
			"messagesHistory": list{object{"role": "assistant", "content": "Welcome"}, object{"role": "user", "content": "Earlier"}},
		}})
		f.say("later", object{"initNodesOptions": object{"variables": object{"plan": "tin"}}})
		last := f.model.Last()
		wantIn(t, "the prompt", last.System, "Plan gold.")
		want(t, "tools", fmt.Sprint(last.ToolNames()), "[lookup ring]")
		want(t, "the seeded history", last.Contains("Welcome") && last.Contains("Earlier"), true)
	})
}

func TestTurnsHistoryReplacesTheStoredOne(t *testing.T) {
	f := newFixture(t).start(nil)
	sent := f.say("stored").Metadata().Get("turns")
	texts := func() string {
		return fmt.Sprint(f.model.Last().Texts(model.RoleUser), f.model.Last().Texts(model.RoleAssistant))
	}
	f.say("now", object{"turnsHistory": list{turn("human", "given"), turn("bot", "reply")}})
	want(t, "the history", texts(), "[given now] [reply]")
	f.say("alone", object{"turnsHistory": list{}})
	want(t, "an empty history", texts(), "[alone] []")
	f.say("again", object{"turnsHistory": raw(sent)})
	want(t, "turns as the server sent them", texts(), "[stored again] ["+mt.DefaultText+"]")
	f.say("last")
	wantIn(t, "the stored history", texts(), "[stored now alone again last]")
}

func TestDisableRecordHistoryStoresNothing(t *testing.T) {
	f := newFixture(t)
	unrecorded := object{"disableRecordHistory": true}
	f.start(object{"tools": list{f.shop.read("lookup"), f.shop.refund()}})
	wantReply(t, f.say("off the record", unrecorded), mt.DefaultText)
	want(t, "the session", f.API(t, ana, "GET "+sessionRoute, nil).Status, http.StatusNotFound)

	f.say("stored")
	before := fmt.Sprint(f.log())
	f.model.Script(mt.Call("lookup", `{}`), mt.Call("refund", `{"cents":1}`), mt.Text("Done."))
	x := f.say("off the record", unrecorded)
	wantReply(t, x, "Done.")
	want(t, "results", joined(actions(x, "tool_call"), "toolMetadata.status"), "ok skipped")
	want(t, "the history", fmt.Sprint(f.model.Last().Texts(model.RoleUser)), "[stored off the record]")
	want(t, "refunds", len(f.shop.callsTo("/refund")), 0)

	f.model.Script(mt.Text("So far ").Hang())
	s := f.Dial(t, "/interact", ana, request("off the record", unrecorded))
	s.Until("chunk")
	s.Send(request("@cancel:enough"))
	want(t, "a cancelled turn's close", s.Drain().Code, 1000)
	want(t, "the log", fmt.Sprint(f.log()), before)
}

func TestKBPreviewUsesKnowledgeAlone(t *testing.T) {
	f := newFixture(t)
	f.start(merged(nodes(t, `id: done, type: end, message: The flow.`), object{"tools": list{f.shop.read("lookup")}}))
	f.upload("hours.md", "We open at nine.")
	x := f.say("when do you open?", object{"kbPreview": true})
	wantReply(t, x, mt.DefaultText)
	want(t, "sources", x.Metadata().Text("sources.0.document"), "hours.md")
	want(t, "tools", len(f.model.Last().Tools), 0)
	wantReply(t, f.say("and now?"), "The flow.")
}

func TestToolTest(t *testing.T) {
	eachProvider(t, func(t *testing.T, f *fixture) {
		f.start(object{"tools": list{f.shop.read("lookup", object{"id": "t1"}), f.shop.refund()}})
		test := func(key, name, mode string) object { return object{"toolTest": object{key: name, "mode": mode}} }
		wantIn(t, "validate", f.say("", test("toolId", "t1", "validate")).Reply(), "is valid")
		want(t, "requests", len(f.model.Requests())+len(f.shop.callsTo("/lookup")), 0)

		f.model.Script(mt.Call("lookup", `{"order":"A7"}`), mt.Call("refund", `{"cents":1}`), mt.Call("refund", `{}`))
		wantIn(t, "a read", f.say("", test("toolId", "t1", "generate-and-test")).Reply(), "`ok`", `{"ok":true}`)
		want(t, "the forced tool", f.model.Last().ForceTool, "lookup")
		want(t, "what was sent", f.onlyCall("/lookup").body, `{"order":"A7"}`)
		wantIn(t, "a write", f.say("try it", test("toolName", "refund", "generate-and-test")).Reply(), "`skipped`")
		wantIn(t, "bad arguments", f.say("", test("toolName", "refund", "generate-and-test")).Reply(), "`error`", "cents")
		want(t, "refunds", len(f.shop.callsTo("/refund")), 0)

		wantError(t, f.say("", test("toolName", "none", "validate")), "NOT_FOUND", 1008)
		wantError(t, f.say("", test("toolName", "refund", "run")), "INVALID_REQUEST", 1008)
		wantReply(t, f.say("hi"), mt.DefaultText)
	})
}
