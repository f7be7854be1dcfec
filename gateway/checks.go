package gateway

import (
	"context"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/periodic"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/db"
)

// checkInterval bounds how long a subscription outlives its right, and how late /readyz is.
const checkInterval = 2 * time.Second

// startChecks checks the database and the rights of open connections, each in its own
// goroutine so that neither waits for the other.
func (g *Gateway) startChecks() {
	g.reportDatabase()
	g.log.DB().Check(context.Background())
	g.background(g.keepCheckingDatabase)
	g.background(func(ctx context.Context) {
		periodic.Run(ctx, checkInterval, func() { g.recheckSockets(ctx) })
	})
}

// keepCheckingDatabase keeps /readyz current, and logs each change of its reason.
func (g *Gateway) keepCheckingDatabase(ctx context.Context) {
	database := g.log.DB()
	logged := ""
	logChange := func() {
		trouble := database.Trouble()
		switch {
		case trouble == nil && logged != "":
			logged = ""
			g.logger.Info("the database takes writes again, and this node is ready")
		case trouble != nil && logged != fault.From(trouble).Message:
			logged = fault.From(trouble).Message
			g.logger.Error("the database takes no writes, so this node is not ready", "error", trouble)
		}
	}

	logChange()
	periodic.Run(ctx, checkInterval, func() {
		logChange() // a write may have failed since the last check
		database.Check(ctx)
		logChange()
	})
}

func (g *Gateway) reportDatabase() {
	gauges := []telemetry.Description{
		{Name: "turnway.database.writable", Help: "1 while this node can write to its database, and otherwise 0."},
		{Name: "turnway.database.full", Help: "1 while this node's writes fail for want of room, and otherwise 0."},
	}
	g.telemetry.Gauges(gauges, func(context.Context) ([]float64, error) {
		trouble := g.log.DB().Trouble()
		return []float64{oneIf(trouble == nil), oneIf(db.IsFull(trouble))}, nil
	})
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
