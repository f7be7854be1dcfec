package gateway

import (
	"context"
	"time"

	"github.com/turnway/turnway/internal/base/periodic"
)

// checkInterval bounds how long a subscription outlives its right.
const checkInterval = 2 * time.Second

// keepChecking probes the database for /readyz, and checks again the rights of
// every open connection.
func (g *Gateway) keepChecking(ctx context.Context) {
	periodic.Run(ctx, checkInterval, func() {
		_, outage := g.log.DB().Row(ctx, `SELECT 1 FROM settings LIMIT 1`, nil, new(int))
		g.databaseDown.Store(outage != nil)
		g.recheckSockets(ctx)
	})
}
