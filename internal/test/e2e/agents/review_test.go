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
func (w *world) requestRefund(key string) string {
	w.t.Helper()
	w.model.Script(mt.Call("refund", `{"cents":1200}`))
	return w.onlyReview(w.Interact(w.t, key, request("refund me")))
}

func (w *world) onlyReview(x gt.Exchange) string {
	w.t.Helper()
	reviews := actions(x, "review_request")
	if len(reviews) != 1 {
		w.t.Fatalf("want one review, got %v", x.Frames)
	}
	return reviews[0].Text("callId")
}

func (w *world) decide(key, callID, decision string) (status int) {
	return w.API(w.t, key, "POST "+sessionRoute+"/toolCalls/"+callID+"/"+decision, nil).Status
}

func (w *world) onlyCall(path string) shopCall {
	w.t.Helper()
	calls := w.shop.callsTo(path)
	if len(calls) != 1 {
		w.t.Fatalf("%s got %d calls, want 1", path, len(calls))
	}
	return calls[0]
}

func decision(callID, decision string) object {
	return request("", object{"reviewDecision": object{"callId": callID, "decision": decision}})
}

func TestConfirmedWriteRunsOnceAndTheAgentGoesOn(t *testing.T) {
	w := newWorld(t)
	w.start(object{"uiEngine": true, "reviewNotice": "A person is checking.", "tools": list{w.shop.refund()}})
	w.model.Script(mt.Call("refund", `{"cents":1200}`), mt.Text("Refunded."))
	x := w.say("refund me")
	callID := w.onlyReview(x)
	wantReply(t, x, "A person is checking.")
	wantIn(t, "the order of frames", gt.Types(x.Frames), "chunk action metadata]")
	want(t, "state", x.Metadata().Text("state"), "awaiting_review")
	want(t, "the review's arguments", w.session().Get("pendingReviews.0.args"), `{"cents":1200}`)
	want(t, "refunds before the decision", len(w.shop.callsTo("/refund")), 0)

	watcher := w.watch()
	events := w.serverSentEvents(x.Metadata().Text("seq"))
	want(t, "confirm", w.decide(ed, callID, "confirm"), http.StatusOK)
	resumed := watcher.Until("agent_message").Get("event.data")
	want(t, "the reply on /watch", gt.TextOf(resumed.Get("turn")), "Refunded.")
	want(t, "a new turn", resumed.Text("turnId") != x.Metadata().Text("turnId"), true)
	for events.Scan() && !strings.Contains(events.Text(), `"type":"agent_message"`) {
	}
	wantIn(t, "the reply over SSE", events.Text(), "Refunded.")

	want(t, "the same again", w.decide(ana, callID, "confirm"), http.StatusOK)
	want(t, "the opposite", w.decide(ana, callID, "reject"), http.StatusConflict)
	want(t, "an unknown call", w.decide(ana, "call_none", "confirm"), http.StatusNotFound)
	want(t, "Idempotency-Key", w.onlyCall("/refund").Header.Get("Idempotency-Key"), callID)
	want(t, "who decided", w.logged("review_decision", "by"), "ed")
	wantIn(t, "the log", gt.Types(w.log()), "tool_started tool_result")
}

func (w *world) serverSentEvents(after string) *bufio.Scanner {
	r, _ := http.NewRequestWithContext(w.t.Context(), http.MethodGet, w.URL+rest.Prefix+sessionRoute+"/events?after="+after, nil)
	r.Header = http.Header{"Authorization": {"Bearer " + ana}, "Accept": {"text/event-stream"}}
	response, err := (&http.Client{Timeout: testenv.Timeout}).Do(r)
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { _ = response.Body.Close() })
	return bufio.NewScanner(response.Body)
}

func TestRejectionTellsTheModelWhy(t *testing.T) {
	w := newWorld(t)
	w.start(object{"tools": list{w.shop.refund()}})
	w.model.Script(mt.Text("Let me ask.").Call("refund", `{"cents":1200}`))
	x := w.say("refund me")
	wantReply(t, x, "Let me ask.")
	watcher := w.watch()
	w.Must(t, ana, "POST "+sessionRoute+"/events", object{
		"type": "review_decision", "data": object{"callId": w.onlyReview(x), "decision": "reject", "reason": "past 30 days"},
	})
	nextReply(watcher)
	wantIn(t, "the result", w.model.Last().LastMessage().Text, "rejected", "declined", "past 30 days")
	want(t, "refunds", len(w.shop.callsTo("/refund")), 0)
}

func TestReviewExpires(t *testing.T) {
	w := newWorld(t)
	w.start(object{"reviewTimeout": "200ms", "tools": list{w.shop.refund()}})
	callID := w.requestRefund(ana)
	watcher := w.Watch(t, ana, "support", convo)
	want(t, "the result", watcher.Until("tool_result").Text("event.data.status"), "rejected")
	want(t, "the reply", nextReply(watcher), mt.DefaultText)
	wantIn(t, "what the model is told", w.model.Last().LastMessage().Text, "declined")
	want(t, "a late confirm", w.decide(ana, callID, "confirm"), http.StatusConflict)
	want(t, "refunds", len(w.shop.callsTo("/refund")), 0)
}

func TestCancelClosesReviews(t *testing.T) {
	w := newWorld(t)
	w.start(object{"tools": list{w.shop.refund()}})
	callID := w.requestRefund(ana)
	want(t, "state", w.say("@cancel:never mind").Metadata().Text("state"), "cancelled")
	want(t, "a late confirm", w.decide(ana, callID, "confirm"), http.StatusConflict)
	wantReply(t, w.say("hello"), mt.DefaultText)
	want(t, "results", w.logged("tool_result", "status"), "cancelled")
}

func TestWriteInFlight(t *testing.T) {
	t.Parallel()
	for name, status := range map[string]string{"timeout": "unknown", "cancel": "unknown", "takeover": "ok"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			release := make(chan struct{})
			w.shop.HandleFunc("/refund", func(_ http.ResponseWriter, r *http.Request) {
				select {
				case <-release:
				case <-r.Context().Done():
				}
			})
			w.start(object{"tools": list{w.shop.refund(object{"timeout": map[bool]string{true: "2s", false: "5m"}[name == "timeout"]})}})
			callID := w.requestRefund(ana)
			watcher := w.watch()
			w.decide(ana, callID, "confirm")
			w.shop.await(t, "/refund")
			if name != "timeout" {
				w.Must(t, ana, "POST "+sessionRoute+"/"+name, nil)
			}
			if status == "ok" {
				close(release)
			}
			want(t, "the result", watcher.Until("tool_result").Text("event.data.status"), status)
			w.onlyCall("/refund")
		})
	}
}

func TestOwnerDecidesOnlyWhereTheToolAllows(t *testing.T) {
	t.Parallel()
	for name, key := range map[string]string{"visitor": visitor, "viewer": vi} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.start(object{"tools": list{w.shop.refund(), w.shop.write("book", object{"visitorMayConfirm": true})}})
			wantError(t, w.Interact(t, key, decision(w.requestRefund(key), "confirm")), "FORBIDDEN", 1008)
			w.Interact(t, key, request("@cancel:stop"))

			w.model.Script(mt.Call("book", `{"table":"window"}`), mt.Text("Booked."))
			x := w.Interact(t, key, request("book it"))
			confirm := decision(w.onlyReview(x), "confirm")
			want(t, "the arguments are shown", strings.Contains(fmt.Sprint(x.Frames), "window"), key != visitor)
			wantReply(t, w.Interact(t, key, confirm), "Booked.")
			want(t, "a repeat's close", w.Interact(t, key, confirm).Code, 1000)
			w.onlyCall("/book")
			want(t, "refunds", len(w.shop.callsTo("/refund")), 0)
		})
	}
}

func TestReadCanAskForReview(t *testing.T) {
	w := newWorld(t)
	w.start(object{"tools": list{w.shop.read("lookup", object{"mode": "confirm"})}})
	w.model.Script(mt.Call("lookup", `{}`))
	callID := w.onlyReview(w.say("look"))
	want(t, "calls before the decision", len(w.shop.callsTo("/lookup")), 0)
	wantReply(t, w.Interact(t, ana, decision(callID, "confirm")), mt.DefaultText)
	w.onlyCall("/lookup")
}

func TestPreviewSkipsWrites(t *testing.T) {
	t.Parallel()
	for _, field := range []string{"isTest", "isLLMStudio"} {
		t.Run(field, func(t *testing.T) {
			w := newWorld(t)
			preview := object{field: true}
			w.start(object{"tools": list{w.shop.read("lookup"), w.shop.refund()}})
			w.Interact(t, vi, request("hi", preview))
			w.model.Script(mt.Call("refund", `{"cents":"many"}`), mt.Call("refund", `{"cents":1}`), mt.Call("lookup", `{}`))
			wantReply(t, w.Interact(t, vi, request("it stays a preview")), mt.DefaultText)
			want(t, "results", w.logged("tool_result", "status"), "error skipped ok")
			want(t, "the label", w.session().Text("preview"), "true")
			want(t, "refunds", len(w.shop.callsTo("/refund")), 0)

			live := object{"convoId": "live"}
			w.say("hi", live)
			wantError(t, w.say("hi", live, preview), "INVALID_REQUEST", 1008)
			w.model.Script(mt.Call("refund", `{"cents":1}`))
			w.onlyReview(w.Interact(t, visitor, request("a visitor's session is live", preview)))
		})
	}
}

func TestDemoLooksUpAndRefundsWithoutAKey(t *testing.T) {
	t.Parallel()
	w := &world{t: t, Node: gt.Start(t, gt.Setup{})}
	demo := object{"agentId": "demo"}
	x := w.Interact(t, visitor, request("where is order A1002?", demo))
	want(t, "tools called", joined(actions(x, "tool_call"), "toolMetadata.toolName"), "find_order")
	wantIn(t, "the answer", x.Last("chunk"), "A1002")

	x = w.Interact(t, visitor, request("refund order A1001", demo))
	wantIn(t, "the notice", x.Reply(), "person")
	want(t, "state", x.Metadata().Text("state"), "awaiting_review")
	wantError(t, w.Interact(t, visitor, merged(decision(w.onlyReview(x), "confirm"), demo)), "FORBIDDEN", 1008)
}
