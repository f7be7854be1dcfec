package turn

import (
	"context"
	"errors"
	"time"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

// remoteRetryPauses are the waits before a run's second and third attempts.
var remoteRetryPauses = []time.Duration{250 * time.Millisecond, time.Second}

// mayRepeat reports whether a run that may have reached its agent may be sent again. One
// that carries decisions never is, since that could do a confirmed write twice.
func mayRepeat(remote *agent.Remote, resumes bool) bool { return remote.Retry && !resumes }

// A remoteRunner sends runs to a remote agent. A run is a write, so the runner commits
// that it has started, and only then sends it.
type remoteRunner struct {
	dialer         remoterun.Dialer
	telemetry      *telemetry.Telemetry
	maxOutputBytes int
	setup          *setup
	recorder       *recorder
	models         *modelCaller
	urls           *groundedURLs
	// handle is given each event. An error ends the run.
	handle func(context.Context, remoterun.Event) error

	// outputBytes is what the turn's runs have written.
	outputBytes int
	// sourceWait is how long the turn has waited for sources.
	sourceWait time.Duration
}

// A remoteAttempt is how one attempt at a run came out.
type remoteAttempt struct {
	outcome remoterun.Outcome
	err     error
	// sent means that the request may have reached the agent, and heard that an event came back.
	sent  bool
	heard bool
}

// run tries again after a temporary failure, but only while that cannot repeat an effect or any output.
func (r *remoteRunner) run(ctx context.Context, request *remoterun.Request) (remoterun.Outcome, error) {
	if r.maxOutputBytes > 0 {
		request.MaxOutputBytes = max(r.maxOutputBytes-r.outputBytes, 1)
	}
	for retries := 0; ; retries++ {
		a := r.attempt(ctx, request)
		r.outputBytes += a.outcome.OutputBytes

		_, temporary := errors.AsType[*remoterun.TemporaryError](a.err)
		safe := !a.sent || mayRepeat(r.setup.agent.Remote, request.Resumes) && !a.heard
		if !temporary || !safe || retries == len(remoteRetryPauses) {
			return a.outcome, a.err
		}
		select {
		case <-ctx.Done():
			return a.outcome, context.Cause(ctx)
		case <-time.After(remoteRetryPauses[retries]):
		}
	}
}

// attempt counts the tokens of one attempt, and traces it.
func (r *remoteRunner) attempt(ctx context.Context, request *remoterun.Request) remoteAttempt {
	inputTokens := request.Tokens()
	if err := r.models.reserveTokens(ctx, inputTokens); err != nil {
		return remoteAttempt{err: err}
	}
	traced, span := r.telemetry.RemoteAgent(ctx, r.setup.agent.ID, r.setup.agent.Remote.Protocol)
	a := r.send(traced, request)
	span.End(spanErrorType(ctx, a.err))

	usage := a.outcome.Usage
	reply := model.Reply{InputTokens: usage.InputTokens, OutputTokens: usage.OutputTokens, CachedTokens: usage.CachedTokens}
	r.models.countTokens(ctx, inputTokens, reply, a.outcome.OutputBytes)
	return a
}

func (r *remoteRunner) send(ctx context.Context, request *remoterun.Request) remoteAttempt {
	conn, err := r.dialer.Dial(ctx, r.setup.agent.Remote)
	if err != nil {
		return remoteAttempt{err: err}
	}
	defer conn.Close()
	if err := r.commitStart(ctx, request); err != nil {
		return remoteAttempt{err: err}
	}

	// The connection has its own goroutine, so that the turn can look ahead in its events.
	runCtx, stop := context.WithCancel(ctx)
	defer stop()
	a := remoteAttempt{sent: true}
	incoming := make(chan remoterun.Event, 16)
	go func() {
		defer close(incoming)
		emit := func(event remoterun.Event) {
			select {
			case incoming <- event:
			case <-runCtx.Done():
			}
		}
		if panicked := fault.CatchPanic(func() { a.outcome, a.err = conn.Run(runCtx, request, emit) }); panicked != nil {
			a.err = panicked
		}
	}()

	heard, err := r.handleAll(ctx, &remoteEvents{incoming: incoming, waited: &r.sourceWait})
	stop()
	for range incoming { //nolint:revive // it waits for the goroutine
	}
	a.heard = heard
	if err != nil {
		a.err = err
	}
	return a
}

func (r *remoteRunner) handleAll(ctx context.Context, events *remoteEvents) (heard bool, err error) {
	r.urls.awaitSource = events.awaitSource
	defer func() { r.urls.awaitSource = nil }()
	for {
		event, ok := events.next()
		if !ok {
			return heard, nil
		}
		heard = true
		if err := r.handle(ctx, event); err != nil {
			return true, err
		}
	}
}

// commitStart also marks the confirmed calls as started, as the request lets the agent run them.
func (r *remoteRunner) commitStart(ctx context.Context, request *remoterun.Request) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return r.recorder.commit(ctx, func(tx *session.Tx) error {
		if tx.Turn.Stop != "" {
			return errStopped
		}
		if tx.Turn.OpenRun.RunID == request.RunID {
			return nil // an earlier attempt stored it, or a commit that seemed to fail
		}
		r.recorder.addRunEnd(tx)
		tx.Add(&session.RemoteStarted{TurnID: r.setup.turn.ID, RunID: request.RunID, Resumes: request.Resumes})
		for _, call := range tx.Calls {
			if call.AwaitsRemote() {
				tx.Add(&session.ToolStarted{CallID: call.ID})
			}
		}
		return nil
	})
}
