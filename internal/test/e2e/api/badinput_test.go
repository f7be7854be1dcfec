package api

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func TestABadRequestEndsOnlyItsOwnSocket(t *testing.T) {
	s := newSite(t)
	bystander, gate := s.hold(ana, inChat("bystander"))
	valid := func(members string) string { return `{"agentId":"shop","convoId":"` + chat + `",` + members + `}` }
	for request, cause := range map[string]string{
		``:                                    "not valid JSON",
		`hello`:                               "not valid JSON",
		`{"agentId":"shop"`:                   "not valid JSON",
		valid(`"prompt":"Hi"`) + "{}":         "not valid JSON",
		valid("\"prompt\":\"a\nb\""):          "not valid JSON",
		valid(`"unknown":[1,,2]`):             "not valid JSON",
		valid(`"agentData":{"a":tru}`):        "not valid JSON",
		valid("\"prompt\":\"\xff\""):          "UTF-8",
		valid("\"other\":\"\xe6\x9d\""):       "UTF-8",
		`[]`:                                  "must be a JSON object",
		`"start"`:                             "must be a JSON object",
		`null`:                                "agentId: is required",
		`{"agentId":"shop"}`:                  "convoId: is required",
		`{"agentId":7,"convoId":"c"}`:         "agentId: must be a string",
		valid(`"prompt":["Hi"]`):              "prompt: must be a string",
		valid(`"token":true`):                 "token: must be a string",
		valid(`"disableUiEngine":"yes"`):      "disableUiEngine: must be true or false",
		valid(`"actionMetadata":"m1"`):        "actionMetadata: must be an object",
		valid(`"lightConvoData":[]`):          "lightConvoData: must be an object",
		valid(`"sessionId":"a\u0000b"`):       "control characters",
		valid(`"replyTo":{"turnIndex":1.5}`):  "replyTo.turnIndex: must be a whole number",
		valid(`"actionMetadata":{"mid":1}`):   "actionMetadata.mid: must be a string",
		valid(`"lightConvoData":{"n":1e999}`): "lightConvoData",
		valid(`"prompt":"Hi","lightConvoData":{"origin":1}`):                               "lightConvoData.origin",
		valid(`"messageType":"visual","visualPayload":{"image":"a.png"}`):                  "visualPayload",
		valid(`"sessionId":"` + strings.Repeat("a", 257) + `"`):                            "256",
		valid(`"x":` + strings.Repeat("[", 9999) + strings.Repeat("]", 9999)):              "limits.requestDepth",
		valid(`"prompt":"Hi","formSubmissionMetadata":{"values":{"name":"A"}}`):            "formSubmissionMetadata",
		valid(`"prompt":"Hi","actionMetadata":{"mid":"` + strings.Repeat("m", 257) + `"}`): "256",
	} {
		for _, key := range []string{ana, visitor} {
			x := s.interact(key, gt.JSON(request))
			if x.Code != 1008 {
				t.Errorf("%.100s was taken", request)
			}
			wantFailure(t, x, 1008, "INVALID_REQUEST", cause)
			want(t, "frames", len(x.Frames), 1)
		}
	}
	for _, id := range []string{"nobody", "SHOP", "a\x00b", strings.Repeat("a", 100_000)} {
		x := s.interact(ana, ask("Hi", toAgent(id)))
		wantFailure(t, x, 1008, "NOT_FOUND", "agent")
		want(t, "the message is short", len(x.Last("error")) < 1000, true)
	}
	binary := s.open("/interact", nil)
	if err := binary.Write(t.Context(), websocket.MessageBinary, []byte(asJSON(ask("Hi")))); err != nil {
		t.Fatal(err)
	}
	wantFailure(t, binary.Drain(), 1008, "INVALID_REQUEST", "binary")
	want(t, "status without a handshake", s.fetch(nil, "GET /interact", nil).Status, 426)

	gate.Release()
	want(t, "the bystander's reply", bystander.Drain().Reply(), wholeReply)
	wantAt(t, s.call(200, ana, "GET /shop/sessions", nil), "data.#.sessionId", `["bystander"]`)
}

func TestTheSizeLimitIsOneMebibyte(t *testing.T) {
	s := newSite(t)
	sized := func(bytes int) gt.JSON {
		request := asJSON(ask("Hi"))
		return request + gt.JSON(strings.Repeat(" ", bytes-len(request)))
	}
	wantFrames(t, s.say(ana, sized(1<<20)), answered)
	for _, bytes := range []int{1<<20 + 1, 8 << 20} {
		wantFailure(t, s.interact(ana, sized(bytes)), 1009, "TOO_LARGE", "1048576")
	}
	wantAt(t, s.call(413, ana, "POST"+at+"/events", sized(1<<20+1)), "error.code", "TOO_LARGE")
}

func TestASocketWithoutARequestIsClosedAfterTenSeconds(t *testing.T) {
	s := newSite(t)
	running, gate := s.hold(ana)
	watcher := s.watch(ana, "shop", chat)
	began := time.Now()
	wantFailure(t, s.open("/interact", nil).Drain(), 1011, "TIMEOUT", "10s")
	want(t, "it had its time", time.Since(began) > 9*time.Second, true)
	gate.Release()
	want(t, "the older socket's reply", running.Drain().Reply(), wholeReply)
	watcher.Until("agent_message")
}

func TestASecondMessageOnASocketIsRefusedAndTheTurnIsKept(t *testing.T) {
	s := newSite(t)
	socket, gate := s.hold(ana)
	socket.Send(ask("Two"))
	wantFailure(t, socket.Drain(), 1008, "INVALID_REQUEST", "one turn")
	gate.Release()
	wantTypes(t, s.awaitState(at, "awaiting_input").List("items"), "user_message agent_message")
}

// PostgreSQL refuses NUL and invalid UTF-8 in text, and SQLite takes both.
func TestOddTextIsKeptOrRefusedOnEachDatabase(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		t.Run("text", func(t *testing.T) {
			s := newSite(t, func(setup *gt.Setup) { setup.Database = fresh(t) })
			const odd, id = "a\x00b '\"\\ \u2028 📦 %s", "a/../b?c#d é%2F+&"
			request := ask(odd, mid(odd), inChat(id), object{"lightConvoData": object{odd: odd, "userName": odd, "origin": odd}})
			for range 2 {
				want(t, "turns", turnsOf(s.say(ana, request)), "human: "+odd+" | bot: "+hello)
			}
			route := " /shop/sessions/" + url.PathEscape(id)
			wantAt(t, s.call(200, ana, "GET"+route, nil), "sessionId", id, "items.0.data.text", odd, "items.0.data.mid", odd)
			s.call(200, ana, "POST"+route+"/reply", object{"text": odd, "mid": odd})
			s.call(200, ana, "POST"+route+"/cancel", object{"reason": odd})
			halfPair := gt.JSON(`{"agentId":"shop","convoId":"c","prompt":"a\ud83d"}`)
			want(t, "half a surrogate pair", historyOf(s.say(ana, halfPair)), "human: a\ufffd")
			for _, bad := range []string{"%00", "%ff"} {
				s.call(404, ana, "GET /"+bad+"/sessions", nil)
				s.call(404, ana, "GET /shop/sessions/"+bad, nil)
				s.call(404, ana, "POST"+route+"/toolCalls/"+bad+"/confirm", nil)
				s.call(404, ana, "DELETE /agents/shop/knowledge/"+bad, nil)
				s.call(400, ana, "GET /shop/sessions?state="+bad, nil)
			}
			s.call(400, ana, "POST"+route+"/events", gt.JSON("{\"type\":\"user_message\",\"data\":{\"text\":\"\xff\"}}"))
		})
	})
}
