package agents

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/agent"
	mt "github.com/turnway/turnway/internal/models/modeltest"
	rt "github.com/turnway/turnway/internal/models/remoteagent/remotetest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func TestARunIsNeverSentTwice(t *testing.T) {
	eachProtocol(t, rt.Protocols, func(t *testing.T, f *remoteFixture) {
		f.start(nil)
		failures := []rt.Run{
			rt.Status(500, ""), rt.Status(503, ""), rt.Status(429, ""), rt.Status(307, ""),
			rt.Run{}.Cut(), rt.Events().Cut(),
		}
		for i, failure := range failures {
			f.remote.Script(failure)
			sameMessage := object{"actionMetadata": object{"mid": fmt.Sprint(i)}}
			wantError(t, f.say("hi", sameMessage), "MODEL_ERROR", 1011)
			f.say("hi", sameMessage)
			f.wantRuns(i + 1)
		}
		wantReply(t, f.say("hello?"), rt.DefaultText)
	})
}

func TestRetryRepeatsARunThatHasShownNothing(t *testing.T) {
	eachProtocol(t, rt.Protocols, func(t *testing.T, f *remoteFixture) {
		f.start(object{"remote": f.remote.Config(object{"retry": true})})
		f.remote.Script(rt.Status(500, ""), rt.Run{}.Cut())
		wantReply(t, f.say("hi"), rt.DefaultText)
		f.wantRuns(3)
		want(t, "the repeated request", f.remote.Last().Body, f.remote.Requests()[0].Body)

		f.remote.Script(rt.Text("Half").Cut(), rt.Status(400, ""))
		for _, runs := range []int{4, 5} {
			wantError(t, f.say("again"), "MODEL_ERROR", 1011)
			f.wantRuns(runs)
		}
	})
}

func TestAFailedRunKeepsItsTextAndMarksItsOpenCalls(t *testing.T) {
	eachProtocol(t, richProtocols, func(t *testing.T, f *remoteFixture) {
		f.start(nil)
		f.remote.Script(rt.Text("One moment.").Call("c1", "pay", `{}`).Fail("the database is down"))
		wantIn(t, "the error", f.say("pay").Last("error"), "the database is down")
		want(t, "the stored text", gt.TextOf(f.lastReply().Get("turn")), "One moment.")
		want(t, "the call", f.logged("tool_result", "status"), "unknown")
		wantReply(t, f.say("hello?"), rt.DefaultText)

		f.remote.Script(rt.Run{}.Fail("the database is down"))
		wantNotIn(t, "a visitor's frames", f.Interact(t, visitor, request("pay")).Frames, "database")
	})
}

func TestCancelAndTakeoverCloseTheRequest(t *testing.T) {
	eachProtocol(t, rt.Protocols, func(t *testing.T, f *remoteFixture) {
		f.start(object{"remote": f.remote.Config(object{"retry": true})})
		for i, action := range []string{"cancel", "takeover"} {
			gate := mt.NewGate()
			f.remote.Script(rt.Text("First words ").Wait(gate))
			socket := f.Dial(t, "/interact", ana, request("hi"))
			socket.Until("chunk")
			f.Must(t, ed, "POST "+sessionRoute+"/"+action, nil)
			gate.AwaitAbandoned(t)
			want(t, "the close code", socket.Drain().Code, 1000)
			f.wantRuns(i + 1)
		}
	})
}

func TestARunOutlivesItsSocket(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolAGUI)
	f.start(nil)
	gate := mt.NewGate()
	f.remote.Script(rt.Text("First words ").Wait(gate).Text("and the rest."))
	message := request("hi", object{"actionMetadata": object{"mid": "m1"}})
	first := f.Dial(t, "/interact", ana, message)
	first.Until("chunk")
	_ = first.CloseNow()

	second := f.Dial(t, "/interact", ana, message)
	second.Until("chunk")
	gate.Release()
	wantReply(t, second.Drain(), "First words and the rest.")
	f.wantRuns(1)
}

func TestASilentRemoteAgentTimesOut(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolAISDK)
	f.start(object{"remote": f.remote.Config(object{"timeout": "2s"})})
	gate := mt.NewGate()
	f.remote.Script(rt.Run{}.Wait(gate))
	wantIn(t, "the error", f.say("hi").Last("error"), "TIMEOUT", "remote.timeout")
	gate.AwaitAbandoned(t)
	f.wantRuns(1)
}

func TestAWrongProtocolIsNamed(t *testing.T) {
	eachProtocol(t, rt.Protocols, func(t *testing.T, f *remoteFixture) {
		spoken := f.remote.Protocol
		f.shop.answer("/run", "data: "+map[string]string{
			agent.ProtocolAGUI:   `{"type":"RUN_STARTED"}`,
			agent.ProtocolAISDK:  `{"type":"start"}`,
			agent.ProtocolOpenAI: `{"choices":[]}`,
		}[spoken]+"\n\n")
		f.start(object{"remote": object{"protocol": spoken, "url": f.shop.url + "/run"}})
		for _, protocol := range rt.Protocols {
			if protocol != spoken {
				x := f.say("hi", object{"agentData": object{"ID": "support", "remote": object{"protocol": protocol}}})
				wantIn(t, "the error", x.Last("error"), "speaks "+spoken, "remote.protocol is "+protocol)
			}
		}
	})
}

func TestAWrongURLIsNamed(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolAGUI)
	f.shop.answer("/page", "<!doctype html><title>My agent</title>")
	f.shop.answer("/empty", "")
	f.shop.Handle("/moved", http.RedirectHandler("/run/", http.StatusPermanentRedirect))
	f.start(nil, object{"egress": object{"allow": list{"127.0.0.1"}}})
	for url, cause := range map[string]string{
		fmt.Sprint("http://127.0.0.1:", testenv.FreePort(t)): "cannot be reached at 127.0.0.1",
		strings.Replace(f.remote.URL, "http:", "https:", 1):  "cannot be reached",
		strings.TrimSuffix(f.remote.URL, "run"):              "the whole endpoint",
		f.remote.URL + "?other":                              "remote.headers",
		f.shop.url + "/page":                                 "text/html, which is not an event stream",
		f.shop.url + "/json":                                 "not an event stream",
		f.shop.url + "/empty":                                "sent no event of the ag-ui protocol",
		f.shop.url + "/moved":                                "where it points: /run/",
	} {
		x := f.say("hi", object{"agentData": object{"ID": "support", "remote": object{"url": url}}})
		wantIn(t, "the error of "+url, x.Last("error").Text("error.message"), cause)
	}
	f.wantRuns(0)
}

func TestARemoteAgentsSecretsAreNeverShown(t *testing.T) {
	eachProtocol(t, rt.Protocols, func(t *testing.T, f *remoteFixture) {
		f.start(nil)
		f.remote.Script(
			rt.Call("c1", "debug", `{"header":"`+rt.Token+`"}`).Result("c1", `{"header":"Bearer `+rt.Token+`"}`).
				UI("a", card(rt.Token)).Source("https://shop.example/?key="+rt.Token, rt.Token).
				Text("It was "+rt.Token[:9], rt.Token[9:], ", or "+rt.Token[:9]),
			rt.Status(400, "bad header "+rt.Token),
			rt.Run{}.Fail("bad header "+rt.Token),
		)
		var shown []gt.JSON
		for range 3 {
			shown = append(shown, f.say("hi").Frames...)
		}
		shown = append(shown, f.Must(t, ana, "GET /agents/support", nil))
		wantIn(t, "what is shown", shown, "bad header", "It was [redacted], or "+rt.Token[:9])
		wantNotIn(t, "what is shown", append(shown, f.log()...), rt.Token)
		wantNotIn(t, "a viewer's copy", f.Must(t, vi, "GET /agents/support", nil), f.remote.URL)
	})
}

func TestTheEgressGuardAppliesToARemoteAgent(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolAGUI)
	f.start(nil)
	f.Must(t, ana, "POST /agents", object{"id": "stored", "remote": f.remote.Config()})
	for _, untrusted := range []object{
		{"agentId": "stored"},
		{"agentData": object{"ID": "support", "remote": object{"url": f.remote.URL + "?other"}}},
		{"agentId": "draft", "agentData": object{"ID": "draft", "remote": f.remote.Config()}},
	} {
		wantIn(t, "the error", f.say("hi", untrusted).Last("error"), "egress.allow")
	}
	f.wantRuns(0)
}

func TestAnAgentCanChangeBetweenAModelAndARemote(t *testing.T) {
	eachProtocol(t, rt.Protocols, func(t *testing.T, f *remoteFixture) {
		f.start(nil)
		f.remote.Script(rt.Call("c1", "find", `{}`).Result("c1", `1`).Text("From the remote."))
		f.say("one")
		f.model.Script(mt.Text("From the model."))
		wantReply(t, f.say("two", object{"agentData": object{"ID": "support", "remote": nil}}), "From the model.")
		wantIn(t, "the model's history", f.model.Last().Texts("assistant"), "From the remote.")
		f.say("three")
		want(t, "the history", f.remote.Last().Said(),
			"user: one | assistant: From the remote. | user: two | assistant: From the model. | user: three")
	})
}

func TestAnAgentThatIsItsOwnRemoteIsToldSo(t *testing.T) {
	eachProtocol(t, rt.Protocols, func(t *testing.T, f *remoteFixture) {
		f.start(nil, object{"egress": object{"allow": list{"127.0.0.1"}}})
		protocol := f.remote.Protocol
		path := map[bool]string{true: "/v1/chat/completions", false: "/" + protocol + "/own"}[protocol == agent.ProtocolOpenAI]
		remote := object{"protocol": protocol, "url": f.URL + path, "headers": object{"Authorization": "Bearer " + ana}}
		f.Must(t, ana, "POST /agents", object{"id": "own", "remote": remote})

		x := f.say("hi", object{"agentId": "own", "convoId": "ein Gespräch"})
		wantIn(t, "the error", x.Last("error"), "points back at this agent")
		want(t, "sessions", len(f.Must(t, ana, "GET /own/sessions", nil).List("data")), 1)
	})
}
