package agents

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/turnway/turnway/internal/agent"
	mt "github.com/turnway/turnway/internal/models/modeltest"
	rt "github.com/turnway/turnway/internal/models/remoteagent/remotetest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

// richProtocols are those that have UI messages and approvals.
var richProtocols = []string{agent.ProtocolAGUI, agent.ProtocolAISDK}

// A remoteFixture is a fixture whose agent is answered by a scripted remote agent.
type remoteFixture struct {
	*fixture
	remote *rt.Server
}

func newRemoteFixture(t *testing.T, protocol string) *remoteFixture {
	return &remoteFixture{fixture: newFixture(t), remote: rt.Start(t, protocol)}
}

func eachProtocol(t *testing.T, protocols []string, test func(*testing.T, *remoteFixture)) {
	t.Parallel()
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) { test(t, newRemoteFixture(t, protocol)) })
	}
}

func (f *remoteFixture) start(agent object, settings ...object) {
	f.t.Helper()
	f.fixture.start(merged(object{"uiEngine": true, "remote": f.remote.Config()}, agent), settings...)
}

func (f *remoteFixture) wantRuns(runs int) {
	f.t.Helper()
	want(f.t, "runs", len(f.remote.Requests()), runs)
}

func TestARemoteAgentIsSentTheHistoryWithPeoplesReplies(t *testing.T) {
	eachProtocol(t, rt.Protocols, func(t *testing.T, f *remoteFixture) {
		f.start(object{"greeting": "Welcome!"})
		wantReply(t, f.say("start"), "Welcome!")
		f.remote.Script(rt.Text("It has ", "shipped."))
		wantReply(t, f.say("Where is it?"), "It has shipped.")

		f.Must(t, ed, "POST "+sessionRoute+"/takeover", nil)
		f.say("It is late.")
		f.Must(t, ed, "POST "+sessionRoute+"/reply", object{"text": "I will ring them."})
		f.Must(t, ed, "POST "+sessionRoute+"/handback", nil)
		wantReply(t, f.say("Thanks"), rt.DefaultText)

		want(t, "the history", f.remote.Last().Said(), strings.Join([]string{
			"user: (The user has opened the chat. Greet them.) | assistant: Welcome!",
			"user: Where is it? | assistant: It has shipped.",
			"user: It is late. | assistant: [A person from the team wrote:] I will ring them.",
			"user: Thanks",
		}, " | "))
		f.wantRuns(2)
		want(t, "model requests", len(f.model.Requests()), 0)
	})
}

func TestARemoteAgentsMessagesKeepTheirIDs(t *testing.T) {
	eachProtocol(t, richProtocols, func(t *testing.T, f *remoteFixture) {
		f.start(nil)
		f.say("one")
		f.say("two")
		earlier := joined(f.remote.Last().Body.List("messages"), "id")
		f.say("three")
		wantIn(t, "the ids", joined(f.remote.Last().Body.List("messages"), "id"), earlier, " run1-1 ", " run2-1 ")
	})
}

func TestAThreadLastsAsLongAsItsSession(t *testing.T) {
	eachProtocol(t, rt.Protocols, func(t *testing.T, f *remoteFixture) {
		f.start(nil, object{"egress": object{"allow": list{"127.0.0.1"}}})
		f.Must(t, ana, "POST /agents", object{"id": "sales", "remote": f.remote.Config()})
		threadOf := func(more object) string {
			wantReply(t, f.say("hi", more), rt.DefaultText)
			return f.remote.Last().Thread()
		}
		first := threadOf(nil)
		want(t, "the next turn's thread", threadOf(nil), first)

		others := []string{
			threadOf(object{"agentId": "sales"}),
			threadOf(object{"convoId": "another"}),
			threadOf(object{"disableRecordHistory": true}),
		}
		f.Must(t, ana, "DELETE "+sessionRoute, nil)
		others = append(others, threadOf(nil))
		wantNotIn(t, "the other threads", others, first)
		want(t, "the history after erasure", f.remote.Last().Said(), "user: hi")
	})
}

func TestARemoteAgentLearnsWhoIsAsking(t *testing.T) {
	eachProtocol(t, rt.Protocols, func(t *testing.T, f *remoteFixture) {
		const secret = "a-visitor-secret-0123456789"
		f.start(object{"visitorSecret": secret})
		typed := object{"lightConvoData": object{"origin": "whatsapp", "userName": "Zoë 🍵\r\nX-Admin: 1", "user": "root"}}

		x := f.Interact(t, visitor, request("hi", typed))
		caller := f.remote.Last().Caller()
		want(t, "agentId", caller.Text("agentId"), "support")
		want(t, "sessionId", caller.Text("sessionId"), x.Metadata().Text("sessionId"))
		want(t, "turnId", caller.Text("turnId"), x.Metadata().Text("turnId"))
		want(t, "channel", caller.Text("channel"), "whatsapp")
		want(t, "an input", caller.Text("inputs.userName"), "Zoë 🍵\r\nX-Admin: 1")
		want(t, "what is not verified", caller.Get("user")+caller.Get("preview")+caller.Get("sandbox"), "")
		wantNotIn(t, "the request", f.remote.Last(), convo)

		claims := jwt.MapClaims{"sub": "customer-7", "exp": time.Now().Add(time.Hour).Unix()}
		token, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(secret))
		f.Interact(t, visitor, request("hi", object{"token": token}))
		want(t, "a signed visitor", f.remote.Last().Caller().Get("user"), `{"id":"customer-7"}`)
		want(t, "the default channel", f.remote.Last().Caller().Text("channel"), "web-chat")

		f.say("hi", object{"isTest": true})
		want(t, "preview", f.remote.Last().Caller().Get("preview"), "true")
	})
}

func TestShareConvoDataAppliesToARemoteAgent(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolAGUI)
	f.start(object{"shareConvoData": false})
	f.say("hi", object{"lightConvoData": object{"userEmail": "ada@shop.example"}})
	wantNotIn(t, "the request", f.remote.Last().Body, "ada@shop.example")
}

func TestARemoteAgentIsSentImages(t *testing.T) {
	eachProtocol(t, rt.Protocols, func(t *testing.T, f *remoteFixture) {
		f.start(nil)
		const image = "https://shop.example/mug.png"
		f.say("What is this?", object{"messageType": "visual", "visualPayload": object{"images": list{image}}})
		path := map[string]string{
			agent.ProtocolAGUI:   "content.1.source.value",
			agent.ProtocolAISDK:  "parts.0.url",
			agent.ProtocolOpenAI: "content.1.image_url.url",
		}[f.remote.Protocol]
		want(t, "the image", f.remote.Last().Body.Text("messages.0."+path), image)
	})
}

func TestARemoteAgentsHistoryFitsItsBudget(t *testing.T) {
	eachProtocol(t, rt.Protocols, func(t *testing.T, f *remoteFixture) {
		f.start(object{"contextTokens": 1000})
		for _, word := range []string{"first ", "second ", "third "} {
			f.remote.Script(rt.Call("c", "find", `{}`).Result("c", `1`).Text(strings.Repeat(word, 400)))
			f.say("Say " + word)
		}
		f.say("Enough")
		said := f.remote.Last().Said()
		want(t, "it starts with a user's message", strings.HasPrefix(said, "user: Say third"), true)
		wantNotIn(t, "the history", said, "second")
	})
}

func TestAnOpenAIClientsEarlierMessagesReachARemoteAgent(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolAISDK)
	f.start(nil)
	messages := list{
		object{"role": "user", "content": "I am Ada."},
		object{"role": "assistant", "content": "Hello, Ada."},
		object{"role": "user", "content": "Who am I?"},
	}
	header := http.Header{"Authorization": {"Bearer " + ana}}
	response := f.Stream(t, "POST /v1/chat/completions", header, object{"model": "support", "messages": messages})
	want(t, "the reply", response.Body.Text("choices.0.message.content"), rt.DefaultText)
	want(t, "the history", f.remote.Last().Said(), "user: I am Ada. | assistant: Hello, Ada. | user: Who am I?")
}

func TestAnOpenAIAgentIsSentItsModel(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolOpenAI)
	f.start(object{"remote": f.remote.Config(object{"model": "shop-agent"})})
	f.remote.Script(rt.Status(200, `{"choices":[{"message":{"content":"Whole."}}],"usage":{"prompt_tokens":7,"completion_tokens":2}}`))
	x := f.say("hi")
	wantReply(t, x, "Whole.")
	want(t, "the model", f.remote.Last().Body.Text("model"), "shop-agent")
	want(t, "input tokens", x.Metadata().Int("inputTokens"), 7)
}

func TestAGUIStateIsKeptBetweenTurns(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolAGUI)
	f.start(nil)
	stateAfter := func(events ...string) gt.JSON {
		f.remote.Script(rt.Events(events...).Text("Done."))
		f.say("change it")
		f.say("and now?")
		return f.remote.Last().Body.Get("state")
	}
	const addTea = `{"type":"STATE_DELTA","delta":[{"op":"add","path":"/cart/-","value":"tea"}]}`
	const badDelta = `{"type":"STATE_DELTA","delta":[{"op":"remove","path":"/none"}]}`

	want(t, "at first", stateAfter(), `{}`)
	want(t, "a snapshot", stateAfter(`{"type":"STATE_SNAPSHOT","snapshot":{"cart":["private-mug"]}}`), `{"cart":["private-mug"]}`)
	want(t, "deltas", stateAfter(addTea, badDelta, addTea), `{"cart":["private-mug","tea","tea"]}`)
	wantNotIn(t, "the log", f.log(), "private-mug")
	want(t, "too large", stateAfter(`{"type":"STATE_SNAPSHOT","snapshot":{"a":"`+strings.Repeat("x", 1<<20)+`"}}`), `{}`)
	wantIn(t, "the notes", f.logged("agent_message", "notes"), "does not apply", "more than 1 MiB")

	f.say("hi", object{"convoId": "another"})
	want(t, "another session's", f.remote.Last().Body.Get("state"), `{}`)
}

func TestAnAGUIAgentIsGivenContextAndTools(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolAGUI)
	f.shop.answer("/order", `{"track":"https://post.example/7"}`)
	f.start(object{"instructions": "Help {userName}.", "tools": list{f.shop.read("order")}})
	f.upload("returns.md", "# Returns\n\nReturns are free for 60 days.")
	f.remote.Script(
		rt.Text("Let me look.").Call("c1", "order", `{}`).Call("c2", "request_handoff", `{"reason":"late"}`),
		rt.Text("[Track it](https://post.example/7)"),
	)
	x := f.say("Are returns free?", object{"lightConvoData": object{"userName": "Ada"}})
	wantReply(t, x, "Let me look.\n\n[Track it](https://post.example/7)")

	first := f.remote.Requests()[0].Body
	want(t, "the tools", joined(first.List("tools"), "name"), "order request_handoff")
	wantIn(t, "the context", first.Get("context"), "Ada", "free for 60 days")
	wantIn(t, "the sources", x.Metadata().Get("sources"), "Returns")
	wantIn(t, "the result", f.remote.Last().Body.Text(`messages.#(toolCallId=="c1").content`), "post.example")
	f.onlyCall("/order")
	want(t, "a person is needed", f.session().Text("needsPerson"), "true")
}

func TestAnAGUIAgentThatKeepsCallingToolsIsStopped(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolAGUI)
	f.start(object{"maxSteps": 2, "tools": list{f.shop.read("order")}})
	f.remote.Script(rt.Call("c1", "order", `{}`), rt.Text("Again.").Call("c2", "order", `{}`))
	wantReply(t, f.say("hi"), "Again.")
	want(t, "the last run's tools", f.remote.Last().Body.Get("tools"), "[]")
	f.onlyCall("/order")
	wantReply(t, f.say("hello?"), rt.DefaultText)
}

func TestATurnwayAgentCanBeARemoteForVisitors(t *testing.T) {
	f := newFixture(t)
	f.start(nil, object{"egress": object{"allow": list{"127.0.0.1"}}})
	headers := object{"Authorization": "Bearer " + ana}
	remote := object{"protocol": "openai", "url": f.URL + "/v1/chat/completions", "model": "support", "headers": headers}
	f.Must(t, ana, "POST /agents", object{"id": "outer", "public": true, "remote": remote})

	outer := object{"agentId": "outer"}
	x := f.Interact(t, visitor, request("I am Ada.", outer))
	f.Must(t, ana, "POST /outer/sessions/"+x.Metadata().Text("sessionId")+"/reply", object{"text": "Welcome back."})
	wantReply(t, f.Interact(t, visitor, request("Who am I?", outer)), mt.DefaultText)
	wantIn(t, "the model's request", string(f.model.Last().Body), "I am Ada.", "Welcome back.", "Who am I?")
}
