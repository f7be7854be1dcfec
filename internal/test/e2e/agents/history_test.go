package agents

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/turnway/turnway/gateway/model"
	mt "github.com/turnway/turnway/internal/models/modeltest"
)

// The mock fails a test whose history a provider would refuse.

func TestCancelWhileOneOfTwoReadsRuns(t *testing.T) {
	eachProvider(t, func(t *testing.T, w *world) {
		w.start(object{"tools": list{w.shop.read("lookup"), w.shop.read("hang")}})
		w.model.Script(mt.Call("hang", `{}`).Call("lookup", `{}`))
		s := w.Dial(t, "/interact", ana, request("both"))
		s.Until("action")
		w.shop.await(t, "/hang")
		want(t, "the canceller's close", w.say("@cancel:enough").Code, 1000)
		want(t, "state", s.Drain().Metadata().Text("state"), "cancelled")

		wantReply(t, w.say("hello again"), mt.DefaultText)
		want(t, "results", w.logged("tool_result", "status"), "ok cancelled")
		want(t, "results shown to the model", len(w.model.Last().Texts(model.RoleTool)), 2)
	})
}

func TestTrimmingKeepsCallsWithTheirResults(t *testing.T) {
	eachProvider(t, func(t *testing.T, w *world) {
		w.shop.answer("/lookup", strings.Repeat("row ", 60))
		w.start(object{"contextTokens": 500, "tools": list{w.shop.read("lookup")}})
		for i := range 8 {
			w.model.Script(mt.Call("lookup", `{}`).Call("lookup", `{}`), mt.Tokens(strings.Repeat("so ", 1+i*17)+"on"))
			want(t, "close", w.say(fmt.Sprint("question ", i)).Code, 1000)
		}
		last := w.model.Last()
		want(t, "the first question is kept", last.Contains("question 0"), false)
		want(t, "the previous question is kept", last.Contains("question 6"), true)
		want(t, "the first message's role", last.Messages[0].Role, model.RoleUser)
	})
}

// Otherwise a result too large for the provider would fail every later turn.
func TestResultsOfAFailedTurnCanBeTrimmed(t *testing.T) {
	w := newWorld(t)
	w.shop.answer("/lookup", strings.Repeat("row ", 5000))
	w.start(object{"contextTokens": 500, "tools": list{w.shop.read("lookup")}})
	w.model.Script(mt.Call("lookup", `{}`), mt.Status(400, "no"))
	wantError(t, w.say("look"), "MODEL_ERROR", 1011)
	wantReply(t, w.say("hello"), mt.DefaultText)
	want(t, "the large result is sent again", w.model.Last().Contains(strings.Repeat("row ", 500)), false)
}

func TestModelWaitsForEveryDecision(t *testing.T) {
	eachProvider(t, func(t *testing.T, w *world) {
		w.start(object{"contextTokens": 1, "tools": list{w.shop.read("lookup"), w.shop.refund()}})
		w.model.Script(mt.Call("lookup", `{}`).Call("refund", `{"cents":1}`).Call("refund", `{"cents":2}`), mt.Text("One of two."))
		reviews := actions(w.say("refund both"), "review_request")
		if len(reviews) != 2 {
			t.Fatalf("reviews: %v", reviews)
		}
		watcher := w.watch()
		w.decide(ana, reviews[1].Text("callId"), "confirm")
		watcher.Until("turn_ended")
		want(t, "requests so far", len(w.model.Requests()), 1)
		want(t, "state", w.session().Text("state"), "awaiting_review")

		w.decide(ana, reviews[0].Text("callId"), "reject")
		want(t, "the reply", nextReply(watcher), "One of two.")
		results := w.model.Last().Texts(model.RoleTool)
		if len(results) != 3 {
			t.Fatalf("results: %q", results)
		}
		wantIn(t, "the rejected call's result", results[1], "declined")
		wantIn(t, "the confirmed call's result", results[2], `"status":"ok"`)
		want(t, "the question is kept", w.model.Last().Contains("refund both"), true)
		want(t, "what was sent", w.onlyCall("/refund").body, `{"cents":2}`)
	})
}

func TestMessagesDuringAReviewAreAnsweredAfterIt(t *testing.T) {
	eachProvider(t, func(t *testing.T, w *world) {
		w.start(object{"whenBusy": "reject", "tools": list{w.shop.refund()}})
		callID := w.requestRefund(ana)
		for range 3 {
			x := w.say("Any news?")
			wantReply(t, x, "")
			want(t, "state", x.Metadata().Text("state"), "awaiting_review")
		}
		want(t, "open reviews", w.session().Int("pendingReviews.#"), 1)
		watcher := w.watch()
		w.decide(ana, callID, "confirm")
		nextReply(watcher)
		want(t, "messages that the model saw", strings.Count(fmt.Sprint(w.model.Last().Texts(model.RoleUser)), "Any news?"), 3)
		want(t, "state", w.session().Text("state"), "awaiting_input")
		want(t, "requests", len(w.model.Requests()), 2)
	})
}

func TestUnansweredWriteIsUnknown(t *testing.T) {
	w := newWorld(t)
	w.shop.HandleFunc("/refund", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	w.start(object{"tools": list{w.shop.read("lookup"), w.shop.refund()}})
	w.model.Script(mt.Call("lookup", `{}`)) // leaves a connection to reuse
	callID := w.requestRefund(ana)
	watcher := w.watch()
	w.decide(ana, callID, "confirm")
	nextReply(watcher)
	want(t, "the same decision again", w.decide(ana, callID, "confirm"), http.StatusOK)
	w.say("well?")
	w.onlyCall("/refund")
	want(t, "results", w.logged("tool_result", "status"), "ok unknown")
	want(t, "a person is shown it", w.session().Text("needsPerson"), "true")
}

func TestConfirmGoesToTheToolThatWasReviewed(t *testing.T) {
	w := newWorld(t)
	other := startShop(t)
	w.start(object{"id": "unused"}, object{"egress": object{"allow": list{"127.0.0.1"}}})
	w.Must(t, ana, "POST /agents", object{
		"id": "support", "sharing": object{"editors": list{"ed"}, "viewers": list{"vi"}},
		"tools": list{w.shop.refund(object{"headers": object{"Authorization": "Bearer shop-secret"}})},
	})
	callID := w.requestRefund(vi)
	want(t, "a viewer's confirm", w.decide(vi, callID, "confirm"), http.StatusForbidden)
	w.Must(t, ed, "PATCH /agents/support", object{"tools": list{other.refund()}})
	watcher := w.watch()
	want(t, "an editor's confirm", w.decide(ed, callID, "confirm"), http.StatusOK)
	nextReply(watcher)
	want(t, "its secret", w.onlyCall("/refund").Header.Get("Authorization"), "Bearer shop-secret")
	want(t, "calls to the new URL", len(other.callsTo("/refund")), 0)
}
