// Package turn runs agents' turns, and makes every change to a session.
//
// Each change goes through Engine.Update, which starts a turn in the same commit
// if the session then needs one. A turn keeps all that matters in the log, so any
// node can finish it. The package knows no protocol, channel, model provider or
// tool type, and it checks no access.
//
// To follow a turn, read submit.go (an input is stored), run.go (the turn's steps),
// answer.go (the loop of model and tools), output.go (snapshots) and end.go (the
// last commit). parts.go shows what each part of a run depends on. For a remote agent,
// remote_answer.go takes the place of answer.go.
package turn

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/db/vault"
	"github.com/turnway/turnway/internal/knowledge"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/remoterun"
	"github.com/turnway/turnway/stream"
)

// Options are the services that an Engine uses.
type Options struct {
	Sessions     *session.Store
	Agents       *agent.Registry
	Models       *models.Roles
	RemoteAgents remoterun.Dialer
	Tools        *tools.Registry
	Knowledge    *knowledge.Base
	Contacts     Contacts
	Vault        *vault.Vault
	Logger       *slog.Logger
	Telemetry    *telemetry.Telemetry

	Limits           Limits
	SnapshotInterval time.Duration
}

// An Engine stores changes to sessions and runs their turns. It is safe for concurrent use.
type Engine struct {
	sessions *session.Store
	contacts Contacts
	logger   *slog.Logger
	limiter  limiter
	sealer   sealer
	sweeper  sweeper
	runs     runFactory

	// halted ends when this node leaves its unfinished turns to the other nodes.
	halted context.Context
	halt   context.CancelCauseFunc

	mu       sync.Mutex
	draining atomic.Bool    // set under mu, so that no work begins once Shutdown waits
	working  sync.WaitGroup // updates and runs
	sweeping sync.WaitGroup
}

var errHalted = errors.New("the node is shutting down")

// NewEngine returns an Engine. Until Shutdown, it also takes over abandoned turns
// and fires timers that are due.
func NewEngine(o Options) *Engine {
	e := &Engine{
		sessions: o.Sessions,
		contacts: o.Contacts,
		logger:   o.Logger,
		limiter:  limiter{limits: o.Limits, telemetry: o.Telemetry},
		sealer:   sealer{vault: o.Vault, log: o.Sessions.Log},
	}
	e.halted, e.halt = context.WithCancelCause(context.Background())
	e.runs = runFactory{options: o, sealer: e.sealer, halted: e.halted}
	e.sweeper = sweeper{sessions: o.Sessions, engine: e, logger: o.Logger, halted: e.halted}

	registerMetrics(o.Telemetry, o.Limits.Turns, o.Sessions)
	e.sweeping.Go(e.sweeper.run)
	return e
}

// Shutdown starts no more turns, and lets the running ones finish until ctx ends.
// An unfinished turn stays in the log for another node.
func (e *Engine) Shutdown(ctx context.Context) {
	e.mu.Lock()
	e.draining.Store(true)
	e.mu.Unlock()

	stop := context.AfterFunc(ctx, func() { e.halt(errHalted) })
	defer stop()
	e.working.Wait()
	e.halt(errHalted)
	e.sweeping.Wait()
}

// Draining reports whether Shutdown has been called.
func (e *Engine) Draining() bool { return e.draining.Load() }

// beginWork makes Shutdown wait for a call of e.working.Done. It returns false,
// and counts nothing, if Shutdown has been called.
func (e *Engine) beginWork() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.Draining() {
		return false
	}
	e.working.Add(1)
	return true
}

// Update commits the events that decide adds, as session.Store.Update does, and
// runs a turn if the session then needs one.
func (e *Engine) Update(ctx context.Context, base *session.Session, decide func(*session.Tx) error) (*session.Session, error) {
	return e.update(ctx, change{base: base}, decide)
}

// A change says who makes an update.
type change struct {
	base *session.Session
	// sender is who a turn that the change starts is counted against. It may be zero.
	sender limit.Sender
	// lease is set if a running turn makes the change.
	lease *stream.Lease
	// admission is set if the change stores an input.
	admission *admission
}

func (e *Engine) update(ctx context.Context, c change, decide func(*session.Tx) error) (*session.Session, error) {
	mayRunTurns := e.beginWork()
	if mayRunTurns {
		defer e.working.Done()
	}
	s, newLease, err := e.sessions.Update(ctx, c.base, c.lease, func(tx *session.Tx) error {
		if err := decide(tx); err != nil {
			return err
		}
		if mayRunTurns {
			startTurnIfNeeded(tx)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	if !mayRunTurns {
		newLease.Release()
	} else if newLease != nil {
		allowed := e.limiter.allowanceFor(s, c)
		r := e.runs.newRun(s, storedJournal{engine: e, lease: newLease, sender: allowed.sender}, allowed)
		e.working.Go(func() {
			defer newLease.Release()
			r.run()
		})
	}
	if len(s.Added) > 0 {
		e.sweeper.wakeSoon(s.Head)
	}
	return s, nil
}

func startTurnIfNeeded(tx *session.Tx) {
	if !tx.WantsTurn(tx.Now) {
		return
	}
	started := &session.TurnStarted{TurnID: session.NewID("t"), Attempt: 1}
	if tx.OwesAnswer() {
		started.Through = tx.Seq
	}
	tx.Add(started)
}
