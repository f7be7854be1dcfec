package gateway

import (
	"context"

	"github.com/turnway/turnway/internal/base/egress"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/crm"
)

func (p *parts) openTools(context.Context) error {
	guard, err := egress.New(p.settings.Egress.Allow)
	if err != nil {
		return err
	}
	p.crm, err = crm.New(crm.Options{DB: p.log.DB(), Config: p.settings.CRM, Agents: p.agents, Knowledge: p.knowledge})
	if err != nil {
		return err
	}
	p.credentials = tools.NewCredentials(p.log.DB(), p.vault)
	p.tools = tools.NewRunner(tools.Options{Egress: guard, Credentials: p.credentials, Natives: p.crm})
	p.closers = append(p.closers, p.tools.Close)
	return nil
}
