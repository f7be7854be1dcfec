package turn

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/session"
)

// outcomeAbandoned is for a run that left its turn to another attempt.
const outcomeAbandoned = "abandoned"

func (e *Engine) registerMetrics() {
	e.Telemetry.ExpectOutcomes(session.OutcomeAnswered, session.OutcomeReview, session.OutcomeCancelled, session.OutcomeInterrupted,
		session.OutcomeTakenOver, session.OutcomeBlocked, session.OutcomeFailed, outcomeAbandoned)
	e.Telemetry.Gauge("turnway.turns.running", "Turns running on this node.", func(context.Context) (float64, error) {
		return float64(e.Limits.Turns.Used()), nil
	})
	reviews := []telemetry.Description{
		{Name: "turnway.reviews.open", Help: "Sessions that wait for a review, in the whole cluster."},
		{Name: "turnway.reviews.oldest_age_seconds", Help: "The longest that one of them has waited."},
	}
	e.Telemetry.Gauges(reviews, func(ctx context.Context) ([]float64, error) {
		open, longest, err := e.Sessions.Reviews(ctx)
		return []float64{float64(open), longest.Seconds()}, err
	})
}

// observe tells operators of a run that has ended. A provider's words may quote
// the chat, so they stay in the session.
func (r *run) observe(span telemetry.Span, m session.AgentMessage, outcome string, err error) {
	took := time.Since(r.began)
	r.Telemetry.TurnEnded(r.ctx, outcome, took)
	if r.out != nil && !r.out.first.IsZero() {
		r.Telemetry.FirstFrame(r.ctx, r.out.first.Sub(r.began))
	}
	for _, drop := range m.Dropped {
		r.Telemetry.Dropped(r.ctx, drop.Rule)
	}
	level := slog.LevelDebug
	message := "a turn ended"
	code := ""
	if outcome == session.OutcomeFailed {
		level = slog.LevelError
		message = "a turn failed; its session's error event says why, and for MODEL_ERROR so does `turnway doctor`"
		code = codeOf(err)
	} else if telemetry.Traced(r.ctx) {
		level = slog.LevelInfo
	}
	if r.Logger.Enabled(r.ctx, level) {
		attributes := []any{"agent", r.session.Head.Agent, "turn", r.turn.ID, "outcome", outcome, "ms", took.Milliseconds()}
		if code != "" {
			attributes = append(attributes, "code", code)
		}
		if code == string(fault.Internal) {
			attributes = append(attributes, "error", err)
		}
		r.Logger.Log(r.ctx, level, message, attributes...)
	}
	span.Outcome(outcome)
	span.End(code)
}

// failureOf is the error type of a step's span. A step that was stopped did not fail.
func (r *run) failureOf(err error) string {
	if _, named := errors.AsType[*fault.Error](err); !named && (r.ctx.Err() != nil || errors.Is(err, errStopped)) {
		return ""
	}
	return codeOf(err)
}

// codeOf is all that telemetry may know of an error.
func codeOf(err error) string {
	if err == nil {
		return ""
	}
	return string(fault.From(err).Code)
}
