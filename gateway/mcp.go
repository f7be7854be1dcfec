package gateway

import (
	"context"
	"time"

	"github.com/turnway/turnway/internal/api/mcp"
	"github.com/turnway/turnway/internal/api/sandbox"
)

// reportGrace lets an MCP call whose turn has just ended give its result.
const reportGrace = requestGrace / 8

func (p *parts) openMCP(context.Context) error {
	sandboxes := &sandbox.Service{
		DB:       p.log.DB(),
		Guard:    p.guard,
		Turns:    p.turns,
		Engine:   p.engine,
		Sessions: p.sessions,
		CRM:      p.crm,
		Logger:   p.logger,
		Channels: map[string][]string{},
	}
	for _, c := range p.channels {
		kind := c.Target.Origin
		sandboxes.Channels[kind] = append(sandboxes.Channels[kind], c.Agent)
	}
	p.background(sandboxes.KeepSweeping)

	lifetime, end := context.WithCancel(context.Background())
	p.closers = append(p.closers, end)
	p.endMCPCalls = func() { time.AfterFunc(reportGrace, end) }
	service := &mcp.Service{
		Guard:          p.guard,
		Engine:         p.engine,
		Sessions:       p.sessions,
		CRM:            p.crm,
		Interact:       p.interact,
		Sandboxes:      sandboxes,
		Logger:         p.logger,
		PublicURL:      p.settings.PublicURL,
		AllowedOrigins: p.settings.MCP.AllowedOrigins,
	}
	p.mux.Handle(mcp.Path, service.Handler(lifetime))
	return nil
}
