package api

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

const (
	completions   = "POST /v1/chat/completions"
	sessionHeader = "Turnway-Session-Id"
	retryHeader   = "X-Stainless-Retry-Count"
)

// withHeaders adds pairs of names and values to a key's header.
func withHeaders(key string, pairs ...string) http.Header {
	header := bearer(key)
	for i := 0; i < len(pairs); i += 2 {
		header.Set(pairs[i], pairs[i+1])
	}
	return header
}

func (s *site) complete(text string, headers ...string) gt.Response {
	s.t.Helper()
	return s.fetch(withHeaders(vi, headers...), completions, gt.Completion("shop", text))
}

func contentOf(r gt.Response) string { return r.Body.Text("choices.0.message.content") }

// countReplies makes each reply differ from the last.
func (s *site) countReplies() {
	s.model.Handle(func(modeltest.Request) modeltest.Reply {
		return modeltest.Text(strings.Repeat("I", len(s.model.Requests())))
	})
}

func TestACompletionStartsFromItsEarlierMessages(t *testing.T) {
	s := newSite(t)
	first := s.fetch(bearer(vi), completions, object{"model": "shop", "messages": []object{
		{"role": "system", "content": "Be terse."},
		{"role": "user", "content": []object{{"type": "text", "text": "I am Ada."}}},
		{"role": "assistant", "content": "Hello, Ada."},
		{"role": "user", "content": "Who am I?"},
	}})
	id := first.Header.Get(sessionHeader)
	wantAt(t, first.Body, "choices.0.message.content", hello, "turnway.sessionId", id)
	wantIn(t, s.model.Last().System, "!Be terse.", "!JSON array")

	s.fetch(withHeaders(vi, sessionHeader, id), completions, object{"model": "shop", "messages": []object{
		{"role": "user", "content": "ignored"},
		{"role": "user", "content": "And now?"},
	}})
	request := s.model.Last()
	wantIn(t, strings.Join(request.Texts("user"), "|"), "Be terse.", "I am Ada.", "Who am I?", "And now?", "!ignored")
	want(t, "replies", strings.Join(request.Texts("assistant"), "|"), "Hello, Ada.|"+hello)
}

func TestARetryFollowsTheStoredTurnAndARepeatGetsItsOwn(t *testing.T) {
	t.Parallel()
	for name, headers := range map[string][]string{"in a session": {sessionHeader, chat}, "without one": nil} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.countReplies()
			retry := append([]string{retryHeader, "1"}, headers...)
			want(t, "a retry whose first attempt was lost", contentOf(s.complete("yes", retry...)), "I")
			for _, reply := range []string{"II", "III", "IIII"} {
				first := s.complete("yes", append([]string{retryHeader, "0"}, headers...)...)
				again := s.complete("yes", retry...)
				want(t, "replies", contentOf(first)+" "+contentOf(again), reply+" "+reply)
				want(t, "session", again.Header.Get(sessionHeader), first.Header.Get(sessionHeader))
			}

			s.complete("no", sessionHeader, s.complete("yes", retry...).Header.Get(sessionHeader))
			want(t, "a retry after the chat has moved on", contentOf(s.complete("yes", retry...)), "IIIIII")
		})
	}
}

func TestIdenticalCompletionsAtOnceEachGetASession(t *testing.T) {
	s := newSite(t)
	var requests sync.WaitGroup
	for range 20 {
		requests.Go(func() { want(t, "reply", contentOf(s.complete("Hi")), hello) })
	}
	requests.Wait()
	wantAt(t, s.call(200, vi, "GET /shop/sessions", nil), "data.#", "20")
}

func TestAnIdempotencyKeyNamesOneMessage(t *testing.T) {
	s := newSite(t)
	s.countReplies()
	want(t, "first", contentOf(s.complete("yes", "Idempotency-Key", "a")), "I")
	want(t, "another key", contentOf(s.complete("yes", "Idempotency-Key", "b", retryHeader, "1")), "II")
	want(t, "a repeat", contentOf(s.complete("yes", "Idempotency-Key", "a")), "I")

	reused := s.complete("no", "Idempotency-Key", "a")
	want(t, "status", reused.Status, 409)
	want(t, "retry", reused.Header.Get("X-Should-Retry"), "false")
	others := s.fetch(withHeaders(ed, "Idempotency-Key", "a"), completions, gt.Completion("shop", "yes"))
	want(t, "another user's", contentOf(others), "III")
}

func TestARefusalIsRetriedOnlyIfItsRetryCanBeToldApart(t *testing.T) {
	s := newSite(t, func(setup *gt.Setup) { setup.Config["limits"] = object{"keyTurnsPerMinute": 2} })
	s.complete("yes")
	s.complete("yes", sessionHeader, chat)
	for _, headers := range [][]string{nil, {sessionHeader, chat}} {
		for text, retry := range map[string]string{"yes": "false", "no": "true"} {
			r := s.complete(text, headers...)
			wantAt(t, r.Body, "error.code", "rate_limit_exceeded")
			want(t, "retry of "+text, r.Header.Get("X-Should-Retry"), retry)
		}
	}
}

func TestACompletionIsEmptyWhileAReviewOrAPersonHoldsIt(t *testing.T) {
	s := newSite(t)
	s.model.Script(modeltest.Call("refund", `{}`))
	const content = "choices.0.message.content"
	wantAt(t, s.complete("Refund it", sessionHeader, chat).Body, content, "One moment.", "turnway.outcome", "review")
	wantAt(t, s.complete("Well?", sessionHeader, chat).Body, content, "", "turnway.state", "awaiting_review")
	s.call(200, ana, "POST"+at+"/takeover", nil)
	wantAt(t, s.complete("Hello?", sessionHeader, chat).Body, content, "", "turnway.handledBy", "human")
	want(t, "stored messages", len(gt.OfType(s.log("shop", chat), "user_message")), 3)
}

func TestACompletionGivesUIMessagesInWords(t *testing.T) {
	s := newSite(t)
	_, gate := s.hold(vi)
	body := with(gt.Completion("shop", "One"), object{"stream": true})
	queued := s.node.Stream(t, completions, withHeaders(vi, sessionHeader, chat), body)
	s.model.Script(modeltest.Text(openText + `Look."}},{"type":"cardV2","payload":{"title":"<b>Tent</b> [buy](https://else.example)"}}]`))
	s.begin(vi, ask("Two")).Until("sync_chat_history") // the turn that answers both takes this one's options
	gate.Release()
	wantIn(t, queued.Drain().Deltas(), "Look.\n\n", "Tent", "!<b>", "!else.example")
}

func TestACompletionsErrorsHaveOpenAIsShape(t *testing.T) {
	s := newSite(t, func(setup *gt.Setup) { setup.Config["limits"] = object{"requestBytes": 2000} })
	hi := func(more object) object { return with(gt.Completion("shop", "Hi"), more) }
	audio := []object{{"role": "user", "content": []object{{"type": "input_audio"}}}}
	prefill := []object{{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Well"}}
	s.model.Script(modeltest.Status(400, "the provider's words"))
	for _, test := range []struct {
		body        any
		status      int
		code, param string
	}{
		{hi(nil), 502, "model_error", ""},
		{gt.JSON("{"), 400, "invalid_request", ""},
		{gt.JSON(strings.Repeat("[", 100)), 400, "invalid_request", ""},
		{hi(object{"model": ""}), 400, "invalid_request", "model"},
		{hi(object{"model": "nobody"}), 404, "model_not_found", "model"},
		{hi(object{"messages": []object{}}), 400, "invalid_request", "messages"},
		{hi(object{"messages": audio}), 400, "invalid_request", "messages[0].content[0]"},
		{hi(object{"messages": prefill}), 400, "invalid_request", "messages[1]"},
		{hi(object{"n": 2}), 400, "invalid_request", "n"},
		{hi(object{"tool_choice": "required"}), 400, "invalid_request", "tool_choice"},
		{hi(object{"response_format": object{"type": "json_object"}}), 400, "invalid_request", "response_format"},
		{hi(object{"user": strings.Repeat("a", 3000)}), 413, "too_large", ""},
	} {
		r := s.fetch(bearer(vi), completions, test.body)
		want(t, "status", r.Status, test.status)
		want(t, "retry", r.Header.Get("X-Should-Retry"), "false")
		wantAt(t, r.Body, "error.code", test.code, "error.param", test.param)
		wantIn(t, r.Body, "!provider's words")
	}
	wantAt(t, s.node.Stream(t, "POST /v1/responses", bearer(vi), nil).Body, "error.code", "not_found")
}

func TestACompletionsMessagesAreSafeTogether(t *testing.T) {
	s := newSite(t)
	_, gate := s.hold(vi)
	body := with(gt.Completion("shop", "One"), object{"stream": true})
	queued := s.node.Stream(t, completions, withHeaders(vi, sessionHeader, chat), body)
	const fence = "```"
	s.model.Script(modeltest.Text(openText + fence + `\ncode"}},{"type":"text","payload":{"message":"` +
		fence + `\n<img src=x> [a](https://else.example)\n` + fence + `"}}]`))
	s.begin(vi, ask("Two")).Until("sync_chat_history")
	gate.Release()
	wantIn(t, queued.Drain().Deltas(), "code", "&lt;img", "!<img", "!else.example")
}
