package gateway

import (
	"context"

	"github.com/turnway/turnway/internal/api/upload"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/channels"
)

func (p *parts) openChannels(ctx context.Context) (err error) {
	p.channels, err = p.settings.OpenChannels()
	if err != nil {
		return err
	}
	service := channels.New(channels.Options{
		Channels:      p.channels,
		Engine:        p.engine,
		Sessions:      p.sessions,
		Agents:        p.agents,
		Contacts:      crmContacts{crm: p.crm},
		Images:        p.uploads,
		MaxImageBytes: upload.MaxFileBytes,
		Logger:        p.logger,
	})
	p.mux.Handle(channels.Path, service)
	if len(p.channels) == 0 {
		return nil
	}

	p.warnOfChannelMistakes(ctx)
	p.telemetry.Gauge("turnway.outbox.depth", "Replies that channels have yet to send, on all nodes.", service.Depth)
	p.background(service.KeepSending)
	return nil
}

func (p *parts) warnOfChannelMistakes(ctx context.Context) {
	if p.settings.PublicURL == "" {
		p.logger.Warn("set publicUrl: without it the model cannot fetch users' photos, and Twilio reports no deliveries")
	}
	for _, c := range p.channels {
		_, err := p.agents.Get(ctx, c.Agent)
		if fault.Is(err, fault.NotFound) {
			p.logger.Warn("a channel's agent does not exist, so its messages are refused; create it, or correct the config file",
				"channel", c.ID, "agent", c.Agent)
		}
	}
}
