package gateway

import (
	"context"

	"github.com/turnway/turnway/internal/fault"
	"github.com/turnway/turnway/internal/mcp"
	"github.com/turnway/turnway/internal/sandbox"
)

func (p *parts) openMCP(ctx context.Context) error {
	sandboxes := &sandbox.Service{DB: p.log.DB(), Guard: p.guard, Engine: p.engine, Logger: p.logger, Channels: map[string][]string{}}
	for _, c := range p.settings.Channels {
		a, err := p.agents.Get(ctx, c.Agent)
		if fault.Is(err, fault.NotFound) {
			continue
		} else if err != nil {
			return err
		}
		kind := c.Type
		if kind == "twilio" {
			kind = "sms"
		}
		sandboxes.Channels[a.Account] = append(sandboxes.Channels[a.Account], kind)
	}
	p.background(sandboxes.KeepSweeping)

	lifetime, end := context.WithCancel(context.Background())
	p.closers = append(p.closers, end)
	service := &mcp.Service{Guard: p.guard, Engine: p.engine, Interact: p.interact, Sandboxes: sandboxes, Logger: p.logger, RequestBytes: p.settings.Limits.RequestBytes}
	p.mux.Handle(mcp.Path, service.Handler(lifetime))
	return nil
}
