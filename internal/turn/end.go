package turn

import (
	"errors"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/stream"
)

// finish ends the turn. If that panics, the turn is ended again as a failure with
// no message.
func (r *run) finish(span telemetry.Span, err error) {
	var message session.AgentMessage
	outcome := outcomeAbandoned
	panicked := catchPanic(func() {
		message, err = r.closeOutput(err)
		outcome = r.end(message, err)
	})
	if panicked != nil {
		message = session.AgentMessage{}
		err = panicked
		panicked = catchPanic(func() { outcome = r.end(message, err) })
	}
	panicked = errors.Join(panicked, catchPanic(func() { r.observe(span, message, outcome, err) }))
	if panicked != nil {
		r.Logger.Error("the end of a turn panicked", "agent", r.session.Head.Agent, "turn", r.turn.ID, "error", panicked)
	}
}

// end makes the turn's last commit, unless the turn is no longer this node's, and
// returns its outcome.
func (r *run) end(message session.AgentMessage, err error) (outcome string) {
	if errors.Is(err, errHalted) || errors.Is(err, stream.ErrLeaseLost) || fault.Is(err, fault.Unavailable) {
		return outcomeAbandoned
	}
	r.report.DurationMs = time.Since(r.began).Milliseconds()
	var failure *fault.Error
	if err != nil {
		failure = fault.From(err)
	}
	err = r.commit(func(tx *session.Tx) error {
		outcome = r.addEnding(tx, message, failure)
		return nil
	})
	switch {
	case err == nil:
		return outcome
	case !errors.Is(err, stream.ErrLeaseLost) && !errors.Is(err, errHalted) && !fault.Is(err, fault.NotFound):
		r.Logger.ErrorContext(r.ctx, "a turn could not be stored, and will be tried again", "agent", r.session.Head.Agent, "turn", r.turn.ID, "error", err)
	}
	return outcomeAbandoned
}

// closeOutput returns the turn's message, whose Turn is nil if there is nothing to
// show, and the turn's error, which is err unless the output itself has failed.
func (r *run) closeOutput(err error) (m session.AgentMessage, _ error) {
	if r.out == nil {
		return m, err
	}
	m.Turn, m.Dropped = r.out.close(func(t *sanitize.Turn) {
		switch {
		case err == nil && len(r.reviews) > 0:
			t.Break()
			if t.Empty() {
				t.Say(r.agent.ReviewNotice)
			}
			t.Finish()
		case err == nil && r.answered:
			t.Finish()
		default:
			t.Abort()
		}
	})
	if failure := r.out.failure(); failure != nil {
		err = failure
	}
	if !r.out.first.IsZero() {
		r.report.FirstFrameMs = r.out.first.Sub(r.began).Milliseconds()
	}
	m.UIEngine = !r.plain
	m.Incomplete = err != nil
	m.Sources = r.sources()
	return m, err
}

func (r *run) addEnding(tx *session.Tx, m session.AgentMessage, failure *fault.Error) (outcome string) {
	m.Report = r.report
	switch {
	case tx.Turn.Stop != "":
		m.Outcome = tx.Turn.Stop
	case failure != nil:
		m.Outcome = session.OutcomeFailed
	case len(r.reviews) > 0:
		m.Outcome = session.OutcomeReview
	case r.blocked != "":
		m.Outcome = session.OutcomeBlocked
	default:
		m.Outcome = session.OutcomeAnswered
	}
	// A turn that was stopped leaves the flow where its last commit did.
	if tx.Turn.Stop == "" && failure == nil {
		r.addDeferred(tx)
		r.requestReviews(tx)
	}
	closeCalls(tx, "the turn was stopped")
	if m.Outcome == session.OutcomeFailed {
		for _, call := range tx.Calls {
			if call.Runnable() { // or each turn would fail on it in the same way
				addResult(tx, call, tools.Failure(tools.StatusError, "the call was not sent, as its turn failed"))
			}
		}
	}

	shown := m.Turn != nil && !tx.Turn.Muted && tx.TakenBy == ""
	if shown {
		var tags []string
		for _, source := range m.Sources {
			tags = append(tags, urlTags(source.URLs)...)
		}
		tx.Add(&m, tags...)
	}
	if m.Outcome == session.OutcomeFailed {
		code := fault.Internal
		if failure.Code == fault.ModelError || failure.Code == fault.Timeout || failure.Code == fault.RateLimited {
			code = failure.Code
		}
		tx.Add(&session.Failure{Code: code, Message: failure.Message, TurnID: r.turn.ID})
	} else if !shown {
		tx.Add(&session.TurnEnded{Report: m.Report, Reason: r.blocked})
	}
	return m.Outcome
}

func (r *run) addDeferred(tx *session.Tx) {
	for _, event := range r.deferred {
		tx.Add(event)
	}
}

func (r *run) requestReviews(tx *session.Tx) {
	for _, call := range r.reviews {
		tx.AddSealed(&session.ReviewRequest{
			CallID: call.CallID, Tool: call.Tool, Args: call.Args,
			OwnerMayConfirm: call.tool.OwnerMayConfirm, ExpiresAt: tx.Now.Add(time.Duration(r.agent.ReviewTimeout)),
		}, seal(r.Engine, tx.Base, &call.tool), session.ReviewTag(call.CallID))
	}
}
