package turn

import (
	"cmp"
	"context"
	"time"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn/prompt"
	"github.com/turnway/turnway/sanitize"
)

// A setup holds the settings of one run. Once it is loaded, only its variables
// change, when a flow captures one.
type setup struct {
	// turn is the session's turn as it was when the run began.
	turn  session.Turn
	began time.Time
	// unrecorded means that nothing of the run is stored.
	unrecorded bool

	// A loader fills in the rest, and leaves no pointer nil.
	overrides *Overrides
	seed      *Seed
	agent     *agent.Agent
	channel   sanitize.Channel
	// plain means that the model writes Markdown and not UI messages.
	plain     bool
	variables prompt.Variables
}

// greets reports whether the agent's greeting is the whole reply.
func (s *setup) greets() bool {
	return s.turn.Input.Trigger == session.TriggerStart && !s.turn.Resumed && s.agent.Greeting != ""
}

// runsFlow reports whether the turn follows a flow's nodes.
func (s *setup) runsFlow() bool {
	if s.overrides.KnowledgeOnly {
		return false
	}
	return len(s.agent.Nodes) > 0 || s.turn.Input.Options.AsFlow
}

// A loader reads a run's setup.
type loader struct {
	agents *agent.Registry
	sealer sealer
}

// load fills in a setup. It may be called again after an error.
func (l *loader) load(ctx context.Context, s *session.Session, into *setup) error {
	if err := l.loadEditorChanges(ctx, s, into); err != nil {
		return err
	}
	a, err := l.loadAgent(ctx, s, into.overrides)
	if err != nil {
		return err
	}
	into.agent = a
	into.channel = sanitize.ChannelOf(s.Origin)
	into.plain = into.turn.Input.Options.Plain || !a.UIEngine

	// A later source replaces the values of an earlier one.
	into.variables = prompt.Variables{}
	into.variables.Set(a.Variables, true)
	into.variables.Set(into.seed.Variables, true)
	into.variables.Set(s.Inputs, false)
	into.variables.Set(s.Flow.Variables, false)
	into.variables.Set(into.overrides.Variables, true)
	return nil
}

// loadEditorChanges reads the overrides and the seed, unless the setup already has them.
func (l *loader) loadEditorChanges(ctx context.Context, s *session.Session, into *setup) error {
	input := into.turn.Input
	if into.overrides == nil && input.Options.Overridden {
		if err := l.sealer.unseal(ctx, s, input.Seq, &into.overrides); err != nil {
			return err
		}
	}
	if into.seed == nil && s.Seeded {
		const firstEvent = 1
		if err := l.sealer.unseal(ctx, s, firstEvent, &into.seed); err != nil {
			return err
		}
	}
	into.overrides = cmp.Or(into.overrides, &Overrides{})
	into.seed = cmp.Or(into.seed, &Seed{})
	return nil
}

// loadAgent returns the session's agent, with the overrides applied.
func (l *loader) loadAgent(ctx context.Context, s *session.Session, overrides *Overrides) (*agent.Agent, error) {
	if overrides.Whole {
		return overrides.Apply(l.agents, nil, s.Head.Account, s.Owner)
	}
	stored, err := l.agents.Get(ctx, s.Head.Agent)
	if err != nil {
		return nil, err
	}
	if stored.Account != s.Head.Account {
		return nil, agent.ErrNotFound(s.Head.Agent)
	}
	return overrides.Apply(l.agents, stored, s.Head.Account, s.Owner)
}
