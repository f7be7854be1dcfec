package gateway

import (
	"context"

	"github.com/turnway/turnway/internal/channel"
	"github.com/turnway/turnway/internal/upload"
)

func (p *parts) openChannels(context.Context) error {
	channels := channel.New(channel.Options{
		Channels: p.settings.Channels, PublicURL: p.settings.PublicURL, Engine: p.engine, Logger: p.logger,
		Uploads: upload.New(p.log.DB(), p.guard, p.engine.Sessions, p.url, p.logger),
	})
	p.mux.Handle(channel.Path, channels)
	if len(p.settings.Channels) == 0 {
		return nil
	}
	if p.settings.PublicURL == "" {
		p.logger.Warn("set publicUrl: without it the model cannot fetch users' photos, and Twilio reports no deliveries")
	}
	p.telemetry.Gauge("turnway.outbox.depth", "Replies that channels have yet to send, on all nodes.", channels.Depth)
	p.background(channels.KeepSending)
	return nil
}
