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
	eachProvider(t, func(t *testing.T, f *fixture) {
		f.start(object{"tools": list{f.shop.read("lookup"), f.shop.read("hang")}})
		f.model.Script(mt.Call("hang", `{}`).Call("lookup", `{}`))
		s := f.Dial(t, "/interact", ana, request("both"))
		s.Until("action")
		f.shop.await(t, "/hang")
		want(t, "the canceller's close", f.say("@cancel:enough").Code, 1000)
		want(t, "state", s.Drain().Metadata().Text("state"), "cancelled")

		wantReply(t, f.say("hello again"), mt.DefaultText)
		want(t, "results", f.logged("tool_result", "status"), "ok cancelled")
		want(t, "results shown to the model", len(f.model.Last().Texts(model.RoleTool)), 2)
	})
}

func TestTrimmingKeepsCallsWithTheirResults(t *testing.T) {
	eachProvider(t, func(t *testing.T, f *fixture) {
		f.shop.answer("/lookup", strings.Repeat("row ", 60))
		f.start(object{"contextTokens": 500, "tools": list{f.shop.read("lookup")}})
		for i := range 8 {
			f.model.Script(mt.Call("lookup", `{}`).Call("lookup", `{}`), mt.Tokens(strings.Repeat("so ", 1+i*17)+"on"))
			want(t, "close", f.say(fmt.Sprint("question ", i)).Code, 1000)
		}
		last := f.model.Last()
		want(t, "the first question is kept", last.Contains("question 0"), false)
		want(t, "the previous question is kept", last.Contains("question 6"), true)
		want(t, "the first message's role", last.Messages[0].Role, model.RoleUser)
	})
}

// Otherwise a result too large for the provider would fail every later turn.
func TestResultsOfAFailedTurnCanBeTrimmed(t *testing.T) {
	f := newFixture(t)
	f.shop.answer("/lookup", strings.Repeat("row ", 5000))
	f.start(object{"contextTokens": 500, "tools": list{f.shop.read("lookup")}})
	f.model.Script(mt.Call("lookup", `{}`), mt.Status(400, "no"))
	wantError(t, f.say("look"), "MODEL_ERROR", 1011)
	wantReply(t, f.say("hello"), mt.DefaultText)
	want(t, "the large result is sent again", f.model.Last().Contains(strings.Repeat("row ", 500)), false)
}

func TestModelWaitsForEveryDecision(t *testing.T) {
	eachProvider(t, func(t *testing.T, f *fixture) {
		f.start(object{"contextTokens": 1, "tools": list{f.shop.read("lookup"), f.shop.refund()}})
		f.model.Script(mt.Call("lookup", `{}`).Call("refund", `{"cents":1}`).Call("refund", `{"cents":2}`), mt.Text("One of two."))
		reviews := actions(f.say("refund both"), "review_request")
		if len(reviews) != 2 {
			t.Fatalf("reviews: %v", reviews)
		}
		watcher := f.watch()
		f.decide(ana, reviews[1].Text("callId"), "confirm")
		watcher.Until("turn_ended")
		want(t, "requests so far", len(f.model.Requests()), 1)
		want(t, "state", f.session().Text("state"), "awaiting_review")

		f.decide(ana, reviews[0].Text("callId"), "reject")
		want(t, "the reply", nextReply(watcher), "One of two.")
		results := f.model.Last().Texts(model.RoleTool)
		if len(results) != 3 {
			t.Fatalf("results: %q", results)
		}
		wantIn(t, "the rejected call's result", results[1], "declined")
		wantIn(t, "the confirmed call's result", results[2], `"status":"ok"`)
		want(t, "the question is kept", f.model.Last().Contains("refund both"), true)
		want(t, "what was sent", f.onlyCall("/refund").body, `{"cents":2}`)
	})
}

func TestMessagesDuringAReviewAreAnsweredAfterIt(t *testing.T) {
	eachProvider(t, func(t *testing.T, f *fixture) {
		f.start(object{"whenBusy": "reject", "tools": list{f.shop.refund()}})
		callID := f.requestRefund(ana)
		for range 3 {
			x := f.say("Any news?")
			wantReply(t, x, "")
			want(t, "state", x.Metadata().Text("state"), "awaiting_review")
		}
		want(t, "open reviews", f.session().Int("pendingReviews.#"), 1)
		watcher := f.watch()
		f.decide(ana, callID, "confirm")
		nextReply(watcher)
		want(t, "messages that the model saw", strings.Count(fmt.Sprint(f.model.Last().Texts(model.RoleUser)), "Any news?"), 3)
		want(t, "state", f.session().Text("state"), "awaiting_input")
		want(t, "requests", len(f.model.Requests()), 2)
	})
}

func TestUnansweredWriteIsUnknown(t *testing.T) {
	f := newFixture(t)
	f.shop.HandleFunc("/refund", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	f.start(object{"tools": list{f.shop.read("lookup"), f.shop.refund()}})
	f.model.Script(mt.Call("lookup", `{}`)) // leaves a connection to reuse
	callID := f.requestRefund(ana)
	watcher := f.watch()
	f.decide(ana, callID, "confirm")
	nextReply(watcher)
	want(t, "the same decision again", f.decide(ana, callID, "confirm"), http.StatusOK)
	f.say("well?")
	f.onlyCall("/refund")
	want(t, "results", f.logged("tool_result", "status"), "ok unknown")
	want(t, "a person is shown it", f.session().Text("needsPerson"), "true")
}

func TestConfirmGoesToTheToolThatWasReviewed(t *testing.T) {
	f := newFixture(t)
	other := startShop(t)
	f.start(object{"id": "unused"}, object{"egress": object{"allow": list{"127.0.0.1"}}})
	f.Must(t, ana, "POST /agents", object{
		"id": "support", "sharing": object{"editors": list{"ed"}, "viewers": list{"vi"}},
		"tools": list{f.shop.refund(object{"headers": object{"Authorization": "Bearer shop-secret"}})},
	})
	callID := f.requestRefund(vi)
	want(t, "a viewer's confirm", f.decide(vi, callID, "confirm"), http.StatusForbidden)
	f.Must(t, ed, "PATCH /agents/support", object{"tools": list{other.refund()}})
	watcher := f.watch()
	want(t, "an editor's confirm", f.decide(ed, callID, "confirm"), http.StatusOK)
	nextReply(watcher)
	want(t, "its secret", f.onlyCall("/refund").Header.Get("Authorization"), "Bearer shop-secret")
	want(t, "calls to the new URL", len(other.callsTo("/refund")), 0)
}
