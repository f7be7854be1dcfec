package agents

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/api/rest"
	mt "github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

// requestRefund leaves the caller's session in review, and returns the call's id.
func (f *fixture) requestRefund(key string) string {
	f.t.Helper()
	f.model.Script(mt.Call("refund", `{"cents":1200}`))
	return f.onlyReview(f.Interact(f.t, key, request("refund me")))
}

func (f *fixture) onlyReview(x gt.Exchange) string {
	f.t.Helper()
	reviews := actions(x, "review_request")
	if len(reviews) != 1 {
		f.t.Fatalf("want one review, got %v", x.Frames)
	}
	return reviews[0].Text("callId")
}

func (f *fixture) decide(key, callID, decision string) (status int) {
	return f.API(f.t, key, "POST "+sessionRoute+"/toolCalls/"+callID+"/"+decision, nil).Status
}

func (f *fixture) onlyCall(path string) shopCall {
	f.t.Helper()
	calls := f.shop.callsTo(path)
	if len(calls) != 1 {
		f.t.Fatalf("%s got %d calls, want 1", path, len(calls))
	}
	return calls[0]
}

func decision(callID, decision string) object {
	return request("", object{"reviewDecision": object{"callId": callID, "decision": decision}})
}

func TestConfirmedWriteRunsOnceAndTheAgentGoesOn(t *testing.T) {
	f := newFixture(t)
	f.start(object{"uiEngine": true, "reviewNotice": "A person is checking.", "tools": list{f.shop.refund()}})
	f.model.Script(mt.Call("refund", `{"cents":1200}`), mt.Text("Refunded."))
	x := f.say("refund me")
	callID := f.onlyReview(x)
	wantReply(t, x, "A person is checking.")
	wantIn(t, "the order of frames", gt.Types(x.Frames), "chunk action metadata]")
	want(t, "state", x.Metadata().Text("state"), "awaiting_review")
	want(t, "the review's arguments", f.session().Get("pendingReviews.0.args"), `{"cents":1200}`)
	want(t, "refunds before the decision", len(f.shop.callsTo("/refund")), 0)

	watcher := f.watch()
	events := f.serverSentEvents(x.Metadata().Text("seq"))
	want(t, "confirm", f.decide(ed, callID, "confirm"), http.StatusOK)
	resumed := watcher.Until("agent_message").Get("event.data")
	want(t, "the reply on /watch", gt.TextOf(resumed.Get("turn")), "Refunded.")
	want(t, "a new turn", resumed.Text("turnId") != x.Metadata().Text("turnId"), true)
	for events.Scan() && !strings.Contains(events.Text(), `"type":"agent_message"`) {
	}
	wantIn(t, "the reply over SSE", events.Text(), "Refunded.")

	want(t, "the same again", f.decide(ana, callID, "confirm"), http.StatusOK)
	want(t, "the opposite", f.decide(ana, callID, "reject"), http.StatusConflict)
	want(t, "an unknown call", f.decide(ana, "call_none", "confirm"), http.StatusNotFound)
	want(t, "Idempotency-Key", f.onlyCall("/refund").Header.Get("Idempotency-Key"), callID)
	want(t, "who decided", f.logged("review_decision", "by"), "ed")
	wantIn(t, "the log", gt.Types(f.log()), "tool_started tool_result")
}

func (f *fixture) serverSentEvents(after string) *bufio.Scanner {
	r, _ := http.NewRequestWithContext(f.t.Context(), http.MethodGet, f.URL+rest.Prefix+sessionRoute+"/events?after="+after, nil)
	r.Header = http.Header{"Authorization": {"Bearer " + ana}, "Accept": {"text/event-stream"}}
	response, err := (&http.Client{Timeout: testenv.Timeout}).Do(r)
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { _ = response.Body.Close() })
	return bufio.NewScanner(response.Body)
}

func TestRejectionTellsTheModelWhy(t *testing.T) {
	f := newFixture(t)
	f.start(object{"tools": list{f.shop.refund()}})
	f.model.Script(mt.Text("Let me ask.").Call("refund", `{"cents":1200}`))
	x := f.say("refund me")
	wantReply(t, x, "Let me ask.")
	watcher := f.watch()
	f.Must(t, ana, "POST "+sessionRoute+"/events", object{
		"type": "review_decision", "data": object{"callId": f.onlyReview(x), "decision": "reject", "reason": "past 30 days"},
	})
	nextReply(watcher)
	wantIn(t, "the result", f.model.Last().LastMessage().Text, "rejected", "declined", "past 30 days")
	want(t, "refunds", len(f.shop.callsTo("/refund")), 0)
}

func TestReviewExpires(t *testing.T) {
	f := newFixture(t)
	f.start(object{"reviewTimeout": "200ms", "tools": list{f.shop.refund()}})
	callID := f.requestRefund(ana)
	watcher := f.Watch(t, ana, "support", convo)
	want(t, "the result", watcher.Until("tool_result").Text("event.data.status"), "rejected")
	want(t, "the reply", nextReply(watcher), mt.DefaultText)
	wantIn(t, "what the model is told", f.model.Last().LastMessage().Text, "declined")
	want(t, "a late confirm", f.decide(ana, callID, "confirm"), http.StatusConflict)
	want(t, "refunds", len(f.shop.callsTo("/refund")), 0)
}

func TestCancelClosesReviews(t *testing.T) {
	f := newFixture(t)
	f.start(object{"tools": list{f.shop.refund()}})
	callID := f.requestRefund(ana)
	want(t, "state", f.say("@cancel:never mind").Metadata().Text("state"), "cancelled")
	want(t, "a late confirm", f.decide(ana, callID, "confirm"), http.StatusConflict)
	wantReply(t, f.say("hello"), mt.DefaultText)
	want(t, "results", f.logged("tool_result", "status"), "cancelled")
}

func TestWriteInFlight(t *testing.T) {
	t.Parallel()
	for name, status := range map[string]string{"timeout": "unknown", "cancel": "unknown", "takeover": "ok"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			release := make(chan struct{})
			f.shop.HandleFunc("/refund", func(_ http.ResponseWriter, r *http.Request) {
				select {
				case <-release:
				case <-r.Context().Done():
				}
			})
			f.start(object{"tools": list{f.shop.refund(object{"timeout": map[bool]string{true: "2s", false: "5m"}[name == "timeout"]})}})
			callID := f.requestRefund(ana)
			watcher := f.watch()
			f.decide(ana, callID, "confirm")
			f.shop.await(t, "/refund")
			if name != "timeout" {
				f.Must(t, ana, "POST "+sessionRoute+"/"+name, nil)
			}
			if status == "ok" {
				close(release)
			}
			want(t, "the result", watcher.Until("tool_result").Text("event.data.status"), status)
			f.onlyCall("/refund")
		})
	}
}

func TestOwnerDecidesOnlyWhereTheToolAllows(t *testing.T) {
	t.Parallel()
	for name, key := range map[string]string{"visitor": visitor, "viewer": vi} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.start(object{"tools": list{f.shop.refund(), f.shop.write("book", object{"visitorMayConfirm": true})}})
			wantError(t, f.Interact(t, key, decision(f.requestRefund(key), "confirm")), "FORBIDDEN", 1008)
			f.Interact(t, key, request("@cancel:stop"))

			f.model.Script(mt.Call("book", `{"table":"window"}`), mt.Text("Booked."))
			x := f.Interact(t, key, request("book it"))
			confirm := decision(f.onlyReview(x), "confirm")
			want(t, "the arguments are shown", strings.Contains(fmt.Sprint(x.Frames), "window"), key != visitor)
			wantReply(t, f.Interact(t, key, confirm), "Booked.")
			want(t, "a repeat's close", f.Interact(t, key, confirm).Code, 1000)
			f.onlyCall("/book")
			want(t, "refunds", len(f.shop.callsTo("/refund")), 0)
		})
	}
}

func TestReadCanAskForReview(t *testing.T) {
	f := newFixture(t)
	f.start(object{"tools": list{f.shop.read("lookup", object{"mode": "confirm"})}})
	f.model.Script(mt.Call("lookup", `{}`))
	callID := f.onlyReview(f.say("look"))
	want(t, "calls before the decision", len(f.shop.callsTo("/lookup")), 0)
	wantReply(t, f.Interact(t, ana, decision(callID, "confirm")), mt.DefaultText)
	f.onlyCall("/lookup")
}

func TestPreviewSkipsWrites(t *testing.T) {
	t.Parallel()
	for _, field := range []string{"isTest", "isLLMStudio"} {
		t.Run(field, func(t *testing.T) {
			f := newFixture(t)
			preview := object{field: true}
			f.start(object{"tools": list{f.shop.read("lookup"), f.shop.refund()}})
			f.Interact(t, vi, request("hi", preview))
			f.model.Script(mt.Call("refund", `{"cents":"many"}`), mt.Call("refund", `{"cents":1}`), mt.Call("lookup", `{}`))
			wantReply(t, f.Interact(t, vi, request("it stays a preview")), mt.DefaultText)
			want(t, "results", f.logged("tool_result", "status"), "error skipped ok")
			want(t, "the label", f.session().Text("preview"), "true")
			want(t, "refunds", len(f.shop.callsTo("/refund")), 0)

			live := object{"convoId": "live"}
			f.say("hi", live)
			wantError(t, f.say("hi", live, preview), "INVALID_REQUEST", 1008)
			f.model.Script(mt.Call("refund", `{"cents":1}`))
			f.onlyReview(f.Interact(t, visitor, request("a visitor's session is live", preview)))
		})
	}
}

func TestDemoLooksUpAndRefundsWithoutAKey(t *testing.T) {
	t.Parallel()
	f := &fixture{t: t, Node: gt.Start(t, gt.Setup{})}
	demo := object{"agentId": "demo"}
	x := f.Interact(t, visitor, request("where is order A1002?", demo))
	want(t, "tools called", joined(actions(x, "tool_call"), "toolMetadata.toolName"), "find_order")
	wantIn(t, "the answer", x.Last("chunk"), "A1002")

	x = f.Interact(t, visitor, request("refund order A1001", demo))
	wantIn(t, "the notice", x.Reply(), "person")
	want(t, "state", x.Metadata().Text("state"), "awaiting_review")
	wantError(t, f.Interact(t, visitor, merged(decision(f.onlyReview(x), "confirm"), demo)), "FORBIDDEN", 1008)
}
