package gateway

import (
	"context"

	"github.com/turnway/turnway/internal/base/egress"
	"github.com/turnway/turnway/internal/builtin"
	"github.com/turnway/turnway/internal/tools/connector"
	"github.com/turnway/turnway/internal/tools/crm"
	"github.com/turnway/turnway/internal/tools/remote"
)

func (p *parts) openCRM(context.Context) error {
	settings, err := crm.ReadConfig(p.settings.CRM.Rest)
	if err != nil {
		return err
	}
	p.crm, err = crm.New(crm.Options{DB: p.log.DB(), Sessions: p.log, Config: settings, Agents: p.agents, Knowledge: p.knowledge})
	return err
}

func (p *parts) openTools(context.Context) error {
	guard, err := egress.New(p.settings.Egress.Allow)
	if err != nil {
		return err
	}
	transports := remote.NewTransports(guard)
	p.remoteAgents = builtin.RemoteAgents(transports)
	p.credentials = connector.NewCredentials(p.log.DB(), p.vault)
	connectors := connector.NewClient(transports, p.credentials)
	p.closers = append(p.closers, transports.Close, connectors.Close)

	p.tools = builtin.Tools(builtin.ToolServices{CRM: p.crm, Transports: transports, Connectors: connectors})
	// The native actions that the config was checked with, beyond the built-in ones, are the extensions.
	for name, native := range p.backends.Tools.Natives {
		if !p.tools.IsNative(name) {
			p.tools.Natives[name] = native
		}
	}
	return nil
}
