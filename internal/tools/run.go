package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/turnway/turnway/internal/base/egress"
	"github.com/turnway/turnway/internal/base/jsonx"
)

const (
	defaultTimeout = 30 * time.Second
	maxOutputBytes = 64 << 10
	// stopGrace is how long a call whose context has ended may take to say how far it got.
	stopGrace = time.Second

	unknownAdvice = "; it may or may not have been done, so do not try it again: a person must check"
)

var (
	errTooLarge = fmt.Errorf("the output is larger than the limit of %d KiB; ask for less", maxOutputBytes>>10)
	errTimeout  = errors.New("the tool timed out")
)

// Options are a Runner's parts. Each may be nil: the guard then permits public
// addresses only, and connectors or natives are reported as unavailable.
type Options struct {
	Egress      *egress.Guard
	Credentials *Credentials
	Natives     Natives
}

// A Runner offers tools and runs their calls. It is safe for concurrent use.
type Runner struct {
	credentials     *Credentials
	natives         Natives
	direct, guarded route

	querySchemas cache[rowsKey, json.RawMessage]
	listings     cache[string, listing]
	listing      singleflight.Group

	closed     context.Context
	close      context.CancelFunc
	mu         sync.Mutex // orders additions to background with Close
	background sync.WaitGroup
}

// NewRunner returns a Runner, which the caller must Close.
func NewRunner(o Options) *Runner {
	r := &Runner{credentials: o.Credentials, natives: o.Natives}
	r.direct, r.guarded = newRoutes(o.Egress)
	r.closed, r.close = context.WithCancel(context.Background())
	return r
}

// Close ends the Runner's own work and idle connections. Calls in progress
// end with their contexts.
func (r *Runner) Close() {
	r.mu.Lock()
	r.close()
	r.mu.Unlock()
	r.background.Wait()
	r.direct.pooled.CloseIdleConnections()
	r.guarded.pooled.CloseIdleConnections()
}

// later runs work that no caller waits for.
func (r *Runner) later(work func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed.Err() != nil {
		go work()
		return
	}
	r.background.Go(work)
}

// A call is one Run in progress.
type call struct {
	Tool
	id     string
	args   json.RawMessage
	values map[string]any
	scope  Scope
	// sent is set before anything leaves that could have an effect.
	sent atomic.Bool
}

// Run checks args and runs one call, within the tool's timeout. It sends a
// write at most once; whether the write is allowed is the caller's concern.
func (r *Runner) Run(ctx context.Context, t Tool, callID string, args json.RawMessage, s Scope) Result {
	ctx, cancel := context.WithTimeoutCause(ctx, t.Definition.Timeout.Or(defaultTimeout), errTimeout)
	defer cancel()
	c := &call{Tool: t, id: callID, args: orEmptyObject(args), scope: s}
	done := make(chan Result, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				slog.Error("a tool panicked", "tool", t.Name, "cause", cause, "stack", string(debug.Stack()))
				done <- c.unanswered(ctx, "the tool failed; the server's log has the cause")
			}
		}()
		done <- c.capped(r.dispatch(ctx, c))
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
		c.sent.Store(true) // it is still running, so it yet may be
		return c.unanswered(ctx, "")
	}
}

func (r *Runner) dispatch(ctx context.Context, c *call) Result {
	var err error
	c.values, err = c.parse(c.args)
	if err != nil {
		return Failure(StatusError, "invalid arguments: %v", err)
	}
	switch def := c.Definition; {
	case ctx.Err() != nil:
		return c.unanswered(ctx, "")
	case def.Type == TypeCommand && !c.scope.Sandbox:
		return Result{Status: StatusOK, Output: []byte(`{"delivered":true}`), Command: c.args}
	case def.Type == TypeObjectQuery:
		return r.runQuery(ctx, c)
	case def.Native != "":
		return r.runNative(ctx, c)
	case c.Write && c.scope.Sandbox:
		return Result{Status: StatusOK, Simulated: true, Output: []byte(`{"ok":true,"simulated":true}`)}
	case def.Type == TypeConnectors:
		return r.runConnector(ctx, c)
	}
	return r.runHTTP(ctx, c)
}

func (r *Runner) runNative(ctx context.Context, c *call) Result {
	if r.natives == nil {
		return Failure(StatusError, "%v", errNoNatives)
	}
	c.sent.Store(true)
	result := r.natives.Run(ctx, c.Definition.Native, c.args, c.scope)
	if !c.Write && result.Status != StatusOK && ctx.Err() != nil {
		return c.unanswered(ctx, "")
	}
	return result
}

// unanswered is the result of a call that ended with no answer, for the given
// reason unless its context has ended.
func (c *call) unanswered(ctx context.Context, reason string) Result {
	timedOut := errors.Is(context.Cause(ctx), errTimeout)
	cancelled := ctx.Err() != nil && !timedOut
	if timedOut {
		reason = fmt.Sprintf("timeout: no answer within %s", c.Definition.Timeout.Or(defaultTimeout))
	} else if cancelled {
		reason = "the call was cancelled"
	}
	switch {
	case c.Write && c.sent.Load():
		return Failure(StatusUnknown, "%s%s", reason, unknownAdvice)
	case c.Write:
		return Failure(StatusError, "nothing was sent: %s", reason)
	case cancelled:
		return Failure(StatusCancelled, "%s", reason)
	}
	return Failure(StatusError, "%s", reason)
}

func (c *call) capped(result Result) Result {
	switch {
	case len(result.Output) <= maxOutputBytes:
	case result.Status != StatusOK:
		return Failure(result.Status, "the tool failed, and %v", errTooLarge)
	case c.Write:
		result.Output = doneUnread("it is too large").Output
	default:
		return Failure(StatusError, "%v", errTooLarge)
	}
	return result
}

// doneUnread keeps a write that succeeded from looking like one to try again.
func doneUnread(reason string) Result {
	return Result{Status: StatusOK, Output: jsonx.Must(map[string]any{"ok": true, "note": "it was done, but its answer is left out: " + reason})}
}

// Failure returns a Result whose output is {"error": message}.
func Failure(status, format string, args ...any) Result {
	return Result{Status: status, Output: jsonx.Must(map[string]string{"error": fmt.Sprintf(format, args...)})}
}
