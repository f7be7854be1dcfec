// Package turn runs agents' turns, and makes every change to a session.
//
// Each change goes through Engine.Update, which starts a turn in the same commit
// if the session then wants one. A turn keeps nothing that matters outside the
// log, so any node can finish it. The package knows no protocol and no channel,
// and checks no access.
package turn

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/knowledge"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/store/vault"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/crm"
	"github.com/turnway/turnway/stream"
)

// Options are an Engine's parts.
type Options struct {
	Sessions  *session.Store
	Agents    *agent.Registry
	Models    *models.Roles
	Tools     *tools.Runner
	Knowledge *knowledge.Base
	CRM       *crm.Service
	Vault     *vault.Vault
	Logger    *slog.Logger
	Telemetry *telemetry.Telemetry

	Limits           Limits
	SnapshotInterval time.Duration
}

// An Engine is safe for concurrent use.
type Engine struct {
	Options

	// halted ends when this node abandons its turns to the others.
	halted context.Context
	halt   context.CancelCauseFunc

	mu       sync.Mutex
	draining atomic.Bool // set under mu
	running  sync.WaitGroup
	sweeper  sync.WaitGroup
}

var errHalted = errors.New("the node is shutting down")

// NewEngine returns an Engine that also picks up abandoned turns and due timers,
// until Shutdown.
func NewEngine(o Options) *Engine {
	e := &Engine{Options: o}
	e.halted, e.halt = context.WithCancelCause(context.Background())
	e.registerMetrics()
	e.sweeper.Go(e.keepSweeping)
	return e
}

// Shutdown starts no more turns, and lets those running finish until ctx ends.
// What is left stays in the log for another node.
func (e *Engine) Shutdown(ctx context.Context) {
	e.mu.Lock()
	e.draining.Store(true)
	e.mu.Unlock()
	stop := context.AfterFunc(ctx, func() { e.halt(errHalted) })
	defer stop()
	e.running.Wait()
	e.halt(errHalted)
	e.sweeper.Wait()
}

// Draining reports whether Shutdown has been called.
func (e *Engine) Draining() bool { return e.draining.Load() }

// admit counts a piece of work towards Shutdown's wait, unless it has begun.
func (e *Engine) admit() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.Draining() {
		e.running.Add(1)
	}
	return !e.Draining()
}

// Update is session.Store.Update, and runs the turn that the change calls for.
func (e *Engine) Update(ctx context.Context, base *session.Session, decide func(*session.Tx) error) (*session.Session, error) {
	return e.update(ctx, base, nil, nil, decide)
}

func (e *Engine) update(ctx context.Context, base *session.Session, holder *stream.Lease, p *pass, decide func(*session.Tx) error) (*session.Session, error) {
	admitted := e.admit()
	if admitted {
		defer e.running.Done()
	}
	s, lease, err := e.Sessions.Update(ctx, base, holder, func(tx *session.Tx) error {
		err := decide(tx)
		if err == nil && admitted {
			startTurn(tx)
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case !admitted:
		lease.Release()
	case lease != nil:
		run := e.newRun(s, storedJournal{e, lease}, p)
		e.running.Go(func() {
			defer lease.Release()
			run.run()
		})
	}
	if len(s.Added) > 0 {
		e.wakeSoon(s.Head)
	}
	return s, nil
}

func startTurn(tx *session.Tx) {
	if !tx.WantsTurn(tx.Now) {
		return
	}
	started := &session.TurnStarted{TurnID: session.NewID("t"), Attempt: 1}
	if tx.OwesAnswer() {
		started.Through = tx.Seq
	}
	tx.Add(started)
}
