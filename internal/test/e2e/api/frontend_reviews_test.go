package api

import (
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

func TestAResumedTurnReplaysTheMessageThatItContinues(t *testing.T) {
	s := newSite(t)
	s.model.Script(modeltest.Call("refund", `{}`))
	asked := s.tell(aiSDK, ana, "Hi")
	messageID := asked.Until(`"start"`).Text("messageId")
	callID := asked.Until("tool-approval-request").Text("approvalId")

	gate := s.holdText()
	s.call(200, ana, "POST"+at+"/toolCalls/"+callID+"/confirm", nil)
	gate.AwaitReached(t)
	resumed := s.node.Stream(t, "GET /ai-sdk/shop/"+chat+"/stream", bearer(ana), nil)
	resumed.Until(firstWords)
	gate.Release()
	wantEnd(t, resumed, "finish")

	wantAt(t, resumed.Events[0], "type", "start", "messageId", messageID)
	want(t, "text", resumed.Deltas(), "One moment."+wholeReply)
	wantAt(t, resumed.Events[6], "type", "tool-output-available", "toolCallId", callID)
	wantAt(t, s.messages(aiSDK, ana), "#.id", `["Hi","`+messageID+`"]`, "1.parts.#.type", `["tool-refund","text","step-start","text"]`)
}

func TestAnApprovalGetsItsResultThoughNoTurnAnswers(t *testing.T) {
	s := newSite(t)
	s.model.Script(modeltest.Call("open_cart", `{"note":"tool-argument"}`).Call("refund", `{}`))
	asked := s.tell(aiSDK, visitor, "Hi").Drain()
	requests := gt.OfType(asked.Events, "tool-approval-request")
	want(t, "approvals", len(requests), 1)
	wantIn(t, joined(asked.Events), "open_cart", "!refund", "!tool-argument")

	for range 2 {
		decided := s.post(aiSDK, visitor, "shop", approving(chat, true, requests[0].Text("approvalId"))).Drain()
		wantIn(t, joined(decided.Events), "tool-output-available", `"state":"awaiting_review"`, "data-command")
	}
	refused := s.post(aiSDK, visitor, "shop", approving(chat, false, requests[0].Text("approvalId")))
	wantAt(t, refused.Body, "error.code", "CONFLICT")
}

func TestSeveralApprovalsAreDecidedAtOnce(t *testing.T) {
	s := newSite(t)
	s.model.Script(modeltest.Call("refund", `{}`).Call("refund", `{}`))
	requests := gt.OfType(s.tell(aiSDK, ana, "Hi").Drain().Events, "tool-approval-request")
	for range 2 {
		decided := s.post(aiSDK, ana, "shop", approving(chat, true, requests[0].Text("approvalId"), requests[1].Text("approvalId"))).Drain()
		want(t, "results", len(gt.OfType(decided.Events, "tool-output-available")), 2)
		want(t, "text", decided.Deltas(), hello)
	}
	want(t, "refunds", s.refunds.Load(), 2)
	wantIn(t, joined(s.tell(aiSDK, ana, "Hi").Drain().Events), "!tool-approval-request")

	tooMany := approving(chat, true, strings.Split(strings.Repeat("a", 33), "")...)
	wantIn(t, s.post(aiSDK, ana, "shop", tooMany).Body, "the limit is 32")
}

func TestCancellingAnInterruptAlwaysWorks(t *testing.T) {
	s := newSite(t)
	callID := s.review(ana, "refund")
	s.call(200, ana, "POST"+at+"/cancel", nil)
	wantAt(t, s.post(agUI, ana, "shop", resuming(chat, callID, "resolved")).Body, "error.code", "CONFLICT")
	wantAt(t, wantEnd(t, s.post(agUI, ana, "shop", resuming(chat, callID, "cancelled")), "RUN_FINISHED"), "outcome", "")

	callID = s.review(ana, "refund")
	unclear := object{"threadId": chat, "resume": []object{{"interruptId": callID, "status": "resolved", "payload": "no"}}}
	wantIn(t, s.post(agUI, ana, "shop", unclear).Body, "resume[0].payload")

	movedOn := s.post(agUI, ana, "shop", with(gt.AGUIMessage(chat, "m", "Never mind"), resuming(chat, callID, "cancelled"))).Drain()
	wantIn(t, joined(movedOn.Events), "declined")
	want(t, "text", movedOn.Deltas(), hello)
	want(t, "the model saw the message", s.model.Last().Contains("Never mind"), true)
	want(t, "refunds", s.refunds.Load(), 0)
}
