package gateway

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"sync"

	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/tools/connector"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/interact"
	"github.com/turnway/turnway/internal/api/upload"
	"github.com/turnway/turnway/internal/api/watch"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/base/testhook"
	"github.com/turnway/turnway/internal/channels"
	"github.com/turnway/turnway/internal/config"
	"github.com/turnway/turnway/internal/db/vault"
	"github.com/turnway/turnway/internal/knowledge"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/crm"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/internal/turn/remoterun"
	"github.com/turnway/turnway/stream"
)

// parts are the services behind the routes.
type parts struct {
	settings *config.Config
	backends *config.Backends
	logger   *slog.Logger
	url      string
	adminKey string

	telemetry    *telemetry.Telemetry
	log          *stream.Log
	vault        *vault.Vault
	keys         *keys.Store
	agents       *agent.Registry
	models       *models.Roles
	knowledge    *knowledge.Base
	credentials  *connector.Credentials
	crm          *crm.Service
	tools        *tools.Registry
	remoteAgents remoterun.Dialer
	guard        *access.Guard
	sessions     *session.Store
	meters       *limit.Meters
	engine       *turn.Engine
	turns        *follow.Service
	interact     *interact.Service
	watch        *watch.Service
	uploads      *upload.Service
	channels     []*channels.Channel

	// mux holds the routes that are off the fast path.
	mux *http.ServeMux
	// endMCPCalls ends the MCP calls that still wait with RESTARTING.
	endMCPCalls func()
	// closers run in reverse.
	closers []func()
}

// background runs work until the parts are closed, and waits for it then.
func (p *parts) background(work func(context.Context)) {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	p.closers = append(p.closers, running.Wait, stop)
}

// open runs the steps in order. Each may use the parts that those before it have opened.
func (p *parts) open(ctx context.Context) error {
	p.mux = http.NewServeMux()
	steps := []func(context.Context) error{
		p.openTelemetry,
		p.openStore,
		p.openModels,
		p.openKnowledge,
		p.openAgents,
		p.openCRM,
		p.openTools,
		p.openEngine,
		p.openSocketAPIs,
		p.openFrontEnds,
		p.openUploads,
		p.openChannels,
		p.openREST,
		p.openMCP,
		p.bootstrapAdminKey, // last, since a start that failed after it would never show the key
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *parts) close() error {
	for _, closer := range slices.Backward(p.closers) {
		closer()
	}
	if p.log == nil {
		return nil
	}
	return p.log.Close()
}

func (p *parts) openTelemetry(ctx context.Context) (err error) {
	p.telemetry, err = telemetry.Open(ctx, p.settings.MetricsListen)
	if err == nil {
		p.closers = append(p.closers, p.telemetry.Close)
	}
	return err
}

func (p *parts) openStore(ctx context.Context) (err error) {
	p.log, err = stream.Open(ctx, stream.Options{
		Database:     p.settings.Database,
		Redis:        p.settings.Redis,
		LeaseTimeout: testhook.LeaseTimeout(),
		Logger:       p.logger,
	})
	if err != nil {
		return err
	}
	p.keys = keys.NewStore(p.log.DB(), p.settings.Keys)
	p.vault, err = vault.Open(ctx, p.log.DB(), p.settings.SecretKey)
	return err
}

// bootstrapAdminKey makes a first key, if neither the config nor the database has had one.
func (p *parts) bootstrapAdminKey(ctx context.Context) (err error) {
	if len(p.settings.Keys) == 0 {
		p.adminKey, err = p.keys.Bootstrap(ctx)
	}
	return err
}
