package turn

import (
	"context"

	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
)

// A Reviewer is who decides a review.
type Reviewer struct {
	// Authorize fails unless they may decide this one.
	Authorize func(*session.ReviewRequest) error
	// Sender is who the turn that follows is counted against. If it is zero, that is the session's visitor.
	Sender limit.Sender
}

// Decide stores a review's one decision. The same decision again stores nothing and
// gives a Repeated receipt. The opposite decision is a conflict.
func (e *Engine) Decide(ctx context.Context, base *session.Session, d session.ReviewDecision, by Reviewer) (Receipt, error) {
	if d.Decision != session.Confirm && d.Decision != session.Reject {
		return Receipt{}, fault.At("decision", "must be %q or %q", session.Confirm, session.Reject)
	}
	d.Reason = clipReason(d.Reason)

	request, err := base.Find(ctx, session.ReviewTag(d.CallID))
	if err != nil {
		return Receipt{}, err
	}
	if request.Seq == 0 {
		return Receipt{}, fault.New(fault.NotFound, "the session has no review of a call %.100q", d.CallID)
	}
	if err := by.Authorize(request.Payload.(*session.ReviewRequest)); err != nil {
		return Receipt{}, err
	}

	var receipt Receipt
	s, err := e.update(ctx, change{base: base, sender: by.Sender}, func(tx *session.Tx) (err error) {
		call, open := tx.Call(d.CallID)
		receipt.Repeated = !open || !call.InReview()
		if receipt.Repeated {
			receipt.Input, err = earlierDecision(ctx, tx.Base, d)
			return err
		}
		if !call.ExpiresAt.After(tx.Now) {
			return fault.New(fault.Conflict, "the review has expired, and the call was declined").With("decision", session.Reject)
		}
		receipt.Input = addDecision(tx, call, &d)
		return nil
	})
	receipt.Session = s
	return receipt, err
}

// earlierDecision returns the stored decision on d's call, and a conflict if it differs from d.
func earlierDecision(ctx context.Context, s *session.Session, d session.ReviewDecision) (session.Entry, error) {
	entry, err := s.Find(ctx, session.DecisionTag(d.CallID))
	if err != nil {
		return entry, err
	}
	earlier, decided := entry.Payload.(*session.ReviewDecision)
	if !decided {
		return entry, fault.New(fault.Conflict, "the review was closed when the session was cancelled")
	}
	if earlier.Decision != d.Decision {
		return entry, fault.New(fault.Conflict, "the review was already decided: %s", earlier.Decision).With("decision", earlier.Decision)
	}
	return entry, nil
}

// addDecision adds a decision and returns its entry. A rejected call also gets its result.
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

// expireReviews rejects the calls whose reviews have expired.
func expireReviews(tx *session.Tx) {
	for _, call := range tx.Calls {
		if call.InReview() && !call.ExpiresAt.After(tx.Now) {
			addDecision(tx, call, &session.ReviewDecision{
				CallID:   call.ID,
				Decision: session.Reject,
				By:       "timeout",
				Reason:   "nobody reviewed it in time",
			})
		}
	}
}

func addResult(tx *session.Tx, call session.Call, result tools.Result) {
	tx.Add(&session.ToolResult{CallID: call.ID, Tool: call.Tool, Status: result.Status, Output: result.Output})
}

// closeCalls gives a result to each call that is still open when its turn ends. A call stays
// open for a later turn if it is under review, if it is confirmed and not yet sent, or if
// its remote agent has paused and may yet finish it.
func closeCalls(tx *session.Tx, why string) {
	for _, call := range tx.Calls {
		withRemote := call.Remote && call.Review == 0 && tx.Turn.Stop == ""
		switch {
		case withRemote && tx.Remote.PausedAt != 0:
		case withRemote || call.Started:
			const format = "%s; it may or may not have taken effect, and must not be repeated"
			addResult(tx, call, tools.Failure(tools.StatusUnknown, format, why))
		case call.Review == 0:
			addResult(tx, call, tools.Failure(tools.StatusCancelled, "%s before it finished", why))
		}
	}
}
