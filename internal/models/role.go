package models

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/turnway/turnway/gateway/model"
)

// The limits on the tool calls of one reply.
const (
	MaxCalls         = 128
	MaxArgumentBytes = 1 << 20 // of all the calls together
)

// A Role is a chat role of the `models` section. It never falls back by itself.
type Role struct {
	// Kind is the role's `provider`.
	Kind string
	// Size is what this node has learnt of the model's context.
	Size LearntSize

	provider    model.Provider
	idleTimeout time.Duration
}

// Name is the model's id, as reported to clients.
func (r *Role) Name() string { return r.provider.Name() }

// Stream gets one reply, and retries an outage until some text has come. It calls onText
// with each piece of the text, which is valid UTF-8, one at a time and never after it returns.
//
// If ctx ends, the error is its cause. Any other error is a *fault.Error, MODEL_ERROR or
// TIMEOUT, that may quote the provider. It is wrapped in a *model.Refusal if the request's
// content may be the cause.
func (r *Role) Stream(ctx context.Context, req *model.Request, onText func(string)) (model.Reply, error) {
	return r.stream(ctx, req, onText, maxRetries)
}

// StreamOnce is Stream without retries.
func (r *Role) StreamOnce(ctx context.Context, req *model.Request, onText func(string)) (model.Reply, error) {
	return r.stream(ctx, req, onText, 0)
}

func (r *Role) stream(ctx context.Context, req *model.Request, onText func(string), retries int) (model.Reply, error) {
	for tries := 0; ; tries++ {
		text := &textWriter{onText: onText}
		reply, err := r.attempt(ctx, req, text)
		reply = r.withDefaults(reply)
		if err == nil {
			err = checkCalls(reply)
		}
		if err == nil {
			return reply, nil
		}

		mayRetry := !text.wrote && tries < retries
		if !mayRetry || !waitToRetry(ctx, err, tries) {
			reply.Calls = nil
			return reply, explain(ctx, err, r.Name(), r.idleTimeout)
		}
	}
}

// attempt calls the provider once, and stops it if it is idle for too long.
func (r *Role) attempt(ctx context.Context, req *model.Request, text *textWriter) (model.Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idle := startIdleTimer(r.idleTimeout, cancel)
	defer idle.stop()
	defer text.close()

	out := model.Output{
		Text: func(piece string) {
			if piece != "" && ctx.Err() == nil {
				idle.progress()
				text.write(piece)
			}
		},
		Progress: idle.progress,
		Thinking: idle.setThinking,
	}
	var reply model.Reply
	err := callProvider(r.Name(), func() (err error) {
		reply, err = r.provider.Stream(ctx, req, out)
		return err
	})
	if ctx.Err() != nil {
		// Text may have been dropped, so the reply is not whole even if the provider says so.
		return reply, context.Cause(ctx)
	}
	return reply, err
}

// withDefaults fills in what a provider may leave out.
func (r *Role) withDefaults(reply model.Reply) model.Reply {
	reply.Model = cmp.Or(reply.Model, r.Name())
	reply.InputTokens = max(reply.InputTokens, 0)
	reply.OutputTokens = max(reply.OutputTokens, 0)
	reply.CachedTokens = max(reply.CachedTokens, 0)

	reply.Calls = slices.Clone(reply.Calls)
	for i, call := range reply.Calls {
		if call.ID == "" {
			reply.Calls[i].ID = "call_" + rand.Text()[:12]
		}
	}
	return reply
}

// checkCalls refuses calls that could not be stored.
func checkCalls(reply model.Reply) error {
	if len(reply.Calls) > MaxCalls {
		return fmt.Errorf("the reply has more than %d tool calls", MaxCalls)
	}
	argumentBytes := 0
	extrasValid := isEmptyOrJSON(reply.Extra)
	for _, call := range reply.Calls {
		argumentBytes += len(call.Arguments)
		extrasValid = extrasValid && isEmptyOrJSON(call.Extra)
	}
	if argumentBytes > MaxArgumentBytes {
		return fmt.Errorf("the provider sent tool arguments of more than %d KiB", MaxArgumentBytes>>10)
	}
	if !extrasValid {
		return errors.New("the provider returned an Extra that is not JSON")
	}
	return nil
}

func isEmptyOrJSON(extra json.RawMessage) bool { return len(extra) == 0 || json.Valid(extra) }
