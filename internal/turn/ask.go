package turn

import (
	"errors"
	"fmt"
	"time"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn/prompt"
)

// smallestContext is the lowest limit, in tokens, that a request is cut down to.
const smallestContext = 1000

// An inquiry gets one reply. It tries a role's fallbacks, and sends less of the history
// where that may be what a provider refuses, so that no message ends a chat for good.
type inquiry struct {
	*run
	prompt prompt.Prompt
	lull   func() time.Duration
	onText func(string)

	reply model.Reply // of the latest request
	shown bool        // onText has been called, so nothing can be tried again
}

// A candidate is a role that may give the reply.
type candidate struct {
	*models.Role
	// fit holds the limit on its requests, or 0. learnt means that it is new, and worth remembering.
	fit    models.Fit
	learnt bool
	err    error
}

// ask makes every request to a model. models is a role and its fallbacks.
func (r *run) ask(models []*models.Role, p prompt.Prompt, lull func() time.Duration, onText func(string)) (model.Reply, error) {
	if err := r.checkBudget(); err != nil {
		return model.Reply{}, err
	}
	q := &inquiry{run: r, prompt: p.Without(r.refused...), lull: lull, onText: onText}
	err := q.tryAll(models)
	if refusal, ok := errors.AsType[*model.Refusal](err); ok && refusal.Filtered && q.shown {
		q.record(q.prompt.AfterFilter())
	}
	return q.reply, err
}

func (q *inquiry) tryAll(models []*models.Role) error {
	candidates := make([]candidate, len(models))
	for i, role := range models {
		c := &candidates[i]
		c.Role = role
		c.fit.Limit = role.Size.Limit(q.session.Head.ID)
		c.err = q.send(c, q.prompt, true)
		if refusal, refused := q.refusal(c.err); refused {
			q.tryGuesses(c, refusal, q.prompt.ImageGuesses())
		}
		if q.over(c.err) {
			return c.err
		}
	}
	// Words are left out only once no fallback has taken the whole prompt.
	for i := range candidates {
		c := &candidates[i]
		if refusal, refused := q.refusal(c.err); refused {
			q.tryGuesses(c, refusal, q.prompt.TextGuesses(refusal))
		}
		if q.over(c.err) {
			return c.err
		}
	}
	return joinFailures(candidates)
}

// over reports whether a request's result is the inquiry's.
func (q *inquiry) over(err error) bool { return err == nil || q.shown || q.ctx.Err() != nil }

// refusal returns err as a refusal that is worth another request.
func (q *inquiry) refusal(err error) (*model.Refusal, bool) {
	refusal, ok := errors.AsType[*model.Refusal](err)
	return refusal, ok && !q.over(err)
}

// tryGuesses sends the prompt without each guess in turn, until one gets a reply. If none
// does, the candidate keeps the error that it gave for the whole prompt.
func (q *inquiry) tryGuesses(c *candidate, refusal *model.Refusal, guesses []prompt.Guess) {
	for _, guess := range guesses {
		err := q.send(c, q.prompt.Without(guess), false)
		if err == nil {
			q.keep(guess, refusal)
		}
		if q.over(err) {
			c.err = err
		}
		if _, again := q.refusal(err); !again {
			return
		}
	}
}

// keep makes a guess that helped hold for the rest of the turn, and records it for later turns.
func (q *inquiry) keep(guess prompt.Guess, refusal *model.Refusal) {
	q.refused = append(q.refused, guess)
	omission := guess.History
	omission.Tentative = refusal.MayBeOutage && !guess.Repeated
	q.record(omission)
	q.note(fmt.Errorf("the model answered without %s, after this error: %s", guess.Description, fault.From(refusal).Message))
}

// record passes over a history that an editor supplied, which is not the session's.
func (q *inquiry) record(omission session.Omission) {
	if omission.What != "" && q.overrides.History == nil {
		q.report.Omitted = append(q.report.Omitted, omission)
	}
}

// send asks one role, and shortens the request for as long as it is refused as too long.
func (q *inquiry) send(c *candidate, p prompt.Prompt, retries bool) error {
	request := p.Request(c.fit.Limit)
	for {
		err := q.stream(c.Role, request, retries)
		if err == nil && c.learnt {
			q.remember(c, request)
		}
		refusal, refused := q.refusal(err)
		if !refused || !refusal.TooLong {
			return err
		}
		next, limit := shorter(p, request, refusal.ContextSize)
		if next == nil {
			c.learnt = false
			return err
		}
		c.fit = models.Fit{Limit: limit, ContextSize: refusal.ContextSize}
		c.learnt = !models.HasImages(request) // their size is only a guess
		request = next
	}
}

func (q *inquiry) remember(c *candidate, answered *model.Request) {
	c.fit.Estimated = models.RequestTokens(answered)
	c.fit.Counted = q.reply.InputTokens
	c.Size.Remember(q.session.Head.ID, c.fit)
	q.note(fmt.Errorf("the request was too long for %s, and was cut to about %d tokens; lower contextTokens", c.Name(), c.fit.Limit))
}

// shorter returns a request that is smaller than the refused one, and its limit, or
// nil if there is none. Each limit is a quarter lower, which also leaves room for the reply.
func shorter(p prompt.Prompt, refused *model.Request, contextSize int) (*model.Request, int) {
	size := models.RequestTokens(refused)
	limit := size
	if contextSize > 0 {
		limit = min(limit, contextSize)
	}
	for limit = limit * 3 / 4; limit >= smallestContext; limit = limit * 3 / 4 {
		if request := p.Request(limit); models.RequestTokens(request) < size {
			return request, limit
		}
	}
	return nil, 0
}

// stream makes one request, and counts its tokens.
func (q *inquiry) stream(role *models.Role, request *model.Request, retries bool) (err error) {
	ctx, span := q.Telemetry.Chat(q.ctx, role.Kind, role.Name())
	written := 0
	request.ReadDelay = q.lull
	stream := role.StreamOnce
	if retries {
		stream = role.Stream
	}
	q.reply, err = stream(ctx, request, func(token string) {
		q.shown = true
		written += len(token)
		q.onText(token)
	})
	if err == nil || q.shown {
		span.Usage(q.reply.Model, q.reply.InputTokens, q.reply.OutputTokens, q.reply.CachedTokens)
	}
	span.End(q.failureOf(err))
	q.spend(request, q.reply, written)
	return err
}

// joinFailures tells what each role said, under the last one's code.
func joinFailures(candidates []candidate) error {
	joined := fault.From(candidates[0].err)
	for _, c := range candidates[1:] {
		next := fault.From(c.err)
		joined = fault.New(next.Code, "%s; then its fallback failed: %s", joined.Message, next.Message)
	}
	return joined
}
