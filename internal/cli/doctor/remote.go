package doctor

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/google/uuid"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

// RemoteAgents says how the config file's remote agents are checked.
type RemoteAgents struct {
	Dialer remoterun.Dialer
	// Run allows a trial run. Without it an agent is only connected to, since a run may have effects.
	Run bool
}

func checkRemote(ctx context.Context, a *agent.Agent, how RemoteAgents) Finding {
	part := "agent " + a.ID
	tooSlow := fault.New(fault.Timeout, "no whole answer came in %v", checkTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, checkTimeout, tooSlow)
	defer cancel()

	conn, err := how.Dialer.Dial(ctx, a.Remote.AsTrusted())
	if err != nil {
		return failed(part, err, "Start the agent's server, or correct remote.url.")
	}
	defer conn.Close()
	if !how.Run {
		return Finding{Part: part, Found: "its server takes connections; --run-remote also tries its path, headers and protocol with a run"}
	}

	answered := false
	outcome, err := conn.Run(ctx, trialRun(a), func(remoterun.Event) { answered = true })
	if err == nil && !answered && len(outcome.Approvals) == 0 {
		err = errors.New("the remote agent's reply was empty")
	}
	if err != nil {
		return failed(part, err, "Check protocol, url and headers under the agent's remote, and read the agent's own log.")
	}
	return Finding{Part: part, Found: "it answers over " + a.Remote.Protocol}
}

func trialRun(a *agent.Agent) *remoterun.Request {
	return &remoterun.Request{
		ThreadID: uuid.NewString(),
		RunID:    uuid.NewString(),
		Caller: remoterun.Caller{
			AgentID:   a.ID,
			SessionID: session.NewID("doctor-"),
			TurnID:    session.NewID("t"),
			Channel:   session.WebOrigin,
			Inputs:    map[string]any{},
			Preview:   true,
		},
		Messages: []remoterun.Message{remoterun.UserMessage(uuid.NewString(), "This is a test. Use no tool, and answer in one word.")},
		State:    json.RawMessage("{}"),
	}
}
