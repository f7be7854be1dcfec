package mcp_test

import (
	"fmt"
	"testing"

	"github.com/turnway/turnway/internal/models/remoteagent/remotetest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

func TestASandboxChatTellsARemoteAgentSoAndApprovesNothing(t *testing.T) {
	t.Parallel()
	remote := remotetest.Start(t, "ag-ui")
	f := newFixture(t, func(s *gt.Setup) {
		s.Config["agents"] = list{object{"id": "own", "greeting": "Welcome!", "remote": remote.Config()}}
	})
	remote.Script(remotetest.Call("c1", "refund", `{}`).Approval("a1", "c1"), remotetest.Text("It was not allowed."))

	turn := f.say(f.startChat("own"), "Refund me")
	has(t, turn, "replies", `["It was not allowed."]`, "side_effects.0.tool", `"refund"`, "side_effects.0.status", `"skipped"`)
	has(t, remote.Last().Caller(), "sandbox", "true")
	contains(t, fmt.Sprint(remote.Last().Decisions()), "a1:false")

	remote.Script(remotetest.Call("c2", "send", `{}`).Result("c2", `"sent"`).Text("Sent."))
	has(t, f.say(f.startChat("own"), "Send it"), "side_effects.0.simulated", "false", "side_effects.0.scope", `"remote"`)
}
