package turn

import (
	"context"
	"errors"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/stream"
)

// outcomeAbandoned is the outcome of a run that left its turn to another attempt. It is never stored.
const outcomeAbandoned = "abandoned"

// An ending is how a run's work came out.
type ending struct {
	// message is the reply. Its Turn is nil if there is nothing to show.
	message session.AgentMessage
	err     error
}

// finish stores the turn's end and reports it. If storing it panics, the turn is ended
// again, as a failure with no message.
func (r *run) finish(ctx context.Context, span telemetry.Span, err error) {
	var end ending
	outcome := outcomeAbandoned
	panicked := fault.CatchPanic(func() {
		end = r.closeReply(err)
		outcome = r.commitEnding(ctx, end)
	})
	if panicked != nil {
		end = ending{err: panicked}
		panicked = fault.CatchPanic(func() { outcome = r.commitEnding(ctx, end) })
	}

	panicked = errors.Join(panicked, fault.CatchPanic(func() { r.observe(ctx, span, end, outcome) }))
	if panicked != nil {
		r.logger.Error("the end of a turn panicked", "agent", r.recorder.session.Head.Agent, "turn", r.setup.turn.ID, "error", panicked)
	}
}

// closeReply returns the run's ending. Its error is err, unless the output itself has failed.
func (r *run) closeReply(err error) ending {
	if r.writer.output == nil {
		return ending{err: err}
	}
	snapshot, dropped := r.writer.close(err != nil, r.calls.awaitsReview())
	if failure := r.writer.output.failure(); failure != nil {
		err = failure
	}
	if wait, published := r.writer.timeToFirstSnapshot(); published {
		r.report.FirstFrameMs = wait.Milliseconds()
	}
	message := session.AgentMessage{
		Turn:       snapshot,
		Dropped:    dropped,
		UIEngine:   !r.setup.plain,
		Incomplete: err != nil,
		Sources:    r.retriever.sources(),
	}
	if r.remote != nil {
		message.Sources = append(message.Sources, r.remote.sources.list...)
	}
	return ending{message: message, err: err}
}

// commitEnding makes the turn's last commit, unless the turn is no longer this node's.
// It returns the outcome.
func (r *run) commitEnding(ctx context.Context, end ending) string {
	if lostTurn(end.err) || fault.Is(end.err, fault.Unavailable) {
		return outcomeAbandoned
	}
	r.report.DurationMs = time.Since(r.setup.began).Milliseconds()

	var outcome string
	err := r.recorder.commit(ctx, func(tx *session.Tx) error {
		outcome = r.outcome(tx, end.err)
		r.addEnding(tx, end, outcome)
		return nil
	})
	if err == nil {
		return outcome
	}
	if fault.Is(err, fault.Internal) && end.err == nil {
		// The database rejects this ending, as it would that of another attempt.
		r.logger.ErrorContext(ctx, "a turn's reply could not be stored",
			"agent", r.recorder.session.Head.Agent, "turn", r.setup.turn.ID, "error", err)
		return r.commitEnding(ctx, ending{err: err})
	}
	if !lostTurn(err) && !fault.Is(err, fault.NotFound) {
		r.logger.ErrorContext(ctx, "a turn could not be stored, and will be tried again",
			"agent", r.recorder.session.Head.Agent, "turn", r.setup.turn.ID, "error", err)
	}
	return outcomeAbandoned
}

// lostTurn reports whether err means that another node has the turn, or will take it.
func lostTurn(err error) bool {
	return errors.Is(err, errHalted) || errors.Is(err, stream.ErrLeaseLost)
}

func (r *run) outcome(tx *session.Tx, err error) string {
	switch {
	case tx.Turn.Stop != "":
		return tx.Turn.Stop
	case err != nil:
		return session.OutcomeFailed
	case r.calls.awaitsReview():
		return session.OutcomeReview
	case r.walker.blockedBy != "":
		return session.OutcomeBlocked
	default:
		return session.OutcomeAnswered
	}
}

// addEnding adds the turn's last events.
func (r *run) addEnding(tx *session.Tx, end ending, outcome string) {
	message := end.message
	message.Report = r.report.Report
	message.Outcome = outcome
	failed := outcome == session.OutcomeFailed

	r.recorder.addRunEnd(tx)
	// A turn that was stopped, or that failed, leaves the flow where its last commit did.
	if tx.Turn.Stop == "" && end.err == nil {
		r.recorder.addQueued(tx)
		r.calls.addReviewRequests(tx)
	}
	closeCalls(tx, "the turn was stopped")
	if failed {
		failConfirmedCalls(tx)
	}
	if r.setup.agent != nil && r.setup.agent.Remote == nil {
		failRemoteCalls(tx)
	}

	shown := message.Turn != nil && !tx.Turn.Muted && tx.TakenBy == ""
	if shown {
		tx.Add(&message, sourceTags(message.Sources)...)
	}
	if failed {
		tx.Add(failureEvent(end.err, r.setup.turn.ID))
	} else if !shown {
		tx.Add(&session.TurnEnded{Report: message.Report, Reason: r.walker.blockedBy})
	}
}

// failConfirmedCalls closes the confirmed calls that a failed turn did not send. If they
// stayed open, every later turn would fail on them in the same way.
func failConfirmedCalls(tx *session.Tx) {
	for _, call := range tx.Calls {
		if call.Runnable() {
			addResult(tx, call, tools.Failure(tools.StatusError, "the call was not sent, as its turn failed"))
		}
	}
}

// failRemoteCalls closes the calls that wait for a remote agent, when the agent no longer has one.
func failRemoteCalls(tx *session.Tx) {
	for _, call := range tx.Calls {
		if call.Remote && !call.InReview() {
			addResult(tx, call, tools.Failure(tools.StatusError, "the call did not run, as the agent is no longer a remote one"))
		}
	}
}

func sourceTags(sources []session.Source) []string {
	var tags []string
	for _, source := range sources {
		tags = append(tags, urlTags(source.URLs)...)
	}
	return tags
}

// failureEvent describes a turn's error with one of the codes that a failed turn may have.
func failureEvent(err error, turnID string) *session.Failure {
	failure := fault.From(err)
	event := &session.Failure{Code: fault.Internal, Message: failure.Message, TurnID: turnID}
	switch failure.Code {
	case fault.ModelError, fault.Timeout, fault.RateLimited:
		event.Code = failure.Code
	}
	return event
}
