package openai

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/frontend"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
)

// The SDKs retry by themselves, and send nothing that names a request: only a count of its
// retries. So a message's mid begins with its request's fingerprint. A first attempt is always
// stored, and a retry follows the latest message with that fingerprint, if there is one.
//
// A retry may come while its first attempt is still being stored. On one node it waits for a
// lock. On two, both choose the same session and mid, so that the log takes only one.

const (
	// attemptTime is the SDKs' default timeout, and their longest wait before a retry.
	attemptTime = 11 * time.Minute
	// maxRetryAge bounds how long ago the first attempt of a retry can have been.
	maxRetryAge = time.Hour
)

// digest returns 96 bits that depend on each of the parts.
func digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(part), part) // a hash cannot fail
	}
	return fmt.Sprintf("%.12x", hash.Sum(nil))
}

// submitOnce sends a request that has an idempotency key, which needs no guess.
func (c *completion) submitOnce(ctx context.Context, in follow.Input) error {
	in.MID = digest(c.caller.User, c.idempotencyKey)
	if in.Answers == nil { // a form may replace the text
		in.CheckRepeat = frontend.RequireSameText(in.Text, "this Idempotency-Key was used for another message; give each its own")
	}
	follower, err := c.open(ctx, cmp.Or(c.sessionID, sessionPrefix+in.MID))
	if err != nil {
		return err
	}
	return follower.Submit(ctx, in)
}

var errTaken = errors.New("another node has stored an identical request under this mid")

// submitUnlessRetried sends a request that has no idempotency key.
func (c *completion) submitUnlessRetried(ctx context.Context, in follow.Input) error {
	defer c.handler.locks.lock(c.fingerprint + c.sessionID)()
	if c.retries <= 0 {
		in.CheckRepeat = func(string) error { return errTaken }
	}
	if c.sessionID == "" {
		return c.submitInNewSession(ctx, in)
	}
	return c.submitInSession(ctx, in)
}

func (c *completion) submitInSession(ctx context.Context, in follow.Input) error {
	follower, err := c.open(ctx, c.sessionID)
	if err != nil {
		return err
	}
	earlierMID, err := c.earlierAttempt(ctx, follower, c.retries)
	if err != nil {
		return err
	}
	in.MID = cmp.Or(earlierMID, fmt.Sprintf("%s-%d", c.fingerprint, follower.Session().Input.Seq))

	err = follower.Submit(ctx, in)
	if errors.Is(err, errTaken) {
		in.MID = session.NewID(c.fingerprint + "-")
		err = follower.Submit(ctx, in)
	}
	if earlierMID == "" && c.wasRefused(err) {
		lookalike, _ := c.earlierAttempt(ctx, follower, c.retries+1) // the refusal is the error to give
		c.retryIsAmbiguous = lookalike != ""
	}
	return err
}

func (c *completion) submitInNewSession(ctx context.Context, in follow.Input) error {
	in.MID = c.fingerprint
	for {
		// This comes first, so that a first attempt which is stored meanwhile has this id or is found.
		id, err := c.freeSessionID(ctx)
		if err != nil {
			return err
		}
		earlier, err := c.earlierSession(ctx, c.retries)
		if err != nil {
			return err
		}
		if earlier != nil {
			return earlier.Submit(ctx, in)
		}

		err = c.startSession(ctx, id, in)
		if !errors.Is(err, errTaken) {
			return err
		}
	}
}

func (c *completion) startSession(ctx context.Context, id string, in follow.Input) error {
	follower, err := c.open(ctx, id)
	if err != nil {
		return err
	}
	err = follower.Submit(ctx, in)
	if c.wasRefused(err) {
		lookalike, _ := c.earlierSession(ctx, c.retries+1) // the refusal is the error to give
		c.retryIsAmbiguous = lookalike != nil
	}
	return err
}

// wasRefused reports whether the request would be retried, though it has stored nothing.
func (c *completion) wasRefused(err error) bool {
	mayBeStored := c.encoder.stored || fault.Is(err, fault.Unavailable)
	return err != nil && !mayBeStored && isTemporary(fault.From(err))
}

// earlierAttempt returns the mid under which an earlier attempt of the request was stored, or "".
func (c *completion) earlierAttempt(ctx context.Context, follower *follow.Follower, retries int) (string, error) {
	if retries <= 0 {
		return "", nil
	}
	messages, err := follower.LatestMessages(ctx)
	if err != nil {
		return "", err
	}
	for _, message := range messages {
		age := time.Since(message.Time)
		isRecent := age < maxRetryAge && int(age/attemptTime) < retries
		if isRecent && strings.HasPrefix(message.MID, c.fingerprint) {
			return message.MID, nil
		}
	}
	return "", nil
}

// earlierSession opens the session that an earlier attempt of the request started. It returns nil if there is none.
func (c *completion) earlierSession(ctx context.Context, retries int) (*follow.Follower, error) {
	if retries <= 0 {
		return nil, nil
	}
	id, err := c.latestSessionID(ctx)
	if err != nil || id == "" {
		return nil, err
	}
	follower, err := c.open(ctx, id)
	if err != nil {
		return nil, err
	}
	mid, err := c.earlierAttempt(ctx, follower, retries)
	if err != nil || mid != c.fingerprint {
		return nil, err
	}
	return follower, nil
}
