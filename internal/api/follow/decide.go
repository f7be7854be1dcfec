package follow

import (
	"context"
	"slices"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
)

// MaxDecisions is how many reviews one request may decide. A turn asks for no more.
const MaxDecisions = 32

// Decide records the caller's decision of a review, and follows the turn that comes of it.
func (f *Follower) Decide(ctx context.Context, decision session.ReviewDecision) error {
	if err := f.admitDecision(ctx); err != nil {
		return err
	}
	receipt, err := f.storeDecision(ctx, decision)
	if err != nil {
		return err
	}
	return f.followFrom(ctx, receipt)
}

// A Decision is a client's answer to one review.
type Decision struct {
	CallID   string
	Approved bool
	Reason   string
	// IfOpen passes over a review that has been closed in another way, which is otherwise a conflict.
	IfOpen bool
	// WithoutResult is for a client that can no longer add to the call's message.
	WithoutResult bool
}

// DecideAll is Decide for a client whose Delivery is not Replacing. The Encoder is given each
// call's result, but not the call. It may come right after Submit, whose turn is then followed.
// If it passes over every decision, it reports false, and the Follower takes another command.
func (f *Follower) DecideAll(ctx context.Context, decisions []Decision) (following bool, err error) {
	if len(decisions) > MaxDecisions {
		return false, fault.New(fault.InvalidRequest, "the request decides %d reviews, and the limit is %d", len(decisions), MaxDecisions)
	}
	if err := f.admitDecision(ctx); err != nil {
		return false, err
	}

	var latest turn.Receipt
	for _, decision := range decisions {
		receipt, err := f.storeDecision(ctx, decision.event())
		if decision.IfOpen && fault.Is(err, fault.Conflict) {
			continue
		}
		if err != nil {
			return false, err
		}
		f.session = receipt.Session
		f.decided = append(f.decided, decision.CallID)
		if !decision.WithoutResult {
			f.openCall(decision.CallID)
		}
		if receipt.Input.Seq > latest.Input.Seq {
			latest = receipt
		}
	}
	latest.Session = f.session

	switch {
	case f.inputSeq != 0:
		f.state = f.session.State
		f.readLogAfter(f.inputSeq)
	case latest.Input.Seq == 0:
		return false, nil
	default:
		if err := f.followFrom(ctx, latest); err != nil {
			return false, err
		}
	}
	f.openDecidedCalls()
	return true, nil
}

func (d Decision) event() session.ReviewDecision {
	event := session.ReviewDecision{CallID: d.CallID, Decision: session.Reject, Reason: d.Reason}
	if d.Approved {
		event.Decision = session.Confirm
	}
	return event
}

func (f *Follower) admitDecision(ctx context.Context) error {
	if !f.session.Exists() {
		return session.ErrNotFound()
	}
	return f.admitHistory(ctx)
}

func (f *Follower) storeDecision(ctx context.Context, decision session.ReviewDecision) (turn.Receipt, error) {
	decision.By = f.caller.Name()
	reviewer := turn.Reviewer{Authorize: f.rights.MayDecide}
	if f.caller.Visitor() {
		reviewer.Sender = f.sender()
	}
	return f.service.Engine.Decide(ctx, f.session, decision, reviewer)
}

// openDecidedCalls gives the results that the decided calls already have, and looks out for the rest.
func (f *Follower) openDecidedCalls() {
	f.openContinuedCalls()
	for _, entry := range f.window {
		f.sendDecidedOutcome(entry.Payload)
	}
}

// sendDecidedOutcome gives what has come of a reviewed call outside the turn that answers.
func (f *Follower) sendDecidedOutcome(payload session.Payload) {
	switch payload := payload.(type) {
	case *session.ToolResult:
		f.sendToolResult(payload)
	case *session.Output:
		if slices.Contains(f.decided, payload.CallID) {
			f.sendCommand(payload)
		}
	}
}

// awaitsResults reports whether a call that the request decided has yet to finish. One
// that a remote agent runs does not count, as it finishes only in a turn that answers.
func (f *Follower) awaitsResults() bool {
	return slices.ContainsFunc(f.decided, func(callID string) bool {
		call, open := f.state.Call(callID)
		return open && !call.Remote
	})
}
