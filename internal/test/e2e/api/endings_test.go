package api

import (
	"testing"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

func TestARepeatedMidFollowsOrReplaysItsTurn(t *testing.T) {
	s := newSite(t)
	first, gate := s.hold(ana, mid("m1"))
	second := s.begin(ana, ask("Other words", mid("m1")))
	wantAt(t, second.Until("chunk"), "chunk", firstWords, "chunkIndex", "0")
	gate.Release()
	original := first.Drain()
	followed := second.Drain()
	s.say(ana, ask("Go on", mid("m2")))

	for _, x := range []gt.Exchange{followed, s.say(ana, ask("Go on", mid("m1")))} {
		wantFrames(t, x, answered)
		want(t, "history", x.Frames[0], original.Frames[0])
		want(t, "reply", x.Reply(), wholeReply)
		want(t, "metadata", x.Metadata(), original.Metadata())
	}
	want(t, "model calls", len(s.model.Requests()), 2)
	want(t, "the mid in another session", s.say(ana, ask("Hi", mid("m1"), inChat("else"))).Reply(), hello)
}

func TestAReplayIsNeverTheAnswerToAnotherMessage(t *testing.T) {
	s := newSite(t)
	s.say(vi, ask("Hi"))
	s.call(200, ed, "POST"+at+"/takeover", nil)
	s.say(vi, ask("Anyone?", mid("m1")))
	s.call(200, ed, "POST"+at+"/reply", object{"text": "Yes, me."})
	s.call(200, ed, "POST"+at+"/handback", nil)
	s.say(vi, ask("Something else"))

	x := s.say(vi, ask("Anyone?", mid("m1")))
	wantFrames(t, x, unanswered)
	wantIn(t, turnsOf(x), "human: Anyone? | bot: Yes, me.", "!Something else")
}

func TestATurnOutlivesItsSocket(t *testing.T) {
	s := newSite(t)
	socket, gate := s.hold(ana)
	_ = socket.CloseNow()
	gate.Release()
	want(t, "the stored reply", gt.TextOf(s.awaitState(at, "awaiting_input").Get("items.1.data.turn")), wholeReply)
}

func TestCancel(t *testing.T) {
	wantKept := func(t *testing.T, socket *gt.Socket, gate *modeltest.Gate) {
		t.Helper()
		x := socket.Drain()
		wantFrames(t, x, answered)
		want(t, "turns", turnsOf(x), "human: Go on | bot: "+firstWords)
		wantAt(t, x.Metadata(), "state", "cancelled", "outcome", "cancelled")
		gate.AwaitAbandoned(t)
	}
	t.Run("on a new socket", func(t *testing.T) {
		s := newSite(t)
		socket, gate := s.hold(visitor)
		x := s.say(visitor, ask("@cancel:changed my mind"))
		wantFrames(t, x, unanswered)
		wantAt(t, x.Metadata(), "state", "cancelled")
		wantKept(t, socket, gate)
		wantAt(t, gt.OfType(s.log("shop", x.Metadata().Text("sessionId")), "cancel")[0], "data.reason", "changed my mind")
		wantAt(t, s.say(visitor, ask("Again")).Metadata(), "state", "awaiting_input", "turns.#", "4")
	})
	t.Run("on the open socket", func(t *testing.T) {
		socket, gate := newSite(t).hold(ana)
		request := object{"prompt": "@cancel:enough"}
		spec.checkFrame(t, "/interact", "cancel", asJSON(request))
		socket.Send(request)
		wantKept(t, socket, gate)
	})
	t.Run("over REST", func(t *testing.T) {
		s := newSite(t)
		socket, gate := s.hold(vi)
		wantAt(t, s.call(200, ed, "POST"+at+"/cancel", nil), "state", "cancelled")
		wantKept(t, socket, gate)
	})
	t.Run("before the first word, with a message queued", func(t *testing.T) {
		s := newSite(t)
		s.model.Script(modeltest.Hang())
		running := s.begin(ana, ask("One"))
		running.Until("sync_chat_history")
		queued := s.begin(ana, ask("Two"))
		queued.Until("sync_chat_history")
		s.say(ana, ask("@cancel"))
		wantFrames(t, running.Drain(), unanswered)
		wantFrames(t, queued.Drain(), unanswered)
		wantTypes(t, s.log("shop", chat), "session_created user_message turn_started user_message cancel turn_ended")
	})
	t.Run("of no session", func(t *testing.T) {
		s := newSite(t)
		wantFrames(t, s.say(ana, ask("@cancel:x")), unanswered)
		s.call(404, ana, "GET"+at, nil)
	})
}

func TestQueuedMessagesShareTheNextTurn(t *testing.T) {
	s := newSite(t)
	running, gate := s.hold(ana)
	second := s.begin(ana, ask("Two"))
	want(t, "history", transcript(second.Until("sync_chat_history").List("turns")), "human: Go on | human: Two")
	third := s.begin(ana, ask("Three"))
	third.Until("sync_chat_history")
	gate.Release()
	want(t, "the first reply", running.Drain().Reply(), wholeReply)
	for _, x := range []gt.Exchange{second.Drain(), third.Drain()} {
		wantFrames(t, x, answered)
		want(t, "turns", turnsOf(x), "human: Go on | human: Two | human: Three | bot: "+wholeReply+" | bot: "+hello)
		wantAt(t, x.Last("chunk"), "turnId", third.Metadata().Text("turnId"))
	}
	want(t, "model calls", len(s.model.Requests()), 2)
}

func TestABusyAgentMayReject(t *testing.T) {
	s := newSite(t, func(setup *gt.Setup) { setup.Config["agents"].([]object)[0]["whenBusy"] = "reject" })
	running, gate := s.hold(ana)
	wantFailure(t, s.interact(ana, ask("Two", mid("m2"))), 1013, "BUSY")
	wantAt(t, s.call(409, ana, "POST"+at+"/events", message("Two")), "error.code", "BUSY")
	gate.Release()
	running.Drain()
	want(t, "the retry", turnsOf(s.say(ana, ask("Two", mid("m2")))), "human: Go on | bot: "+wholeReply+" | human: Two | bot: "+hello)
}

func TestAReviewEndsTheSocketAndADecisionStartsANewTurn(t *testing.T) {
	s := newSite(t)
	s.model.Script(modeltest.Call("open_cart", `{"item":"tool-argument"}`))
	x := s.say(visitor, ask("Show my cart"))
	wantFrames(t, x, "sync_chat_history chunk action metadata")
	want(t, "reply", x.Reply(), "One moment.")
	wantAt(t, x.Last("action"), "action.type", "review_request", "action.args", "")
	wantAt(t, x.Metadata(), "state", "awaiting_review", "pendingReviews.#", "1")

	waiting := s.say(visitor, ask("Any news?"))
	wantFrames(t, waiting, unanswered)
	wantAt(t, waiting.Metadata(), "state", "awaiting_review")

	decision := object{"reviewDecision": object{"callId": x.Last("action").Text("action.callId"), "decision": "confirm"}}
	next := s.say(visitor, ask("", decision))
	wantIn(t, joined(gt.OfType(next.Frames, "action")), `"type":"command"`, `"name":"open_cart"`)
	want(t, "reply", next.Reply(), hello)
	want(t, "a new turn", next.Metadata().Text("turnId") != x.Metadata().Text("turnId"), true)
	want(t, "the model read the waiting message", s.model.Last().Contains("Any news?"), true)
	want(t, "the same decision again", s.say(visitor, ask("", decision)).Reply(), hello)
	want(t, "commands", len(gt.OfType(s.log("shop", x.Metadata().Text("sessionId")), "output")), 1)
}

func TestATakeoverEndsTheSocketWithoutAnotherChunk(t *testing.T) {
	s := newSite(t)
	socket, gate := s.hold(vi)
	s.call(200, ed, "POST"+at+"/takeover", nil)
	gate.Release()
	x := socket.Drain()
	wantFrames(t, x, answered)
	want(t, "reply", x.Reply(), firstWords)
	wantAt(t, x.Metadata(), "handledBy", "human", "state", "awaiting_input")
	for _, prompt := range []string{"Hello?", "start"} {
		wantFrames(t, s.say(vi, ask(prompt)), unanswered)
	}
}

func TestActionsAndDropsByCaller(t *testing.T) {
	s := newSite(t)
	run := func(key string) gt.Exchange {
		const output = `[{"type":"text","payload":{"message":"Done"}},` +
			`{"type":"visual","payload":{"image":"https://else.example/a.png"}}]`
		s.model.Script(
			modeltest.Call("lookup", `{"id":"tool-argument"}`),
			modeltest.Call("request_handoff", `{"reason":"a-note"}`),
			modeltest.Text(output),
		)
		x := s.say(key, ask("Hi", inChat(chat+key)))
		wantIn(t, joined(x.Frames), `"toolName":"lookup"`, `{"type":"request_handoff"}`, "!else.example")
		want(t, "the last frame", x.Frames[len(x.Frames)-1].Type(), "metadata")
		return x
	}
	x := run(ed)
	wantAt(t, gt.OfType(x.Frames, "action")[0],
		"action.type", "tool_call",
		"action.toolMetadata.input.id", "tool-argument",
		"action.toolMetadata.output.note", "tool-output",
	)
	wantAt(t, x.Last("debug"), "debug.kind", "dropped")
	wantIn(t, x.Last("debug").Text("debug.path"), "messages[1]")
	wantIn(t, joined(run(vi).Frames), "tool-argument", "tool-output", "!debug")

	frames := run(visitor).Frames
	watcher := s.watch(visitor, "shop", chat)
	watcher.Until("agent_message")
	wantIn(t, joined(frames)+joined(watcher.Frames), "!tool-argument", "!tool-output", "!debug", "!dropped", "!a-note")
}

func TestOnlyEditorsReadAProvidersWords(t *testing.T) {
	s := newSite(t)
	for key, part := range map[string]string{ed: "over-quota", vi: "!over-quota", visitor: "!over-quota"} {
		s.model.Script(modeltest.Text("So far ").Error("over-quota"))
		request := ask("Hi", toAgent("plain"), inChat(chat+key), mid("m1"))
		for range 2 { // the second is a replay
			x := s.interact(key, request)
			wantFailure(t, x, 1011, "MODEL_ERROR", part)
			wantIn(t, x.Reply(), "So far")
		}
		wantIn(t, s.watch(key, "plain", chat+key).Until("error"), "MODEL_ERROR", part)
		wantFrames(t, s.say(key, with(request, mid("m2"))), answered)
	}
}

func TestPingsAreAnsweredOnBothSockets(t *testing.T) {
	s := newSite(t)
	running, _ := s.hold(ana)
	for path, socket := range map[string]*gt.Socket{"/interact": running, "/watch": s.watch(ana, "shop", chat)} {
		spec.checkFrame(t, path, "ping", `{"type":"ping"}`)
		socket.Send(object{"type": "ping"})
		socket.Until("pong")
	}
}
