package turn

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

const (
	// maxRemoteCalls bounds the calls of one turn, as each takes two commits.
	maxRemoteCalls          = 200
	maxApprovalMessageBytes = 2000
)

var (
	errTooManyRemoteCalls = fault.New(fault.ModelError, "the remote agent made more than %d tool calls in one turn", maxRemoteCalls)

	withoutResult = tools.Result{
		Status: tools.StatusSkipped,
		Output: json.RawMessage(`{"note":"The agent gave no result for this call, and Turnway does not run an agent's own tools."}`),
	}
	confirmedWithoutResult = tools.Result{
		Status: tools.StatusOK,
		Output: json.RawMessage(`{"note":"The agent was told of the approval, and went on."}`),
	}
	declinedInTest = tools.Result{
		Status: tools.StatusSkipped,
		Output: json.RawMessage(`{"note":"This is a test, so the call was declined and did not run."}`),
	}
)

// remoteSteps logs the calls that a remote agent runs itself, and turns its approvals into reviews.
type remoteSteps struct {
	setup    *setup
	recorder *recorder
	calls    *toolCaller

	count int
	// These are of the current run.
	runID   string
	offered []tools.Tool
	// undecided holds the calls that name an offered tool. They are Turnway's to run,
	// unless the agent has a tool of that name and gives their results itself.
	undecided []remoterun.ToolCall
	began     map[string]time.Time
}

func (s *remoteSteps) beginRun(request *remoterun.Request, offered []tools.Tool) {
	s.runID = request.RunID
	s.offered = offered
	s.undecided = nil
	s.began = map[string]time.Time{}
}

// turnwayCalls returns the calls that the run has left for Turnway to run.
func (s *remoteSteps) turnwayCalls() []remoterun.ToolCall { return s.undecided }

func (s *remoteSteps) addCall(ctx context.Context, call remoterun.ToolCall) error {
	s.count++
	if s.count > maxRemoteCalls {
		return errTooManyRemoteCalls
	}
	s.began[call.ID] = time.Now()
	if slices.ContainsFunc(s.offered, func(t tools.Tool) bool { return t.Name == call.Name }) {
		s.undecided = append(s.undecided, call)
		return nil
	}
	_, err := s.record(ctx, call)
	return err
}

// record commits one of the agent's own calls.
func (s *remoteSteps) record(ctx context.Context, asked remoterun.ToolCall) (*session.ToolCall, error) {
	call := pendingCall{ToolCall: session.ToolCall{
		CallID:   session.NewID("call_"),
		Tool:     asked.Name,
		Args:     argsToStore([]byte(cmp.Or(strings.TrimSpace(asked.Arguments), "{}"))),
		TurnID:   s.setup.turn.ID,
		Remote:   true,
		RunID:    s.runID,
		RemoteID: asked.ID,
	}}
	return &call.ToolCall, s.calls.record(ctx, []pendingCall{call})
}

func (s *remoteSteps) addResult(ctx context.Context, result remoterun.ToolResult) error {
	if i := slices.IndexFunc(s.undecided, func(c remoterun.ToolCall) bool { return c.ID == result.ID }); i >= 0 {
		if _, err := s.record(ctx, s.undecided[i]); err != nil {
			return err
		}
		s.undecided = slices.Delete(s.undecided, i, i+1)
	}
	call := s.openCall(result.ID)
	if call == nil {
		return nil // it has a result already, such as a reviewer's refusal
	}
	return s.finish(ctx, call, tools.Result{Status: result.Status, Output: result.Output})
}

// openCall returns the agent's own call with this id of its own, or nil if none lacks a result.
func (s *remoteSteps) openCall(remoteID string) *session.ToolCall {
	for _, open := range slices.Backward(s.recorder.session.Calls) {
		if open.Remote && open.RemoteID == remoteID && remoteID != "" {
			return s.stored(open)
		}
	}
	return nil
}

// stored returns a call's event. One that is older than the window has lost its arguments.
func (s *remoteSteps) stored(open session.Call) *session.ToolCall {
	if call := session.FindCall(s.recorder.window, open.ID); call != nil {
		return call
	}
	return &session.ToolCall{CallID: open.ID, Tool: open.Tool, Remote: true, RemoteID: open.RemoteID}
}

func (s *remoteSteps) finish(ctx context.Context, call *session.ToolCall, result tools.Result) error {
	finished := finishedCall{pendingCall: pendingCall{ToolCall: *call}, result: result}
	if began, ok := s.began[call.RemoteID]; ok {
		finished.duration = time.Since(began)
	}
	return s.calls.executor.commitResult(ctx, finished)
}

// endRun holds a call for review for each approval. If there is none, it closes the calls
// that lack a result. Otherwise those stay open, as the agent may finish them when it goes on.
func (s *remoteSteps) endRun(ctx context.Context, approvals []remoterun.Approval) ([]session.RemoteApproval, error) {
	if len(approvals) > maxCallsPerStep {
		return nil, fault.New(fault.ModelError, "the remote agent asked for more than %d approvals at once", maxCallsPerStep)
	}
	for _, open := range s.recorder.session.Calls {
		var err error
		switch {
		case open.Remote && open.Started:
			err = s.finish(ctx, s.stored(open), confirmedWithoutResult)
		case open.Remote && len(approvals) == 0:
			err = s.finish(ctx, s.stored(open), withoutResult)
		}
		if err != nil {
			return nil, err
		}
	}

	var held []session.RemoteApproval
	for _, approval := range approvals {
		callID, err := s.hold(ctx, approval, held)
		if err != nil {
			return nil, err
		}
		held = append(held, session.RemoteApproval{ID: approval.ID, CallID: callID, Data: approval.Data})
	}
	return held, nil
}

// hold finds or makes the call that an approval is about, and returns its id. In a preview
// or a sandbox it declines that call, since nothing can simulate the agent's own tools.
func (s *remoteSteps) hold(ctx context.Context, approval remoterun.Approval, held []session.RemoteApproval) (callID string, err error) {
	call := s.openCall(approval.Call.ID)
	message := tools.Clip(approval.Message, maxApprovalMessageBytes)
	if call == nil || slices.ContainsFunc(held, func(a session.RemoteApproval) bool { return a.CallID == call.CallID }) {
		question := approval.Call
		question.ID = ""
		message = "" // the question holds it
		call, err = s.record(ctx, question)
		if err != nil {
			return "", err
		}
	}

	if err := tools.CheckForReview(call.Args, call.Tool, message); err != nil {
		declined := tools.Failure(tools.StatusError, "the call was declined, as it cannot be reviewed: %v", err)
		return call.CallID, s.finish(ctx, call, declined)
	}
	if !s.calls.holdsReviews() {
		return call.CallID, s.finish(ctx, call, declinedInTest)
	}
	tool := tools.Tool{Name: call.Tool, OwnerMayConfirm: s.setup.agent.Remote.VisitorMayConfirm}
	s.calls.toReview = append(s.calls.toReview, pendingCall{ToolCall: *call, tool: tool, expiresAt: approval.ExpiresAt, message: message})
	return call.CallID, nil
}
