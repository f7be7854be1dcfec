package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/turnway/turnway/gateway/tool"
	"github.com/turnway/turnway/internal/base/fault"
)

// stopGrace is how long a call whose context has ended may take to say how far it got.
const stopGrace = time.Second

// UnknownAdvice ends the message of a write whose outcome is not known.
const UnknownAdvice = "; it may or may not have been done, so do not try it again: a person must check"

var (
	errTimeout  = errors.New("the tool timed out")
	errPanicked = errors.New("the tool failed; the server's log has the cause")

	simulatedWrite = Result{Status: StatusOK, Simulated: true, Output: []byte(`{"ok":true,"simulated":true}`)}
)

// Run checks args and runs one call, within the tool's timeout. It sends a
// write at most once. Whether the write is allowed is the caller's concern.
func (r *Registry) Run(ctx context.Context, t Tool, callID string, args json.RawMessage, s Scope) Result {
	ctx, cancel := context.WithTimeoutCause(WithHeadID(ctx, s.HeadID), t.timeout(), errTimeout)
	defer cancel()
	call := tool.Call{ID: callID, Arguments: bytes.Clone(orEmptyObject(args)), Session: s.Session()}

	// The call has its own goroutine, so that a function that ignores ctx cannot hold the turn.
	done := make(chan Result, 1)
	go func() {
		panicked := fault.CatchPanic(func() { done <- r.run(ctx, t, call, s) })
		if panicked != nil {
			slog.Error("a tool panicked", "tool", t.Name, "error", panicked)
			done <- t.failed(ctx, errPanicked)
		}
	}()

	select {
	case result := <-done:
		return result
	case <-ctx.Done():
	}
	select {
	case result := <-done:
		return result
	case <-time.After(stopGrace):
		return t.failed(ctx, ctx.Err())
	}
}

func (r *Registry) run(ctx context.Context, t Tool, call tool.Call, s Scope) Result {
	function, err := r.funcOf(t, s)
	if err == nil {
		err = r.Check(t, call.Arguments)
	}
	switch {
	case err != nil:
		return Failure(StatusError, "%v", err)
	case ctx.Err() != nil:
		return t.failed(ctx, t.NotSent(ctx, ""))
	case t.Write && s.Sandbox && !function.Simulates:
		return simulatedWrite
	}

	result, err := function.Run(ctx, call)
	if err != nil {
		return t.failed(ctx, err)
	}
	return t.succeeded(result)
}

// NotSent returns the error of a call that ended before anything left that could have an effect.
func (t Tool) NotSent(ctx context.Context, reason string) error {
	if !t.Write {
		return errors.New(reason)
	}
	return &tool.Failure{Message: "nothing was sent: " + t.whyUnanswered(ctx, reason)}
}

// failed returns the result of a call that ended with err.
func (t Tool) failed(ctx context.Context, err error) Result {
	failure, stated := errors.AsType[*tool.Failure](err)
	readStopped := !t.Write && ctx.Err() != nil
	if stated && !readStopped {
		return t.resultOfFailure(failure)
	}

	reason := t.whyUnanswered(ctx, err.Error())
	switch {
	case t.Write:
		return capFailure(Failure(StatusUnknown, "%s%s", reason, UnknownAdvice))
	case readStopped && !timedOut(ctx):
		return Failure(StatusCancelled, "%s", reason)
	}
	return capFailure(Failure(StatusError, "%s", reason))
}

// whyUnanswered returns reason, unless the call's context has ended.
func (t Tool) whyUnanswered(ctx context.Context, reason string) string {
	switch {
	case timedOut(ctx):
		return fmt.Sprintf("timeout: no answer within %s", t.timeout())
	case ctx.Err() != nil:
		return "the call was cancelled"
	}
	return reason
}

func (t Tool) timeout() time.Duration { return t.Definition.Timeout.Or(DefaultTimeout) }

func timedOut(ctx context.Context) bool { return errors.Is(context.Cause(ctx), errTimeout) }
