package api

import (
	"strings"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

func (ac *accessCheck) chatOutcome(body any) string {
	r := ac.send(body)
	return outcomeOf(r.Status, strings.Contains(string(r.Body), sessionsWords))
}

func (ac *accessCheck) readChat() string { return ac.chatOutcome(nil) }

func (ac *accessCheck) postToAISDK() string {
	return ac.chatOutcome(gt.AISDKMessage(ac.named(ac.token), ac.newID(), "Hi"))
}

func (ac *accessCheck) postToAGUI() string {
	return ac.chatOutcome(gt.AGUIMessage(ac.named(ac.token), ac.newID(), "Hi"))
}

func (ac *accessCheck) decideOnAISDK() string {
	return ac.sendOutcome(approving(ac.named(ac.token), false, ac.callID))
}

func (ac *accessCheck) decideOnAGUI() string {
	return ac.sendOutcome(resuming(ac.named(ac.token), ac.callID, "cancelled"))
}

func (ac *accessCheck) complete() string {
	header := bearer(ac.token)
	header.Set("Turnway-Session-Id", ac.named(ac.token))
	return outcomeOf(ac.fetch(header, ac.row.route, gt.Completion(ac.agentID, "Hi")).Status, true)
}
