package gateway

import (
	"context"
	"errors"
	"fmt"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/knowledge"
	"github.com/turnway/turnway/internal/models/demo"
)

func (p *parts) openKnowledge(ctx context.Context) error {
	p.knowledge = knowledge.New(p.log.DB(), p.models.Embedder(), p.logger)
	p.closers = append(p.closers, p.knowledge.Close)
	for i, a := range p.settings.Agents {
		if len(a.Knowledge) == 0 {
			continue
		}
		if err := p.knowledge.Mount(ctx, a.ID, a.Knowledge); err != nil {
			return fmt.Errorf("%s: agents[%d].knowledge: %w", p.settings.File, i, err)
		}
	}
	if p.settings.Demo {
		return p.knowledge.MountFS(ctx, demo.AgentID, demo.Knowledge(p.url))
	}
	return nil
}

func (p *parts) openAgents(context.Context) error {
	configured := p.settings.Agents
	switch {
	case p.settings.Demo && p.settings.UsesDemoModel():
		configured = append(configured, demo.Agent(p.url))
	case p.settings.Demo:
		configured = append(configured, demo.AgentForRealModel(p.url))
	}

	catalog := agent.Catalog{Roles: p.models.Names(), Tools: p.backends.Tools}
	p.agents = agent.NewRegistry(p.log.DB(), p.vault, configured, catalog)
	p.guard = &access.Guard{Keys: p.keys, Agents: p.agents}
	return nil
}

// forgetAgent erases all that was kept for an agent that is being deleted.
func (p *parts) forgetAgent(ctx context.Context, a *agent.Agent) error {
	return errors.Join(
		p.engine.EraseAll(ctx, a),
		p.knowledge.DeleteAgent(ctx, a.ID),
		p.credentials.DeleteAgent(ctx, a.Account, a.ID),
	)
}
