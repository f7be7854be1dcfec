package agents

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/agent"
	rt "github.com/turnway/turnway/internal/models/remoteagent/remotetest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

var asksToRefund = rt.Call("c1", "refund", `{"cents":1200}`).Approval("a1", "c1")

// requestApproval leaves the caller's session in review, and returns the call's id.
func (f *remoteFixture) requestApproval(key string) string {
	f.t.Helper()
	f.remote.Script(asksToRefund)
	return f.onlyReview(f.Interact(f.t, key, request("refund me")))
}

// decisions lists those that all the requests have carried.
func (f *remoteFixture) decisions() string {
	var all []string
	for _, r := range f.remote.Requests() {
		all = append(all, r.Decisions()...)
	}
	return strings.Join(all, " ")
}

func TestAConfirmedApprovalGoesBackOnce(t *testing.T) {
	eachProtocol(t, richProtocols, func(t *testing.T, f *remoteFixture) {
		f.start(object{"reviewNotice": "A person is checking."})
		callID := f.requestApproval(ana)
		want(t, "the reply", gt.TextOf(f.lastReply().Get("turn")), "A person is checking.")
		want(t, "the review", f.session().Text("pendingReviews.0.tool")+f.session().Text("pendingReviews.0.args"), `refund{"cents":1200}`)

		f.remote.Script(rt.Run{}.Result("c1", `{"receipt":"R7"}`).Text("Refunded."))
		watcher := f.watch()
		want(t, "confirm", f.decide(ed, callID, "confirm"), http.StatusOK)
		want(t, "the reply", nextReply(watcher), "Refunded.")
		want(t, "the same again", f.decide(ed, callID, "confirm"), http.StatusOK)
		want(t, "the opposite", f.decide(ed, callID, "reject"), http.StatusConflict)

		wantReply(t, f.say("Thanks"), rt.DefaultText)
		want(t, "decisions", f.decisions(), "a1:true")
		want(t, "the result", f.logged("tool_result", "output"), `{"receipt":"R7"}`)
		wantIn(t, "the later history", f.remote.Last().Body, "R7")
		f.wantRuns(3)
	})
}

func TestARejectedApprovalGoesBackWithItsReason(t *testing.T) {
	eachProtocol(t, richProtocols, func(t *testing.T, f *remoteFixture) {
		f.start(nil)
		callID := f.requestApproval(ana)
		watcher := f.watch()
		f.Must(t, ed, "POST "+sessionRoute+"/toolCalls/"+callID+"/reject", object{"reason": "past 30 days"})
		want(t, "the reply", nextReply(watcher), rt.DefaultText)
		wantIn(t, "the request", f.remote.Last().Body, "past 30 days")
		f.say("Why?")
		want(t, "decisions", f.decisions(), "a1:false")
		want(t, "the result", f.logged("tool_result", "status"), "rejected")
	})
}

func TestAnApprovalThatExpiresOrIsCancelledIsDeclined(t *testing.T) {
	eachProtocol(t, richProtocols, func(t *testing.T, f *remoteFixture) {
		f.start(object{"profiles": object{"hasty": object{"reviewTimeout": "100ms"}}})
		callID := f.requestApproval(ana)
		f.say("@cancel:never mind")
		want(t, "a late confirm", f.decide(ed, callID, "confirm"), http.StatusConflict)
		want(t, "the close code", f.say("Something else").Code, 1000)
		wantIn(t, "the history", f.remote.Last().Said(), "Something else")

		watcher := f.watch()
		f.remote.Script(rt.Call("c2", "refund", `{}`).Approval("a2", "c2"), rt.Text("Nobody answered."))
		f.say("refund me", object{"agentProfileId": "hasty"})
		watcher.Until("tool_result")
		want(t, "the reply", nextReply(watcher), "Nobody answered.")
		want(t, "results", f.logged("tool_result", "status"), "cancelled rejected")
		wantIn(t, "decisions", f.decisions(), "a2:false")
		wantNotIn(t, "decisions", f.decisions(), "true")
	})
}

func TestApprovalsGoBackTogetherAndThenWaitingMessagesAreAnswered(t *testing.T) {
	eachProtocol(t, richProtocols, func(t *testing.T, f *remoteFixture) {
		f.start(nil)
		f.remote.Script(asksToRefund.Call("c2", "email", `{}`).Approval("a2", "c2"))
		reviews := actions(f.say("refund me"), "review_request")
		f.say("Do you ship abroad?")
		f.decide(ed, reviews[0].Text("callId"), "confirm")
		f.wantRuns(1)

		f.remote.Script(rt.Run{}.Result("c1", `"done"`).Text("Refunded."), rt.Text("We do."))
		watcher := f.watch()
		f.decide(ed, reviews[1].Text("callId"), "reject")
		want(t, "the reply", nextReply(watcher), "Refunded.\n\nWe do.")
		want(t, "decisions", f.decisions(), "a1:true a2:false")
		want(t, "what the resumed run read", f.remote.Requests()[1].Said(), "user: refund me")
		want(t, "what the last run read", f.remote.Last().Said(), "user: refund me | assistant: Refunded. | user: Do you ship abroad?")
	})
}

func TestADecisionIsNeverSentAgain(t *testing.T) {
	eachProtocol(t, richProtocols, func(t *testing.T, f *remoteFixture) {
		f.start(object{"remote": f.remote.Config(object{"retry": true})})
		callID := f.requestApproval(ana)
		f.remote.Script(rt.Status(500, "it broke"))
		wantError(t, f.Interact(t, ana, decision(callID, "confirm")), "MODEL_ERROR", 1011)
		want(t, "the result", f.logged("tool_result", "status"), "unknown")
		want(t, "a person is needed", f.session().Text("needsPerson"), "true")

		wantReply(t, f.say("Well?"), rt.DefaultText)
		want(t, "decisions", f.decisions(), "a1:true")
	})
}

func TestADecisionWaitsForAnAgentThatIsDown(t *testing.T) {
	eachProtocol(t, richProtocols, func(t *testing.T, f *remoteFixture) {
		f.start(nil)
		callID := f.requestApproval(ana)
		f.remote.Stop()
		wantIn(t, "the error", f.Interact(t, ana, decision(callID, "confirm")).Last("error"), "cannot be reached")

		f.remote.Restart()
		f.remote.Script(rt.Run{}.Result("c1", `"done"`).Text("Refunded."), rt.Text("Yes."))
		wantReply(t, f.say("Well?"), "Refunded.\n\nYes.")
		want(t, "decisions", f.decisions(), "a1:true")
	})
}

func TestWhoMayDecideAnApproval(t *testing.T) {
	t.Parallel()
	for mayConfirm, code := range map[bool]string{false: "FORBIDDEN", true: ""} {
		t.Run(fmt.Sprint("visitorMayConfirm ", mayConfirm), func(t *testing.T) {
			f := newRemoteFixture(t, agent.ProtocolAISDK)
			f.start(object{"remote": f.remote.Config(object{"visitorMayConfirm": mayConfirm})})
			callID := f.requestApproval(visitor)
			want(t, "the visitor's confirm", f.Interact(t, visitor, decision(callID, "confirm")).ErrorCode(), code)
			want(t, "it went back", f.decisions() == "a1:true", mayConfirm)
		})
	}
}

func TestAPreviewDeclinesApprovals(t *testing.T) {
	eachProtocol(t, richProtocols, func(t *testing.T, f *remoteFixture) {
		f.start(nil)
		f.remote.Script(asksToRefund, rt.Text("It was not allowed."))
		x := f.say("refund me", object{"isTest": true})
		wantReply(t, x, "It was not allowed.")
		want(t, "decisions", f.decisions(), "a1:false")
		want(t, "the result", f.logged("tool_result", "status"), "skipped")
	})
}

func TestAnApprovalThatCouldMisleadItsReviewerIsDeclined(t *testing.T) {
	eachProtocol(t, richProtocols, func(t *testing.T, f *remoteFixture) {
		f.start(nil)
		for i, arguments := range []string{`{"to":"\u202eliame"}`, `{"cents":1,"cents":900}`, `{"account":9007199254740993}`} {
			id := fmt.Sprint("c", i)
			f.remote.Script(rt.Call(id, "pay", arguments).Approval(id, id), rt.Text("I could not."))
			x := f.say("pay")
			wantReply(t, x, "I could not.")
			want(t, "reviews", len(actions(x, "review_request")), 0)
		}
		want(t, "decisions", f.decisions(), "c0:false c1:false c2:false")
	})
}

func TestReasoningGoesBackOnlyWithADecision(t *testing.T) {
	eachProtocol(t, richProtocols, func(t *testing.T, f *remoteFixture) {
		f.start(nil)
		f.remote.Script(rt.Run{}.Reasoning("private thoughts").Call("c1", "refund", `{}`).Approval("a1", "c1"))
		f.Interact(t, ana, decision(f.onlyReview(f.say("refund me")), "confirm"))
		wantIn(t, "the resumed run", f.remote.Last().Body, "private thoughts")
		wantNotIn(t, "the log", f.log(), "private thoughts")
		wantNotIn(t, "the session", f.session(), "private thoughts")
	})
}

func TestAnInterruptIsAnsweredInTheFormThatItAsksFor(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ schema, verdict, status, payload string }{
		"no schema, confirmed": {`null`, "confirm", "resolved", `{"approved":true}`},
		"no schema, rejected":  {`null`, "reject", "cancelled", `{"approved":false`},
		"approved, rejected":   {`{"type":"object","properties":{"approved":{}}}`, "reject", "resolved", `{"approved":false`},
		"boolean, confirmed":   {`{"type":"boolean"}`, "confirm", "resolved", `true`},
		"boolean, rejected":    {`{"type":"boolean"}`, "reject", "resolved", `false`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newRemoteFixture(t, agent.ProtocolAGUI)
			f.start(nil)
			f.remote.Script(interrupted(`{"id":"i1","reason":"confirmation","message":"Send it?","responseSchema":` + test.schema + `}`))
			callID := f.onlyReview(f.say("send it"))
			wantIn(t, "the review", f.session().Get("pendingReviews.0"), "confirmation", "Send it?")
			wantReply(t, f.Interact(t, ana, decision(callID, test.verdict)), rt.DefaultText)
			resume := f.remote.Last().Body.Get("resume.0")
			want(t, "the status", resume.Text("interruptId")+" "+resume.Text("status"), "i1 "+test.status)
			want(t, "the payload "+string(resume), strings.HasPrefix(string(resume.Get("payload")), test.payload), true)
		})
	}
}

func interrupted(interrupt string) rt.Run {
	return rt.Events(`{"type":"RUN_FINISHED","outcome":{"type":"interrupt","interrupts":[` + interrupt + `]}}`)
}

func TestAnInterruptsMessageIsShownBesideItsCall(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolAGUI)
	f.start(nil)
	const interrupt = `{"id":"i1","reason":"tool_call","toolCallId":"c1","message":"This account is flagged."}`
	f.remote.Script(rt.Call("c1", "refund", `{}`).Events(`{"type":"RUN_FINISHED","outcome":{"interrupts":[` + interrupt + `]}}`))
	x := f.Interact(t, visitor, request("refund me"))
	review := f.Must(t, ana, "GET /support/sessions/"+x.Metadata().Text("sessionId"), nil).Get("pendingReviews.0")
	want(t, "the review", review.Text("tool")+": "+review.Text("message"), "refund: This account is flagged.")

	watcher := f.Watch(t, visitor, "support", convo)
	watcher.Until("review_request")
	wantNotIn(t, "the visitor's frames", append(x.Frames, watcher.Frames...), "flagged")
}

func TestAnInterruptExpiresWhenItsAgentSays(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolAGUI)
	f.start(nil)
	inAnHour := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	f.remote.Script(interrupted(`{"id":"i1","reason":"confirmation","expiresAt":"` + inAnHour + `"}`))
	f.say("send it")
	want(t, "the review's expiry", f.session().Text("pendingReviews.0.expiresAt"), inAnHour)
}

func TestAnAGUIAgentsCallOfATurnwayWriteIsReviewed(t *testing.T) {
	f := newRemoteFixture(t, agent.ProtocolAGUI)
	f.start(object{"tools": list{f.shop.refund()}})
	f.remote.Script(rt.Call("c1", "refund", `{"cents":"many"}`), rt.Call("c2", "refund", `{"cents":1200}`), rt.Text("Refunded."))
	callID := f.onlyReview(f.say("refund me"))
	want(t, "refunds before the decision", len(f.shop.callsTo("/refund")), 0)

	wantReply(t, f.Interact(t, ana, decision(callID, "confirm")), "Refunded.")
	want(t, "the write", f.onlyCall("/refund").body, `{"cents":1200}`)
	want(t, "results", f.logged("tool_result", "status"), "error ok")
	want(t, "the result that it reads", f.remote.Last().Body.Text(`messages.#(toolCallId=="c2").content`), `{"ok":true}`)
}
