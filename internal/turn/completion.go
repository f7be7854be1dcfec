package turn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/turn/prompt"
)

// minContextTokens is the lowest limit that a request is shortened to.
const minContextTokens = 1000

// A completion gets one reply, in as many requests as it takes. It tries a role's fallbacks,
// and leaves out history that a provider may be refusing, so that no message can break a
// chat for ever.
type completion struct {
	caller    *modelCaller
	sessionID int64
	prompt    prompt.Prompt
	readDelay func() time.Duration
	onText    func(string)

	// reply is that of the latest request.
	reply model.Reply
	// streamed means that onText has been called, so no other request may be made.
	streamed bool
}

// A candidate is a role that may give the reply.
type candidate struct {
	role *models.Role
	// fit holds the limit on the size of its requests, which is 0 if there is none.
	fit models.Fit
	// fitIsNew means that this completion found the limit, and that it is worth remembering.
	fitIsNew bool
	err      error
}

func (c *completion) tryRoles(ctx context.Context, roles []*models.Role) error {
	candidates := make([]candidate, len(roles))
	for i, role := range roles {
		next := &candidates[i]
		next.role = role
		next.fit.Limit = role.Size.Limit(c.sessionID)
		next.err = c.send(ctx, next, c.prompt, true)
		if refusal, ok := c.retriableRefusal(ctx, next.err); ok {
			c.tryWithout(ctx, next, refusal, c.prompt.ImageGuesses())
		}
		if c.isFinal(ctx, next.err) {
			return next.err
		}
	}

	// Text is left out only when no fallback has accepted the whole prompt.
	for i := range candidates {
		next := &candidates[i]
		if refusal, ok := c.retriableRefusal(ctx, next.err); ok {
			c.tryWithout(ctx, next, refusal, c.prompt.TextGuesses(refusal))
		}
		if c.isFinal(ctx, next.err) {
			return next.err
		}
	}
	return joinFailures(candidates)
}

// isFinal reports whether a request's result is the result of the completion.
func (c *completion) isFinal(ctx context.Context, err error) bool {
	overBudget := fault.Is(err, fault.RateLimited)
	return err == nil || overBudget || c.streamed || ctx.Err() != nil
}

// retriableRefusal returns err as a refusal, if it is one and another request may be made.
func (c *completion) retriableRefusal(ctx context.Context, err error) (*model.Refusal, bool) {
	refusal, ok := errors.AsType[*model.Refusal](err)
	return refusal, ok && !c.isFinal(ctx, err)
}

// tryWithout sends the prompt without each guess in turn, until one request gets a reply.
// If none does, the candidate keeps the error that it gave for the whole prompt.
func (c *completion) tryWithout(ctx context.Context, to *candidate, refusal *model.Refusal, guesses []prompt.Guess) {
	for _, guess := range guesses {
		err := c.send(ctx, to, c.prompt.Without(guess), false)
		if err == nil {
			c.keepGuess(guess, refusal)
		}
		if c.isFinal(ctx, err) {
			to.err = err
		}
		if _, refusedAgain := c.retriableRefusal(ctx, err); !refusedAgain {
			return
		}
	}
}

// keepGuess applies a guess that helped to the rest of the turn, and records it for later turns.
func (c *completion) keepGuess(guess prompt.Guess, refusal *model.Refusal) {
	c.caller.refused = append(c.caller.refused, guess)
	omission := guess.History
	omission.Tentative = refusal.MayBeOutage && !guess.Repeated
	c.caller.recordOmission(omission)
	c.caller.report.note(fmt.Errorf("the model answered without %s, after this error: %s", guess.Description, fault.From(refusal).Message))
}

// send asks one role, and shortens the request for as long as it is refused as too long.
func (c *completion) send(ctx context.Context, to *candidate, p prompt.Prompt, retries bool) error {
	request := p.Request(to.fit.Limit)
	for {
		err := c.request(ctx, to.role, request, retries)
		if err == nil && to.fitIsNew {
			c.rememberFit(to, request)
		}
		refusal, refused := c.retriableRefusal(ctx, err)
		if !refused || !refusal.TooLong {
			return err
		}

		shorter, limit := shorten(p, request, refusal.ContextSize)
		if shorter == nil {
			to.fitIsNew = false
			return err
		}
		to.fit = models.Fit{Limit: limit, ContextSize: refusal.ContextSize}
		to.fitIsNew = !models.HasImages(request) // the size of an image is only an estimate
		request = shorter
	}
}

// rememberFit lets later requests to the role begin at a size that it has accepted.
func (c *completion) rememberFit(to *candidate, accepted *model.Request) {
	to.fit.Estimated = models.RequestTokens(accepted)
	to.fit.Counted = c.reply.InputTokens
	to.role.Size.Remember(c.sessionID, to.fit)
	c.caller.report.note(fmt.Errorf(
		"the request was too long for %s, and was cut to about %d tokens; lower contextTokens", to.role.Name(), to.fit.Limit))
}

// shorten returns a request that is smaller than the refused one, and its limit in tokens.
// It returns nil if there is none. Each limit that it tries is a quarter lower than the
// last, which also leaves room for the reply.
func shorten(p prompt.Prompt, refused *model.Request, contextSize int) (*model.Request, int) {
	refusedTokens := models.RequestTokens(refused)
	limit := refusedTokens
	if contextSize > 0 {
		limit = min(limit, contextSize)
	}
	for {
		limit = limit * 3 / 4
		if limit < minContextTokens {
			return nil, 0
		}
		if request := p.Request(limit); models.RequestTokens(request) < refusedTokens {
			return request, limit
		}
	}
}

// request makes one request, and counts its tokens.
func (c *completion) request(ctx context.Context, role *models.Role, request *model.Request, retries bool) error {
	inputTokens := models.RequestTokens(request)
	if err := c.caller.reserveTokens(ctx, inputTokens); err != nil {
		c.reply = model.Reply{}
		return err
	}
	traced, span := c.caller.telemetry.Chat(ctx, role.Kind, role.Name())
	textBytes := 0
	request.ReadDelay = c.readDelay
	stream := role.StreamOnce
	if retries {
		stream = role.Stream
	}
	reply, err := stream(traced, request, func(token string) {
		c.streamed = true
		textBytes += len(token)
		c.onText(token)
	})
	c.reply = reply

	if err == nil || c.streamed {
		span.Usage(reply.Model, reply.InputTokens, reply.OutputTokens, reply.CachedTokens)
	}
	span.End(spanErrorType(ctx, err))
	c.caller.countTokens(ctx, inputTokens, reply, textBytes)
	return err
}

// joinFailures returns an error with every role's message and the last role's code.
func joinFailures(candidates []candidate) error {
	joined := fault.From(candidates[0].err)
	for _, fallback := range candidates[1:] {
		next := fault.From(fallback.err)
		joined = fault.New(next.Code, "%s; then its fallback failed: %s", joined.Message, next.Message)
	}
	return joined
}
