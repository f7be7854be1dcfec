package gateway

import (
	"context"
	"time"

	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
)

func (p *parts) openEngine(ctx context.Context) error {
	limits := p.settings.Limits
	ledger, err := limit.OpenLedger(ctx, p.log.DB())
	if err != nil {
		return err
	}
	p.background(ledger.KeepSyncing)
	p.meters = limit.NewMeters(limits, ledger)

	session.Warm()
	p.sessions = session.NewStore(p.log)
	p.engine = turn.NewEngine(turn.Options{
		Sessions:         p.sessions,
		Agents:           p.agents,
		Models:           p.models,
		RemoteAgents:     p.remoteAgents,
		Tools:            p.tools,
		Knowledge:        p.knowledge,
		Contacts:         crmContacts{crm: p.crm},
		Vault:            p.vault,
		Logger:           p.logger,
		Telemetry:        p.telemetry,
		SnapshotInterval: time.Duration(p.settings.SnapshotInterval),
		Limits: turn.Limits{
			Meters:           p.meters,
			Turns:            limit.NewTurnSlots(limits),
			Budget:           limit.NewBudget(limits, ledger),
			ModelOutputBytes: limits.ModelOutputBytes,
		},
	})
	p.closers = append(p.closers, p.stopEngineNow)

	if retention := time.Duration(p.settings.Retention); retention > 0 {
		p.background(func(ctx context.Context) { p.engine.KeepExpiring(ctx, retention) })
	}
	return nil
}

// stopEngineNow is for a start that fails at a later step. After Shutdown it has nothing left to do.
func (p *parts) stopEngineNow() {
	expired, cancel := context.WithCancel(context.Background())
	cancel()
	p.engine.Shutdown(expired)
}
