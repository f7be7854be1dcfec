package turn

import (
	"context"
	"errors"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

var errRunLost = fault.New(fault.ModelError, "the server stopped while the remote agent was running; "+
	"the run may have had effects, so it was not sent again")

// A remoteAnswerer answers a turn with a remote agent. That takes one run, and one more
// whenever the agent must hear the results of Turnway's tools or has an input left to answer.
type remoteAnswerer struct {
	setup    *setup
	recorder *recorder
	report   *report
	toolbox  *toolbox
	calls    *toolCaller

	requests remoteRequests
	runner   remoteRunner
	steps    remoteSteps
	output   remoteOutput
	sources  remoteSources
}

// newRemoteAnswerer is called only for a remote agent, so that other turns pay nothing for it.
func (r *run) newRemoteAnswerer() *remoteAnswerer {
	a := &remoteAnswerer{
		setup:    &r.setup,
		recorder: &r.recorder,
		report:   &r.report,
		toolbox:  &r.toolbox,
		calls:    &r.calls,
	}
	a.requests = remoteRequests{
		sealer:    r.calls.sealer,
		halted:    r.halted,
		setup:     &r.setup,
		recorder:  &r.recorder,
		retriever: &r.retriever,
	}
	a.output = remoteOutput{setup: &r.setup, writer: &r.writer}
	a.sources = remoteSources{urls: &r.urls}
	a.steps = remoteSteps{setup: &r.setup, recorder: &r.recorder, calls: &r.calls}
	a.runner = remoteRunner{
		dialer:         r.remoteAgents,
		telemetry:      r.telemetry,
		maxOutputBytes: r.writer.maxModelBytes,
		setup:          &r.setup,
		recorder:       &r.recorder,
		models:         &r.models,
		urls:           &r.urls,
		handle:         a.handle,
	}
	return a
}

func (a *remoteAnswerer) answer(ctx context.Context) error {
	a.output.showEarlierAttempts(a.recorder.window)
	lost := a.setup.turn.OpenRun
	if lost.RunID != "" && !mayRepeat(a.setup.agent.Remote, lost.Resumes) {
		return errRunLost
	}

	var offered []tools.Tool
	if a.setup.agent.Remote.TakesContext() {
		offered = a.toolbox.offeredAt(ctx, nil)
	}
	maxSteps := a.setup.agent.MaxSteps
	for step := 1; step <= maxSteps; step++ {
		request, inputWaits, err := a.requests.next(ctx)
		if err != nil {
			return err
		}
		if inputWaits && step == 1 {
			maxSteps++ // this run only finishes an earlier turn's answer
		}
		if step < maxSteps || step == 1 {
			request.Tools = describeTools(offered)
		}

		agentWaits, err := a.runOnce(ctx, request, offered)
		if err != nil || a.calls.awaitsReview() {
			return err
		}
		if !agentWaits && !inputWaits {
			return nil
		}
	}
	return nil
}

// runOnce makes one run, and runs or holds for review what that asks for. It reports
// whether the agent then waits for an answer.
func (a *remoteAnswerer) runOnce(ctx context.Context, request *remoterun.Request, offered []tools.Tool) (agentWaits bool, err error) {
	a.steps.beginRun(request, offered)
	a.output.beginRun()
	outcome, err := a.runner.run(ctx, request)
	a.output.endRun()
	a.report.note(outcome.Notes...)
	if err != nil {
		a.keepEnd(request.RunID, outcome, nil, false)
		return false, err
	}

	turnwayCalls := a.steps.turnwayCalls()
	if len(turnwayCalls) > 0 && request.Tools == nil {
		a.report.note(errors.New("the remote agent still called Turnway's tools at the agent's maxSteps; those calls were dropped"))
		turnwayCalls = nil
	}
	approvals, err := a.steps.endRun(ctx, outcome.Approvals)
	agentWaits = len(approvals) > 0 || len(turnwayCalls) > 0
	a.keepEnd(request.RunID, outcome, approvals, agentWaits)
	if err != nil || len(turnwayCalls) == 0 {
		return agentWaits, err
	}
	return true, a.runTurnwayCalls(ctx, request.RunID, turnwayCalls, offered)
}

// handle takes each event of a run as it comes.
func (a *remoteAnswerer) handle(ctx context.Context, event remoterun.Event) error {
	switch e := event.(type) {
	case remoterun.Text:
		a.output.write(e)
	case remoterun.TextEnd:
		a.output.endText(e.Part)
	case remoterun.UI:
		a.output.showUI(e)
	case remoterun.Source:
		a.sources.add(e)
	case remoterun.ToolCall:
		a.output.endTexts()
		return a.steps.addCall(ctx, e)
	case remoterun.ToolResult:
		return a.steps.addResult(ctx, e)
	}
	return nil
}

// keepEnd leaves the run's end for the commit of whatever follows from it. Were it stored
// alone, another attempt at the turn would find no open run, and would send this one again.
func (a *remoteAnswerer) keepEnd(runID string, outcome remoterun.Outcome, approvals []session.RemoteApproval, agentWaits bool) {
	if a.recorder.session.Turn.OpenRun.RunID != runID {
		return // the agent was never reached
	}
	end := &session.RemoteEnded{TurnID: a.setup.turn.ID, RunID: runID, Parts: outcome.Parts, Approvals: approvals}
	if !agentWaits {
		end.Parts = remoterun.WithoutReasoning(end.Parts)
	}
	sealedState := a.requests.keepState(outcome.State)
	end.StateSaved = sealedState != nil
	a.recorder.keepRunEnd(end, sealedState)
}

func (a *remoteAnswerer) runTurnwayCalls(ctx context.Context, runID string, asked []remoterun.ToolCall, offered []tools.Tool) error {
	calls := make([]pendingCall, len(asked))
	for i, call := range asked {
		calls[i] = a.calls.newCall(model.Call{Name: call.Name, Arguments: call.Arguments}, offered)
		calls[i].RunID = runID
		calls[i].RemoteID = call.ID
	}
	return a.calls.runStep(ctx, calls)
}
