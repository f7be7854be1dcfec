package follow

import (
	"encoding/json"
	"slices"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
)

// The functions here tell the Encoder of tool calls and their reviews.

// hiddenArgs stand for the arguments of a call that a visitor may decide.
var hiddenArgs = json.RawMessage("{}")

func (f *Follower) sendToolCall(call *session.ToolCall) {
	if !f.hasVisitorView() {
		f.showCall(ToolCall{CallID: call.CallID, Tool: call.Tool, Args: call.Args})
	}
}

func (f *Follower) showCall(call ToolCall) {
	f.openCall(call.CallID)
	f.encoder.Event(call)
}

// openCall notes that the client shows a call, and so must be told of its result.
func (f *Follower) openCall(callID string) {
	if !f.appends() {
		return
	}
	if f.openCalls == nil {
		f.openCalls = map[string]bool{}
	}
	f.openCalls[callID] = true
}

// openContinuedCalls is for a client that has the message which the next turn continues.
func (f *Follower) openContinuedCalls() {
	continued, _ := f.history().Continued()
	for _, part := range continued.Parts {
		step, isStep := part.(*Step)
		if isStep && step.Result == nil {
			f.openCall(step.CallID)
		}
	}
}

func (f *Follower) sendToolResult(result *session.ToolResult) {
	if f.appends() && !f.openCalls[result.CallID] {
		return
	}
	delete(f.openCalls, result.CallID)

	event := visibleResult(result, f.rights)
	if !f.hasVisitorView() {
		event.Args = f.argsOf(result.CallID)
	}
	f.encoder.Event(event)
}

// visibleResult returns what a caller may see of a result, without the call's arguments.
func visibleResult(result *session.ToolResult, rights access.Rights) ToolResult {
	visible := ToolResult{CallID: result.CallID, Tool: result.Tool, Declined: result.Status == tools.StatusRejected}
	if rights.View != session.VisitorView {
		visible.Status = result.Status
		visible.Output = result.Output
	}
	return visible
}

func (f *Follower) sendCommand(output *session.Output) {
	if output.Kind == session.OutputCommand {
		f.encoder.Event(Command{CallID: output.CallID, Name: output.Name, Args: output.Value})
	}
}

// argsOf returns a call's arguments, or nil if the call is older than the window.
func (f *Follower) argsOf(callID string) json.RawMessage {
	call := session.FindCall(f.window, callID)
	if call == nil {
		return nil
	}
	return call.Args
}

func (f *Follower) sendReview(request *session.ReviewRequest) {
	review := Review{
		CallID:          request.CallID,
		Tool:            request.Tool,
		OwnerMayConfirm: request.OwnerMayConfirm,
		ExpiresAt:       request.ExpiresAt,
		MayDecide:       f.rights.MayDecide(request) == nil,
	}
	if !f.hasVisitorView() {
		review.Args = request.Args
	}

	if f.appends() {
		call, _ := f.state.Call(request.CallID)
		if !review.MayDecide || !call.InReview() {
			return
		}
		if !f.openCalls[request.CallID] {
			f.showCall(ToolCall{CallID: request.CallID, Tool: request.Tool, Args: hiddenArgs})
		}
	}
	f.encoder.Event(review)
}

// DecidableReviews returns the open reviews that the caller may decide. It may come before the Follower's command.
func (f *Follower) DecidableReviews() []session.ReviewRequest { return f.decidableIn(&f.session.State) }

func (f *Follower) decidableIn(state *session.State) []session.ReviewRequest {
	return slices.DeleteFunc(state.OpenReviews(), func(review session.ReviewRequest) bool {
		return f.rights.MayDecide(&review) != nil
	})
}
