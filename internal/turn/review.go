package turn

import (
	"context"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
)

// Decide records a review's one decision, if may allows it. The same decision
// again stores nothing and gives a Repeated receipt; the opposite is a conflict.
func (e *Engine) Decide(ctx context.Context, base *session.Session, d session.ReviewDecision, may func(*session.ReviewRequest) error) (r Receipt, err error) {
	if d.Decision != session.Confirm && d.Decision != session.Reject {
		return r, fault.At("decision", "must be %q or %q", session.Confirm, session.Reject)
	}
	d.Reason = clipReason(d.Reason)
	request, err := base.Find(ctx, session.ReviewTag(d.CallID))
	if err != nil {
		return r, err
	}
	if request.Seq == 0 {
		return r, fault.New(fault.NotFound, "the session has no review of a call %.100q", d.CallID)
	}
	if err := may(request.Payload.(*session.ReviewRequest)); err != nil {
		return r, err
	}
	r.Session, err = e.Update(ctx, base, func(tx *session.Tx) (err error) {
		call, open := tx.Call(d.CallID)
		r.Repeated = !open || !call.InReview()
		if r.Repeated {
			r.Input, err = earlierDecision(ctx, tx.Base, d)
			return err
		}
		if !call.ExpiresAt.After(tx.Now) {
			return fault.New(fault.Conflict, "the review has expired, and the call was declined").With("decision", session.Reject)
		}
		r.Input = addDecision(tx, call, &d)
		return nil
	})
	return r, err
}

// earlierDecision returns the decision that stands, or a conflict if it is not d.
func earlierDecision(ctx context.Context, s *session.Session, d session.ReviewDecision) (session.Entry, error) {
	entry, err := s.Find(ctx, session.DecisionTag(d.CallID))
	earlier, decided := entry.Payload.(*session.ReviewDecision)
	switch {
	case err != nil:
	case !decided:
		err = fault.New(fault.Conflict, "the review was closed when the session was cancelled")
	case earlier.Decision != d.Decision:
		err = fault.New(fault.Conflict, "the review was already decided: %s", earlier.Decision).With("decision", earlier.Decision)
	}
	return entry, err
}

func addDecision(tx *session.Tx, call session.Call, d *session.ReviewDecision) session.Entry {
	tx.Add(d, session.DecisionTag(call.ID))
	decision := tx.Last()
	if d.Decision == session.Reject {
		message := "the call was declined and did not run"
		if d.Reason != "" {
			message += ": " + d.Reason
		}
		addResult(tx, call, tools.Failure(tools.StatusRejected, "%s", message))
	}
	return decision
}

func expireReviews(tx *session.Tx) {
	for _, call := range tx.Calls {
		if call.InReview() && !call.ExpiresAt.After(tx.Now) {
			addDecision(tx, call, &session.ReviewDecision{CallID: call.ID, Decision: session.Reject, By: "timeout", Reason: "nobody reviewed it in time"})
		}
	}
}

func addResult(tx *session.Tx, call session.Call, result tools.Result) {
	tx.Add(&session.ToolResult{CallID: call.ID, Tool: call.Tool, Status: result.Status, Output: result.Output})
}

// closeCalls gives a result to each call that an ending turn leaves in the air.
// Those under review, or confirmed and not yet sent, outlive the turn.
func closeCalls(tx *session.Tx, why string) {
	for _, call := range tx.Calls {
		if call.Started {
			addResult(tx, call, tools.Failure(tools.StatusUnknown, "%s; it may or may not have taken effect, and must not be repeated", why))
		} else if call.Review == 0 {
			addResult(tx, call, tools.Failure(tools.StatusCancelled, "%s before it finished", why))
		}
	}
}
