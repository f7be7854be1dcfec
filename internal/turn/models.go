package turn

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn/flow"
	"github.com/turnway/turnway/internal/turn/prompt"
)

// A modelCaller makes all of a run's requests to models, and counts their tokens.
type modelCaller struct {
	roles     *models.Roles
	budget    *limit.Budget
	allowance *allowance
	telemetry *telemetry.Telemetry
	setup     *setup
	recorder  *recorder
	report    *report

	// refused holds the parts of the prompt that a provider has refused in this run.
	refused []prompt.Guess
}

// firstModelName names the model that the agent asks first. It returns "" if there is none.
func (m *modelCaller) firstModelName() string {
	if remote := m.setup.agent.Remote; remote != nil {
		return remote.Model
	}
	roles := m.roles.Chain(m.setup.agent.Model)
	if roles == nil {
		return ""
	}
	return roles[0].Name()
}

// rolesAt returns the model role that answers at a node, followed by its fallbacks.
// node is nil outside a flow.
func (m *modelCaller) rolesAt(node *flow.Node) ([]*models.Role, error) {
	name := m.setup.agent.Model
	if node != nil {
		name = cmp.Or(node.Model, name)
	}
	roles := m.roles.Chain(name)
	if roles == nil {
		return nil, fault.New(fault.ModelError, "this server has no model role %q; add it under models, or change the agent", name)
	}
	return roles, nil
}

// complete gets one reply from the first of roles that gives one. onText gets its text
// as it streams. readDelay may be nil.
func (m *modelCaller) complete(
	ctx context.Context, roles []*models.Role, p prompt.Prompt, readDelay func() time.Duration, onText func(string),
) (model.Reply, error) {
	c := &completion{
		caller:    m,
		sessionID: m.recorder.session.Head.ID,
		prompt:    p.Without(m.refused...),
		readDelay: readDelay,
		onText:    onText,
	}
	err := c.tryRoles(ctx, roles)
	if refusal, ok := errors.AsType[*model.Refusal](err); ok && refusal.Filtered && c.streamed {
		m.recordOmission(c.prompt.AfterFilter())
	}
	return c.reply, err
}

// reserveTokens waits until the day's tokens have room for a request, or refuses it.
// countTokens must follow if it succeeds.
func (m *modelCaller) reserveTokens(ctx context.Context, inputTokens int) error {
	if m.allowance.tokens == nil {
		spender := spenderOf(m.setup.agent, m.allowance.sender)
		spender.AddressDigest = m.setup.turn.Input.Options.AddressDigest
		m.allowance.tokens = m.budget.Force(spender)
	}
	err := m.allowance.tokens.Begin(ctx, costOf(inputTokens))
	m.telemetry.Refused(err)
	return err
}

// countTokens counts a request, and estimates what the provider did not report. A
// cancelled stream reports nothing, though the provider bills it.
func (m *modelCaller) countTokens(ctx context.Context, estimatedInput int, reply model.Reply, textBytes int) {
	m.report.InputTokens += reply.InputTokens
	m.report.OutputTokens += reply.OutputTokens
	m.report.CachedTokens += reply.CachedTokens

	input := reply.InputTokens
	billed := textBytes > 0 || len(reply.Calls) > 0 || ctx.Err() != nil
	if input == 0 && billed {
		input = estimatedInput
	}
	output := reply.OutputTokens
	if output == 0 {
		output = (textBytes + models.BytesPerToken - 1) / models.BytesPerToken
	}

	m.telemetry.Tokens(ctx, m.setup.agent.ID, input, output, reply.CachedTokens)
	spent := input + output
	if m.recorder.session.Kind == session.KindSandbox {
		spent = 0
	}
	m.allowance.tokens.Spend(spent)
}

// recordOmission makes later turns leave out the same part of the session's history. It
// does nothing if an editor supplied the history, which is then not the session's.
func (m *modelCaller) recordOmission(omission session.Omission) {
	if omission.What != "" && m.setup.overrides.History == nil {
		m.report.Omitted = append(m.report.Omitted, omission)
	}
}
