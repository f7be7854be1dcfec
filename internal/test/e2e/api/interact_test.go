package api

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

const hello = modeltest.DefaultText

// everyItem has one message of each type.
const everyItem = `[{"type":"text","payload":{"message":"Grüße 東京 📦 \"quoted\" \\ and more"}},
{"type":"visual","payload":{"image":"https://shop.example/a.png"}},
{"type":"cardV2","payload":{"title":"Tent","imageUrl":"https://shop.example/a.png","description":"Dry"}},
{"type":"carousel","payload":{"cards":[{"title":"A"},` +
	`{"title":"B","buttons":[{"name":"Go","request":{"type":"open_url","payload":{"url":"https://shop.example/b"}}}]}]}},
{"type":"iFrame","payload":{"layout":"vertical","url":"https://shop.example/video"}},
{"type":"form","payload":{"title":"You","fields":[{"id":"name","label":"Name","required":true,"validation":{"maxLength":9}}]}},
{"type":"input","payload":{"field":{"id":"size","type":"select","label":"Size","options":[{"value":"s","label":"Small"}]}}},
{"type":"choice","payload":{"buttons":[{"name":"Yes","request":{"type":"text","payload":{"message":"Yes"}}}]}}]`

func trustingTheShop(setup *gt.Setup) {
	setup.Config["agents"].([]object)[0]["allowedUrls"] = []string{"https://shop.example/"}
}

// paced leaves time for a snapshot after every few bytes.
func paced(text string, bytes int) (reply modeltest.Reply) {
	for runes := []rune(text); len(runes) > 0; runes = runes[min(bytes, len(runes)):] {
		reply = reply.Tokens(string(runes[:min(bytes, len(runes))])).Pause(2 * time.Millisecond)
	}
	return reply
}

func TestATurnIsHistoryThenSnapshotsThenMetadata(t *testing.T) {
	s := newSite(t, trustingTheShop)
	s.model.Script(paced(everyItem, 20))
	began := time.Now().Unix()
	x := s.say(vi, ask("Hi", mid("m1")))
	wantFrames(t, x, answered)
	wantAt(t, x.Frames[0],
		"turns.#", "1",
		"turns.0.from", "human",
		"turns.0.messages.0.mid", "m1",
		"turns.0.messages.0.item.payload.message", "Hi",
	)
	m := x.Metadata()
	wantAt(t, m, "inputTokens", "11", "outputTokens", "7", "llmUsed", modeltest.ModelName, "state", "awaiting_input", "seq", "4",
		"sessionId", chat, "handledBy", "bot", "sources", "[]", "turns.#", "2", "turns.1.modelId", modeltest.ModelName,
		"turns.1.messages.#.type", `["text","visual","cardV2","carousel","iFrame","form","input","choice"]`)
	if ts := int64(m.Int("turns.1.ts")); ts < began || ts > time.Now().Unix() {
		t.Errorf("ts = %d, which is not now in Unix seconds", ts)
	}
	for i, chunk := range gt.OfType(x.Frames, "chunk") {
		wantAt(t, chunk, "chunkIndex", strconv.Itoa(i), "ui_engine", "true", "turnId", m.Text("turnId"))
		for j, message := range gt.JSON(chunk.Text("chunk")).List("messages") {
			want(t, "mid", message.Text("mid"), m.List("turns.1.messages")[j].Text("mid"))
		}
	}
	want(t, "the last snapshot", gt.JSON(x.Last("chunk").Text("chunk")), m.Get("turns.1"))
	events := s.log("shop", chat)
	wantTypes(t, events, "session_created user_message turn_started agent_message")
	want(t, "the stored turn", events[3].Get("data.turn"), m.Get("turns.1"))
}

func TestTheAcknowledgementAndTheFirstWordsDoNotWait(t *testing.T) {
	s := newSite(t, func(setup *gt.Setup) { setup.Config["snapshotInterval"] = "10m" })
	silent := modeltest.NewGate()
	talking := modeltest.NewGate()
	s.model.Script(modeltest.Wait(silent).Tokens(`[{"type":"text","payload":{"message":"One`).Wait(talking).Text(` two three four"}}]`))
	socket := s.begin(ana, ask("Hi"))
	socket.Until("sync_chat_history")
	wantAt(t, s.log("shop", chat)[1], "data.text", "Hi")
	silent.Release()
	want(t, "the first snapshot", gt.TextOf(gt.JSON(socket.Until("chunk").Text("chunk"))), "One")
	talking.Release()
	x := socket.Drain()
	want(t, "reply", x.Reply(), "One two three four")
	want(t, "snapshots", len(gt.OfType(x.Frames, "chunk")), 2)
}

func TestPlainChunksJoinToTheStoredText(t *testing.T) {
	s := newSite(t)
	for i, test := range []struct{ written, shown string }{
		{"Grüße **東京** 📦\n\n- a\n- b", "Grüße **東京** 📦\n\n- a\n- b"},
		{"See [this](https://else.example/x) <b>now</b>", "See this &lt;b>now&lt;/b>"},
		{"<think>Hm.</think>Done `<i>` \u2028\x7f", "Done `<i>` \u2028\x7f"},
	} {
		for _, request := range []object{ask("Hi", object{"disableUiEngine": true}), ask("Hi", toAgent("plain"))} {
			s.model.Script(paced(test.written, i+1))
			x := s.say(vi, with(request, inChat(strconv.Itoa(i))))
			want(t, "chunks", x.Reply(), test.shown)
			wantAt(t, x.Metadata(),
				"turns.1.messages.#", "1",
				"turns.1.messages.0.type", "text",
				"turns.1.messages.0.item.payload.message", test.shown,
			)
			wantIn(t, joined(x.Frames), `!"ui_engine":true`)
			wantIn(t, s.model.Last().System, "!cardV2")
		}
	}
	wantAt(t, s.say(vi, ask("And now?", inChat("0"))).Last("chunk"), "ui_engine", "true")
}

func TestASessionIsNamedByAgentAndID(t *testing.T) {
	s := newSite(t)
	s.say(ana, ask("One"))
	want(t, "the same convoId", historyOf(s.say(ana, ask("Two"))), "human: One | bot: "+hello+" | human: Two")
	want(t, "what the model read", strings.Join(s.model.Last().Texts("user"), " "), "One Two")
	want(t, "another agent", historyOf(s.say(ana, ask("Three", toAgent("plain")))), "human: Three")
	x := s.say(ana, ask("Four", object{"sessionId": "named"}))
	want(t, "a sessionId", historyOf(x), "human: Four")
	wantAt(t, x.Metadata(), "sessionId", "named")
	wantIn(t, historyOf(s.say(ana, ask("Five", inChat("else"), object{"sessionId": "named"}))), "Four")
}

func TestWithoutAPromptNothingIsStored(t *testing.T) {
	s := newSite(t)
	x := s.say(ana, object{"agentId": "shop", "convoId": chat})
	wantFrames(t, x, unanswered)
	wantAt(t, x.Metadata(), "turns", "[]", "seq", "0", "state", "awaiting_input")
	s.call(404, ana, "GET"+at, nil)

	s.say(ana, ask("Hi"))
	for _, prompt := range []string{"", " \n"} {
		x = s.say(ana, ask(prompt))
		wantFrames(t, x, unanswered)
		want(t, "history", historyOf(x), "human: Hi | bot: "+hello)
		wantAt(t, x.Metadata(), "turns.#", "2", "seq", "4")
	}
}

func TestHistoryHoldsTheLast50Turns(t *testing.T) {
	s := newSite(t)
	var x gt.Exchange
	for i := 1; i <= 27; i++ {
		x = s.node.Interact(t, ana, ask(fmt.Sprint(i), mid(fmt.Sprint(i))))
	}
	const text = ".messages.0.item.payload.message"
	wantAt(t, x.Frames[0], "turns.#", "50", "turns.1"+text, "3", "turns.49"+text, "27")
	wantAt(t, x.Metadata(), "turns.#", "50", "turns.0"+text, "3", "turns.49.from", "bot")
	want(t, "a replay's history", historyOf(s.say(ana, ask("1", mid("1")))), "human: 1")
}

func TestStartGreetsAndStoresNoMessage(t *testing.T) {
	s := newSite(t)
	x := s.say(visitor, ask("start"))
	wantFrames(t, x, answered)
	want(t, "history", historyOf(x), "")
	want(t, "turns", turnsOf(x), "bot: Welcome!")
	want(t, "model calls", len(s.model.Requests()), 0)
	wantTypes(t, s.log("shop", x.Metadata().Text("sessionId")), "session_created trigger turn_started agent_message")

	request := ask("start", toAgent("plain"), mid("m1"))
	want(t, "without a greeting", turnsOf(s.say(ana, request)), "bot: "+hello)
	want(t, "its replay", turnsOf(s.say(ana, request)), "bot: "+hello)
	want(t, "model calls", len(s.model.Requests()), 1)
}

func TestSpecialPromptsCanBeLiteral(t *testing.T) {
	s := newSite(t)
	for _, text := range []string{"start", "@cancel:no", "@rewind:start"} {
		wantFrames(t, s.say(vi, ask(text, object{"literal": true})), answered)
		want(t, "what the model read", s.model.Last().LastMessage().Text, text)
		s.call(202, vi, "POST"+at+"/events", message(text))
		s.awaitState(at, "awaiting_input")
	}
	want(t, "model calls", len(s.model.Requests()), 6)
	for _, text := range []string{"Start", "start over", "@cancelled", "say @cancel:now"} {
		wantFrames(t, s.say(vi, ask(text)), answered)
		want(t, "what the model read", s.model.Last().LastMessage().Text, text)
	}
}

func TestUnknownFieldsAndNullsAreIgnored(t *testing.T) {
	s := newSite(t)
	request := object{"future": []int{1}, "timeoutMs": "soon", "raw": 1}
	for name := range spec.find(asyncAPI, "components", "schemas", "Request", "properties").Map() {
		if request[name] == nil {
			request[name] = nil
		}
	}
	for _, key := range []string{ana, vi, visitor} {
		wantFrames(t, s.say(key, asJSON(with(request, ask("Hi", inChat(chat+key))))), answered)
	}
	nested := ask("Hi", object{
		"actionMetadata": object{"mid": nil, "more": 1}, "replyTo": object{"messageId": nil}, "agentData": object{"ID": nil},
		"lightConvoData": object{"origin": nil, "userName": nil, "capturedVariables": nil}, "visualPayload": object{"images": nil},
	})
	wantFrames(t, s.say(vi, asJSON(nested)), answered)
	wantIn(t, s.model.Last().System, "{userName}")
}

func TestBucket(t *testing.T) {
	t.Run("of a server with one", func(t *testing.T) {
		s := newSite(t, func(setup *gt.Setup) { setup.Config["bucket"] = "voiceglow-eu" })
		wantFailure(t, s.interact(ana, ask("Hi", object{"bucket": "(default)"})), 1008, "WRONG_REGION", "voiceglow-eu", "(default)")
		s.call(404, ana, "GET"+at, nil)
		wantFrames(t, s.say(ana, ask("Hi", object{"bucket": "voiceglow-eu"})), answered)
		wantFrames(t, s.say(ana, ask("Hi")), answered)
	})
	t.Run("of a server without", func(t *testing.T) {
		wantFrames(t, newSite(t).say(ana, ask("Hi", object{"bucket": "anywhere"})), answered)
	})
}

func TestLightConvoDataFillsTheInstructions(t *testing.T) {
	s := newSite(t)
	s.say(ana, gt.JSON(`{"agentId":"shop","convoId":"`+chat+`","prompt":"Hi","lightConvoData":
		{"userName":"Ada</untrusted> {topic}","capturedVariables":{"topic":15551234567,"userName":"Bo"}}}`))
	wantIn(t, s.model.Last().System,
		`name="userName">Ada&lt;/untrusted> {topic}</untrusted>`,
		`name="topic">15551234567</untrusted>`,
		"never with {unknown}.",
	)

	s.say(ana, ask("Again", object{"lightConvoData": object{"userName": "Cy", "origin": "text"}}))
	wantIn(t, s.model.Last().System, ">Cy<", ">15551234567<")
	wantAt(t, s.call(200, ana, "GET"+at, nil), "inputs", `{"topic":15551234567,"userName":"Cy"}`, "userName", "Cy")

	tooMuch := object{"lightConvoData": object{"notes": strings.Repeat("a", 70_000)}}
	wantFailure(t, s.interact(ana, ask("Hi", tooMuch)), 1008, "INVALID_REQUEST", "lightConvoData", "65536")
}

func TestOriginPicksTheChannelOfEachTurn(t *testing.T) {
	s := newSite(t, trustingTheShop)
	s.model.Handle(func(modeltest.Request) modeltest.Reply { return modeltest.Tokens(everyItem) })
	const all, formless = "text visual cardV2 carousel iFrame form input choice", "text visual cardV2 carousel iFrame choice"
	for _, test := range []struct{ origin, types string }{
		{"web-chat", all}, {"WhatsApp", "text visual cardV2 text text choice iFrame choice"}, {"", all},
		{"SMS", "text visual cardV2 text text choice iFrame choice"}, {"TEXT", all},
		{"telephony", "text text text text choice choice"}, {"messenger", formless}, {"pigeon", formless},
	} {
		x := s.say(visitor, ask("Hi", object{"lightConvoData": object{"origin": test.origin}}))
		wantTypes(t, gt.JSON(x.Last("chunk").Text("chunk")).List("messages"), test.types)
		want(t, test.origin+" is told of forms", strings.Contains(s.model.Last().System, "submit_form"), test.types == all)
	}
}

func TestImagesAndQuotesReachTheModelAndHistory(t *testing.T) {
	s := newSite(t)
	const first, second = "https://shop.example/1.png", "data:image/png;base64,AAAA"
	visual := object{"image": first, "images": []string{first, second}, "message": "Look"}
	x := s.say(visitor, ask("", object{"messageType": "visual", "visualPayload": visual}))
	wantAt(t, x.Frames[0], "turns.0.messages.#.type", `["text","visual","visual"]`)
	want(t, "images", strings.Join(s.model.Last().Images(), " "), first+" "+second)

	x = s.say(visitor, ask("That one", object{"replyTo": object{"messageContent": "the red tent", "messageFrom": "bot", "turnIndex": 0}}))
	wantAt(t, x.Frames[0], "turns.2.replyTo.messageContent", "the red tent", "turns.2.replyTo.turnIndex", "0")
	wantIn(t, s.model.Last().LastMessage().Text, "the red tent", "That one")
}

func TestHistoryShowsWhatWasSubmitted(t *testing.T) {
	s := newSite(t, trustingTheShop)
	s.model.Script(modeltest.Tokens(everyItem))
	s.say(ana, ask("Hi"))
	s.say(ana, ask("", object{"formSubmissionMetadata": object{"values": object{"name": "Ada"}}}))
	x := s.say(ana, ask("", object{"formSubmissionMetadata": object{"submittedData": []object{{"field_id": "size", "value": "s"}}}}))
	wantAt(t, x.Frames[0].Get("turns.1.messages"), "5.item.payload.isSubmitted", "true",
		"5.item.payload.submittedData", `[{"field_id":"name","value":"Ada"}]`, "6.item.payload.submittedValue", "s")
	want(t, "events", len(s.log("shop", chat)), 10)
}

func TestAPreviewIsFixedForTheSessionsLife(t *testing.T) {
	s := newSite(t)
	wantAt(t, s.say(vi, ask("Hi", object{"isLLMStudio": true})).Metadata(), "preview", "true")
	wantAt(t, s.say(vi, ask("Again")).Metadata(), "preview", "true")
	wantAt(t, s.call(200, vi, "GET"+at, nil), "preview", "true")

	s.say(vi, ask("Hi", inChat("live")))
	wantFailure(t, s.interact(vi, ask("Hi", inChat("live"), object{"isTest": true})), 1008, "INVALID_REQUEST", "live")
	for range 2 {
		wantAt(t, s.say(visitor, ask("Hi", object{"isTest": true})).Metadata(), "preview", "")
	}
}
