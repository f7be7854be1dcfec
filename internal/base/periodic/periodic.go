// Package periodic runs background work at a fixed interval.
package periodic

import (
	"context"
	"time"
)

// Run calls work once every interval, and returns when ctx ends. The first call
// comes after one interval. Calls never overlap: one that runs long delays the next.
func Run(ctx context.Context, interval time.Duration, work func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			work()
		}
	}
}
