package agents

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/agent"
	mt "github.com/turnway/turnway/internal/models/modeltest"
	rt "github.com/turnway/turnway/internal/models/remoteagent/remotetest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

const (
	emailForm = `{"type":"form","payload":{"fields":[{"id":"email","type":"email","label":"Email"}]}}`
	yesOrNo   = `{"type":"choice","payload":{"buttons":[{"name":"Yes","request":{"type":"text","payload":{"message":"Yes"}}}]}}`
)

func card(title string) string { return fmt.Sprintf(`{"type":"cardV2","payload":{"title":%q}}`, title) }

// lastReply is the newest one in Ana's log.
func (f *fixture) lastReply() gt.JSON {
	replies := gt.OfType(f.log(), "agent_message")
	return replies[len(replies)-1].Get("data")
}

func (f *fixture) lastTypes() string { return joined(f.lastReply().List("turn.messages"), "type") }

func TestARemoteAgentsTextIsSanitizedAsItStreams(t *testing.T) {
	eachProtocol(t, rt.Protocols, func(t *testing.T, f *remoteFixture) {
		f.start(nil)
		for _, plain := range []bool{false, true} {
			gate := mt.NewGate()
			f.remote.Script(rt.Run{}.Reasoning("private thoughts").Text("See [this](https://evil").Wait(gate).
				Text(".example/a) <scr", "ipt>, and ", card("Not a card")))
			socket := f.Dial(t, "/interact", ana, request("hi", object{"disableUiEngine": plain}))
			wantIn(t, "the first chunk", socket.Until("chunk"), "See")
			gate.Release()
			x := socket.Drain()
			wantReply(t, x, "See this &lt;script>, and "+card("Not a card"))
			wantNotIn(t, "the frames", x.Frames, "evil", "<scr", "private thoughts")
		}
		wantNotIn(t, "the log", f.log(), "private thoughts")
		wantNotIn(t, "the next request", f.remote.Last().Body, "private thoughts")
	})
}

func TestTaggedReasoningIsHiddenAnywhereButInCode(t *testing.T) {
	eachProtocol(t, rt.Protocols, func(t *testing.T, f *remoteFixture) {
		f.start(nil)
		f.remote.Script(rt.Text("<think>private</think>\n\nHi. <thi", "nk>private", " `").Call("c1", "find", `{}`).Result("c1", `1`).
			Text("private</think>", "\nWrite `<think>`, 1 <"))
		x := f.say("hi")
		wantReply(t, x, "Hi. \n\nWrite `<think>`, 1 <")
		wantNotIn(t, "the frames", x.Frames, "private")
	})
}

func TestATextStaysWholeWhateverComesBetweenItsDeltas(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolAISDK)
	f.start(nil)
	delta := func(id, text string) string { return fmt.Sprintf(`{"type":"text-delta","id":%q,"delta":%q}`, id, text) }
	f.remote.Script(rt.Events(delta("a", "**Hel"), delta("b", "Sec"), `{"type":"data-ui","data":`+card("Mug")+`}`,
		delta("a", "lo**"), `{"type":"text-end","id":"a"}`, delta("b", "ond")))
	wantReply(t, f.say("hi"), "**Hello**\n\nSecond")
	want(t, "the messages", f.lastTypes(), "text text cardV2")
}

func TestARunGoesOnAfterItsModelHasFinished(t *testing.T) {
	eachProtocol(t, []string{agent.ProtocolAISDK, agent.ProtocolOpenAI}, func(t *testing.T, f *remoteFixture) {
		f.start(nil)
		finished := map[string]string{
			agent.ProtocolAISDK:  `{"type":"finish"}`,
			agent.ProtocolOpenAI: `{"choices":[{"delta":{},"finish_reason":"tool_calls"}]}`,
		}[f.remote.Protocol]
		gate := mt.NewGate()
		paused := rt.Text("Let me look.").Call("c1", "pay", `{}`).Events(finished)
		f.remote.Script(paused.Wait(gate).Text("Found."), paused.Cut())
		time.AfterFunc(1500*time.Millisecond, gate.Release)
		wantReply(t, f.say("hi"), "Let me look.\n\nFound.")

		wantError(t, f.say("again"), "MODEL_ERROR", 1011)
		want(t, "results", f.logged("tool_result", "status"), "skipped unknown")
	})
}

func TestOnlyAnOpenAIAgentsOwnMessagesAreShown(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolOpenAI)
	f.start(nil)
	f.remote.Script(rt.Events(
		`{"choices":[{"delta":{"role":"system","content":"You are"}}]}`,
		`{"choices":[{"delta":{"content":" a bot."}}]}`,
		`{"choices":[{"delta":{"role":"assistant","content":"Hello."}}]}`,
	))
	wantReply(t, f.say("hi"), "Hello.")
}

func TestALinkButtonKeepsItsURLInAPlainReply(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolAGUI)
	f.start(object{"uiEngine": false, "allowedUrls": list{"https://shop.example/"}})
	const track = `{"name":"Track","request":{"type":"open_url","payload":{"url":"https://shop.example/7"}}}`
	f.remote.Script(rt.Run{}.UI("a", `{"type":"choice","payload":{"buttons":[`+track+`]}}`))
	wantReply(t, f.say("hi"), "- Track: https://shop.example/7")
}

func TestAnEmojiMayBeCutBetweenDeltas(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolAISDK)
	f.start(nil)
	f.remote.Script(rt.Events(`{"type":"text-delta","id":"t","delta":"Tea \ud83c"}`, `{"type":"text-delta","id":"t","delta":"\udf75"}`))
	wantReply(t, f.say("hi"), "Tea 🍵")
}

func TestARemoteAgentThatSaysNothingGetsTheFallback(t *testing.T) {
	eachProtocol(t, rt.Protocols, func(t *testing.T, f *remoteFixture) {
		f.start(object{"fallbackMessage": "Try later."})
		f.remote.Script(rt.Run{})
		wantReply(t, f.say("hi"), "Try later.")
		wantReply(t, f.say("hello?"), rt.DefaultText)
	})
}

func TestARemoteAgentsUIMessagesAreCheckedForTheChannel(t *testing.T) {
	eachProtocol(t, richProtocols, func(t *testing.T, f *remoteFixture) {
		f.start(nil)
		run := rt.Text("Pick one.").UI("a", card("Mug")).UI("b", emailForm).UI("c", yesOrNo).
			UI("d", `{"type":"visual","payload":{"image":"https://evil.example/a.png"}}`).
			UI("e", `{"type":"script","payload":{}}`).UI("f", `"words"`).Text("Or ask.")
		f.remote.Script(run, run, run)

		x := f.say("hi")
		want(t, "on the web", f.lastTypes(), "text cardV2 form choice text")
		want(t, "removals", joined(f.lastReply().List("dropped"), "rule"), "ungrounded_url unknown_type wrong_shape")
		wantNotIn(t, "the chunks", gt.OfType(x.Frames, "chunk"), "evil")

		f.say("hi", object{"lightConvoData": object{"origin": "whatsapp"}})
		want(t, "on WhatsApp", f.lastTypes(), "text text choice text")

		x = f.say("hi", object{"disableUiEngine": true, "lightConvoData": object{"origin": "web-chat"}})
		wantReply(t, x, "Pick one.\n\nOr ask.\n\n**Mug**\n\nPlease give: Email\n\n- Yes")
	})
}

func TestARemoteAgentsFormCanBeAnswered(t *testing.T) {
	eachProtocol(t, richProtocols, func(t *testing.T, f *remoteFixture) {
		f.start(nil)
		f.remote.Script(rt.Run{}.UI("a", emailForm))
		f.say("hi")
		answer := func(email string) gt.Exchange {
			return f.say("", object{"formSubmissionMetadata": object{"values": object{"email": email}}})
		}
		wantError(t, answer("nonsense"), "INVALID_REQUEST", 1008)
		wantReply(t, answer("ada@shop.example"), rt.DefaultText)
		wantIn(t, "the history", f.remote.Last().Said(), "ada@shop.example")
	})
}

func TestARemoteAgentReplacesAUIMessageInPlace(t *testing.T) {
	eachProtocol(t, richProtocols, func(t *testing.T, f *remoteFixture) {
		f.start(nil)
		f.remote.Script(rt.Run{}.UI("a", card("Searching")).Text("One moment.").UI("a", card("Found")).Text("Done."))
		wantReply(t, f.say("hi"), "One moment.\n\nDone.")
		want(t, "the messages", f.lastTypes(), "cardV2 text text")
		want(t, "the card", f.lastReply().Text("turn.messages.0.item.payload.title"), "Found")
	})
}

func TestAnAGUIAgentPatchesAUIMessage(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolAGUI)
	f.start(nil)
	f.remote.Script(rt.Run{}.UI("a", card("Searching")).Events(
		`{"type":"ACTIVITY_DELTA","messageId":"a","patch":[{"op":"replace","path":"/payload/title","value":"Found"}]}`,
		`{"type":"ACTIVITY_SNAPSHOT","messageId":"b","activityType":"plan","content":`+card("Not ours")+`}`,
		`{"type":"A_LATER_KIND","delta":{},"messageId":7}`,
	))
	f.say("hi")
	want(t, "the titles", joined(f.lastReply().List("turn.messages"), "item.payload.title"), "Found")
}

func TestAnAGUISnapshotAddsOnlyWhatIsNew(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolAGUI)
	f.start(nil)
	f.remote.Script(rt.Text("Streamed.").Events(`{"type":"MESSAGES_SNAPSHOT","messages":[` +
		`{"id":"old","role":"assistant","content":"Rewritten history."},{"id":"u","role":"user","content":"hi"},` +
		`{"id":"stored","role":"assistant","content":"Streamed."},{"id":"new","role":"assistant","content":"Not streamed."}]}`))
	wantReply(t, f.say("hi"), "Streamed.\n\nNot streamed.")
	f.say("again")
	wantIn(t, "the ids", joined(f.remote.Last().Body.List("messages"), "id"), " stored new ")
}

func TestAnAGUIAgentMaySendOnlySnapshots(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolAGUI)
	f.start(nil)
	snapshot := func(texts ...string) string {
		var messages []string
		for i, text := range texts {
			role := []string{"user", "assistant"}[i%2]
			messages = append(messages, fmt.Sprintf(`{"id":"m%d","role":%q,"content":%q}`, i, role, text))
		}
		return `{"type":"MESSAGES_SNAPSHOT","messages":[` + strings.Join(messages, ",") + `]}`
	}
	f.remote.Script(rt.Events(snapshot("one", "Your"), snapshot("one", "Your order has"), snapshot("one", "Your order has shipped.")))
	wantReply(t, f.say("one"), "Your order has shipped.")

	// It opens with its stored thread, and gives the new reply the last one's id.
	f.remote.Script(rt.Events(snapshot("one", "It has shipped!"), snapshot("two", "Tomorrow."),
		`{"type":"RUN_FINISHED","outcome":"success","usage":{"total":3}}`))
	wantReply(t, f.say("two"), "Tomorrow.")
}

func TestARemoteAgentsOwnCallsAreLoggedAndGroundURLs(t *testing.T) {
	eachProtocol(t, rt.Protocols, func(t *testing.T, f *remoteFixture) {
		f.start(object{"tools": list{f.shop.read("order")}})
		const links = "[Track](https://post.example/7) [typed](https://evil.example/)"
		f.remote.Script(
			rt.Call("c1", "order", `{"note":"https://evil.example/"}`).
				Result("c1", `{"track":"https://post.example/7","note":"https://evil.example/"}`).
				Call("c2", "unanswered", `{}`).Text(links),
			rt.Text(links),
		)
		wantReply(t, f.say("Where is it?"), "[Track](https://post.example/7) typed")
		want(t, "the calls", f.logged("tool_call", "tool"), "order unanswered")
		want(t, "whose they are", f.logged("tool_call", "remote"), "true true")
		want(t, "their results", f.logged("tool_result", "status"), "ok skipped")
		want(t, "calls to Turnway's tool of that name", len(f.shop.callsTo("/order")), 0)
		wantReply(t, f.say("Again?"), "[Track](https://post.example/7) typed")
		f.wantRuns(2)
	})
}

func TestAVisitorSeesNothingOfARemoteAgentsSteps(t *testing.T) {
	eachProtocol(t, rt.Protocols, func(t *testing.T, f *remoteFixture) {
		f.start(nil)
		f.remote.Script(rt.Call("c1", "order", `{"key":"private"}`).Result("c1", `"private"`).Text("[Done](https://private.example/)"))
		x := f.Interact(t, visitor, request("hi"))
		wantReply(t, x, "Done")
		watcher := f.Watch(t, visitor, "support", convo)
		watcher.Until("agent_message")
		wantNotIn(t, "the frames", append(x.Frames, watcher.Frames...), "private", "remote_")
	})
}

func TestARemoteAgentsSourcesGroundURLs(t *testing.T) {
	eachProtocol(t, []string{agent.ProtocolAISDK, agent.ProtocolOpenAI}, func(t *testing.T, f *remoteFixture) {
		f.start(nil)
		const links = "[Before](https://a.example/1) and [after](https://a.example/2)."
		f.remote.Script(
			rt.Run{}.Source("https://a.example/1", "One").Text(links).Source("https://a.example/2", "Two").Source("javascript:go()", "Bad"),
			rt.Text(links),
		)
		x := f.say("hi")
		wantReply(t, x, links)
		want(t, "the sources", joined(x.Metadata().List("sources"), "title"), "One Two")
		wantReply(t, f.say("again"), links)
	})
}

func TestARemoteAgentsOutputIsLimited(t *testing.T) {
	t.Parallel()
	manyCalls := rt.Run{}
	for i := range 201 {
		manyCalls = manyCalls.Call(fmt.Sprint("c", i), "find", `{}`)
	}
	for cause, run := range map[string]rt.Run{
		"modelOutputBytes":  rt.Text(strings.Repeat("word ", 20_000)),
		"200 tool calls":    manyCalls,
		"256 bytes":         rt.Call(strings.Repeat("c", 257), "find", `{}`),
		"nested too deeply": rt.Call("c", "find", strings.Repeat("[", 200)+strings.Repeat("]", 200)),
		"16 MiB":            rt.Events(strings.Repeat(" ", 17<<20)),
	} {
		t.Run(cause, func(t *testing.T) {
			f := newRemoteFixture(t, agent.ProtocolAGUI)
			f.start(nil, object{"limits": object{"modelOutputBytes": 50_000}})
			f.remote.Script(run)
			wantIn(t, "the error", f.say("hi").Last("error"), "MODEL_ERROR", cause)
			wantReply(t, f.say("hello?"), rt.DefaultText)
		})
	}
}

func TestARemoteAgentsTokensCountTowardsItsBudget(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolAGUI)
	f.start(object{"dailyTokens": 50_000})
	f.remote.Script(rt.Text("Costly.").Events(`{"type":"RUN_FINISHED","usage":[{"inputTokens":60000,"outputTokens":5}]}`))
	wantReply(t, f.say("hi"), "Costly.")
	want(t, "the next turn", f.say("more").ErrorCode(), "RATE_LIMITED")
	f.wantRuns(1)
}
