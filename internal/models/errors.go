package models

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/fault"
)

const (
	maxRetries   = 2
	firstBackoff = 250 * time.Millisecond
	// maxRetryAfter is the longest pause that is worth keeping a user waiting for.
	maxRetryAfter = 20 * time.Second
	maxErrorBytes = 600
)

// waitToRetry reports whether err is worth retry number tries+1, and if so waits for its time.
func waitToRetry(ctx context.Context, err error, tries int) bool {
	outage, ok := errors.AsType[*model.Outage](err)
	if !ok || outage.RetryAfter > maxRetryAfter {
		return false
	}
	wait := outage.RetryAfter
	if wait == 0 {
		wait = firstBackoff<<tries - rand.N(firstBackoff/4)
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}

// explain turns the last attempt's error into the one that callers get.
func explain(ctx context.Context, err error, modelName string, idleTimeout time.Duration) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(err, errIdle) {
		return fault.New(fault.Timeout,
			"model %s sent no output for %s; raise its idleTimeout if it is just slow", modelName, idleTimeout)
	}

	text := strings.Join(strings.Fields(err.Error()), " ")
	if len(text) > maxErrorBytes {
		text = text[:maxErrorBytes] + "…"
	}
	explained := fault.New(fault.ModelError, "model %s: %s", modelName, strings.ToValidUTF8(text, ""))

	refusal, ok := errors.AsType[*model.Refusal](err)
	if !ok {
		return explained
	}
	copied := *refusal
	copied.Err = explained
	return &copied
}

var errPanicked = errors.New("the provider panicked; the server's log has the cause")

// callProvider makes a provider's panic an error like any other. That includes the panic
// of an error that is a nil pointer, which would otherwise come when it is first read.
func callProvider(modelName string, call func() error) (err error) {
	panicked := fault.CatchPanic(func() {
		err = call()
		if err != nil {
			_ = err.Error()
		}
	})
	if panicked != nil {
		slog.Error("a model provider panicked", "model", modelName, "error", panicked)
		return errPanicked
	}
	return err
}
