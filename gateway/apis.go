package gateway

import (
	"context"

	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/interact"
	"github.com/turnway/turnway/internal/api/rest"
	"github.com/turnway/turnway/internal/api/upload"
	"github.com/turnway/turnway/internal/api/watch"
	"github.com/turnway/turnway/internal/api/web"
	"github.com/turnway/turnway/internal/builtin"
	"github.com/turnway/turnway/internal/models/demo"
)

func (p *parts) openSocketAPIs(context.Context) error {
	interact.Warm()
	history := limit.NewHistory(p.settings.Limits)
	p.turns = &follow.Service{
		Guard:     p.guard,
		Engine:    p.engine,
		Sessions:  p.sessions,
		Agents:    p.agents,
		History:   history,
		OnRefusal: p.telemetry.Refused,
	}
	p.interact = &interact.Service{Turns: p.turns, Bucket: p.settings.Bucket}
	p.watch = &watch.Service{
		Guard:         p.guard,
		Sessions:      p.sessions,
		Telemetry:     p.telemetry,
		History:       history,
		Subscriptions: p.settings.Limits.SubscriptionsPerSocket,
	}
	return nil
}

func (p *parts) openUploads(context.Context) error {
	p.uploads = upload.New(upload.Options{
		Guard:     p.guard,
		Sessions:  p.sessions,
		Meters:    p.meters,
		Downloads: limit.NewHistory(p.settings.Limits),
		Limits:    p.settings.Limits,
		BaseURL:   p.url,
		Logger:    p.logger,
		OnRefusal: p.telemetry.Refused,
	})
	p.background(p.uploads.KeepSweeping)
	p.mux.Handle(upload.Path, p.uploads.Handler())
	p.mux.Handle(upload.Path+"/", p.uploads.Handler())
	return nil
}

// openREST adds the REST API, and the pages that use it.
func (p *parts) openREST(context.Context) error {
	api := &rest.API{
		Guard:          p.guard,
		Agents:         p.agents,
		Keys:           p.keys,
		Credentials:    p.credentials,
		Knowledge:      p.knowledge,
		Engine:         p.engine,
		Sessions:       p.sessions,
		Watch:          p.watch,
		Logger:         p.logger,
		RequestBytes:   p.settings.Limits.RequestBytes,
		OnAgentDeleted: p.forgetAgent,
		Channels:       p.channels,
		Previews:       builtin.Previews(false),
	}
	p.mux.Handle(rest.Prefix+"/", api.Handler())
	p.mux.Handle("/demo/", demo.Handler())
	p.mux.Handle("/", web.Handler())
	return nil
}
