package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/turnway/turnway/internal/tools/connector"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/interact"
	"github.com/turnway/turnway/internal/api/rest"
	"github.com/turnway/turnway/internal/api/upload"
	"github.com/turnway/turnway/internal/api/watch"
	"github.com/turnway/turnway/internal/api/web"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/base/testhook"
	"github.com/turnway/turnway/internal/config"
	"github.com/turnway/turnway/internal/knowledge"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/models/demo"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/store/vault"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/crm"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/stream"
)

// parts are the services behind the routes.
type parts struct {
	settings *config.Config
	backends *config.Backends
	logger   *slog.Logger
	url      string
	adminKey string

	telemetry   *telemetry.Telemetry
	log         *stream.Log
	vault       *vault.Vault
	keys        *keys.Store
	agents      *agent.Registry
	models      *models.Roles
	knowledge   *knowledge.Base
	credentials *connector.Credentials
	crm         *crm.Service
	tools       *tools.Registry
	guard       *access.Guard
	sessions    *session.Store
	engine      *turn.Engine
	turns       *follow.Service
	interact    *interact.Service
	watch       *watch.Service

	// mux holds the routes that are off the fast path.
	mux *http.ServeMux
	// dismissCalls ends the MCP calls that still wait with RESTARTING.
	dismissCalls func()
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

func (p *parts) open(ctx context.Context) error {
	steps := []func(context.Context) error{
		p.openTelemetry,
		p.openStore,
		p.openModels,
		p.openAgents,
		p.openCRM,
		p.openTools,
		p.openSessions,
		p.openRoutes,
		p.openChannels,
		p.openMCP,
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

func (p *parts) openAgents(ctx context.Context) (err error) {
	p.knowledge = knowledge.New(p.log.DB(), p.models.Embedder(), p.logger)
	p.closers = append(p.closers, p.knowledge.Close)
	configured := p.settings.Agents
	for i, a := range configured {
		if len(a.Knowledge) > 0 {
			if err := p.knowledge.Mount(ctx, a.ID, a.Knowledge); err != nil {
				return fmt.Errorf("%s: agents[%d].knowledge: %w", p.settings.File, i, err)
			}
		}
	}
	if p.settings.Demo {
		sample := demo.AgentForRealModel
		if p.settings.UsesDemoModel() {
			sample = demo.Agent
		}
		configured = append(configured, sample(p.url))
		err = p.knowledge.MountFS(ctx, demo.AgentID, demo.Knowledge(p.url))
	}
	p.agents = agent.NewRegistry(p.log.DB(), p.vault, configured, agent.Catalog{Roles: p.models.Names(), Tools: p.backends.Tools})
	p.guard = &access.Guard{Keys: p.keys, Agents: p.agents}
	return err
}

func (p *parts) openSessions(ctx context.Context) (err error) {
	if len(p.settings.Keys) == 0 {
		p.adminKey, err = p.keys.Bootstrap(ctx)
		if err != nil {
			return err
		}
	}
	limits := p.settings.Limits
	budget, err := limit.OpenBudget(ctx, p.log.DB(), limits)
	if err != nil {
		return err
	}
	p.background(budget.KeepSyncing)
	session.Warm()
	interact.Warm()
	p.sessions = session.NewStore(p.log)
	p.engine = turn.NewEngine(turn.Options{
		Sessions:         p.sessions,
		Agents:           p.agents,
		Models:           p.models,
		Tools:            p.tools,
		Knowledge:        p.knowledge,
		Contacts:         crmContacts{p.crm},
		Vault:            p.vault,
		Logger:           p.logger,
		Telemetry:        p.telemetry,
		SnapshotInterval: time.Duration(p.settings.SnapshotInterval),
		Limits: turn.Limits{
			Rates:            limit.NewRates(limits),
			Turns:            limit.TurnSlots(limits),
			Budget:           budget,
			ModelOutputBytes: limits.ModelOutputBytes,
		},
	})
	p.closers = append(p.closers, func() { // for a start that fails further on
		expired, cancel := context.WithCancel(context.Background())
		cancel()
		p.engine.Shutdown(expired)
	})
	if retention := time.Duration(p.settings.Retention); retention > 0 {
		p.background(func(ctx context.Context) { p.engine.KeepExpiring(ctx, retention) })
	}
	p.turns = &follow.Service{Guard: p.guard, Engine: p.engine, Sessions: p.sessions, Agents: p.agents}
	p.interact = &interact.Service{Turns: p.turns, Bucket: p.settings.Bucket}
	p.watch = &watch.Service{Guard: p.guard, Sessions: p.sessions, Telemetry: p.telemetry, Subscriptions: limits.SubscriptionsPerSocket}
	return nil
}

func (p *parts) openRoutes(context.Context) error {
	api := &rest.API{
		Guard: p.guard, Agents: p.agents, Keys: p.keys, Credentials: p.credentials, Knowledge: p.knowledge,
		Engine: p.engine, Sessions: p.sessions, Watch: p.watch,
		Logger: p.logger, RequestBytes: p.settings.Limits.RequestBytes, OnAgentDeleted: p.forgetAgent, Channels: p.settings.Channels,
	}
	uploads := upload.New(p.log.DB(), p.guard, p.sessions, p.url, p.logger)
	p.background(uploads.KeepSweeping)
	p.mux = http.NewServeMux()
	p.mux.Handle(rest.Prefix+"/", api.Handler())
	p.mux.Handle(upload.Path, uploads.Handler())
	p.mux.Handle(upload.Path+"/", uploads.Handler())
	p.mux.Handle("/demo/", demo.Handler())
	p.mux.Handle("/", web.Handler())
	return nil
}

// forgetAgent erases all that was kept for an agent that is being deleted.
func (p *parts) forgetAgent(ctx context.Context, a *agent.Agent) error {
	return errors.Join(p.engine.EraseAll(ctx, a), p.knowledge.DeleteAgent(ctx, a.ID), p.credentials.DeleteAgent(ctx, a.Account, a.ID))
}
