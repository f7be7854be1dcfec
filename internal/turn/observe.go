package turn

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/session"
)

func registerMetrics(t *telemetry.Telemetry, turns *limit.TurnSlots, sessions *session.Store) {
	t.ExpectOutcomes(
		session.OutcomeAnswered,
		session.OutcomeReview,
		session.OutcomeCancelled,
		session.OutcomeInterrupted,
		session.OutcomeTakenOver,
		session.OutcomeBlocked,
		session.OutcomeFailed,
		outcomeAbandoned,
	)
	t.Gauge("turnway.turns.running", "Turns running on this node.", func(context.Context) (float64, error) {
		return float64(turns.Used()), nil
	})
	reviews := []telemetry.Description{
		{Name: "turnway.reviews.open", Help: "Sessions that wait for a review, in the whole cluster."},
		{Name: "turnway.reviews.oldest_age_seconds", Help: "The longest that one of them has waited."},
	}
	t.Gauges(reviews, func(ctx context.Context) ([]float64, error) {
		open, longest, err := sessions.Reviews(ctx)
		return []float64{float64(open), longest.Seconds()}, err
	})
}

// observe reports an ended run in the metrics, the log and its trace.
func (r *run) observe(ctx context.Context, span telemetry.Span, end ending, outcome string) {
	duration := time.Since(r.setup.began)
	r.telemetry.TurnEnded(ctx, outcome, duration)
	if wait, published := r.writer.timeToFirstSnapshot(); published {
		r.telemetry.FirstFrame(ctx, wait)
	}
	for _, drop := range end.message.Dropped {
		r.telemetry.Dropped(ctx, drop.Rule)
	}

	var failure error
	if outcome == session.OutcomeFailed {
		failure = end.err
	}
	r.logEnd(ctx, outcome, duration, failure)
	span.Outcome(outcome)
	span.End(errorCode(failure))
}

// logEnd logs only an internal error's text. A provider's error may quote the chat, so
// its text stays in the session.
func (r *run) logEnd(ctx context.Context, outcome string, duration time.Duration, failure error) {
	level := slog.LevelDebug
	message := "a turn ended"
	if failure != nil {
		level = slog.LevelError
		message = "a turn failed; its session's error event says why, and for MODEL_ERROR so does `turnway doctor`"
	} else if telemetry.Traced(ctx) {
		level = slog.LevelInfo
	}
	if !r.logger.Enabled(ctx, level) {
		return
	}

	attributes := []any{
		"agent", r.recorder.session.Head.Agent,
		"turn", r.setup.turn.ID,
		"outcome", outcome,
		"ms", duration.Milliseconds(),
	}
	code := errorCode(failure)
	if code != "" {
		attributes = append(attributes, "code", code)
	}
	if code == string(fault.Internal) {
		attributes = append(attributes, "error", failure)
	}
	r.logger.Log(ctx, level, message, attributes...)
}

// spanErrorType returns the error type for a step's span. It is "" for a step that was
// stopped, because that step did not fail.
func spanErrorType(ctx context.Context, err error) string {
	_, hasCode := errors.AsType[*fault.Error](err)
	stopped := ctx.Err() != nil || errors.Is(err, errStopped)
	if stopped && !hasCode {
		return ""
	}
	return errorCode(err)
}

// errorCode is all that telemetry may know of an error.
func errorCode(err error) string {
	if err == nil {
		return ""
	}
	return string(fault.From(err).Code)
}
