package gateway

import (
	"context"

	"github.com/turnway/turnway/internal/api/upload"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/channels"
)

func (p *parts) openChannels(ctx context.Context) error {
	service := channels.New(channels.Options{
		Channels: p.settings.Channels, PublicURL: p.settings.PublicURL, Engine: p.engine, Logger: p.logger,
		Sessions: p.sessions, Agents: p.agents, CRM: p.crm,
		Uploads: upload.New(p.log.DB(), p.guard, p.sessions, p.url, p.logger),
	})
	p.mux.Handle(channels.Path, service)
	if len(p.settings.Channels) == 0 {
		return nil
	}
	if p.settings.PublicURL == "" {
		p.logger.Warn("set publicUrl: without it the model cannot fetch users' photos, and Twilio reports no deliveries")
	}
	for _, c := range p.settings.Channels {
		if _, err := p.agents.Get(ctx, c.Agent); fault.Is(err, fault.NotFound) {
			p.logger.Warn("a channel's agent does not exist, so its messages are refused; create it, or correct the config file", "channel", c.ID, "agent", c.Agent)
		}
	}
	p.telemetry.Gauge("turnway.outbox.depth", "Replies that channels have yet to send, on all nodes.", service.Depth)
	p.background(service.KeepSending)
	return nil
}
