package knowledge

import (
	"database/sql"
	"time"

	"github.com/turnway/turnway/internal/base/periodic"
)

const pollInterval = 500 * time.Millisecond

// watchChanges polls for changes that any node makes after a version, until Close.
func (b *Base) watchChanges(version int64) {
	periodic.Run(b.lifetime, pollInterval, func() { version = b.poll(version) })
}

// poll marks the collections that changed after a version, and returns the newest version.
func (b *Base) poll(after int64) int64 {
	const query = `SELECT agent, tick FROM knowledge_changes WHERE tick > $1`
	var changed []string
	newest := after
	err := b.db.Rows(b.lifetime, query, []any{after}, func(rows *sql.Rows) error {
		var agentID string
		var version int64
		err := rows.Scan(&agentID, &version)
		changed = append(changed, agentID)
		newest = max(newest, version)
		return err
	})
	if err != nil {
		b.log.Debug("cannot check for new knowledge", "error", err)
		return after
	}

	for _, agentID := range changed {
		b.collectionOf(agentID).changes.Add(1)
	}
	if len(changed) > 0 {
		b.background(func() { b.rebuildIndexes(changed) })
	}
	return newest
}

// rebuildIndexes spares the next turn the wait. If it fails, the next search tries again.
func (b *Base) rebuildIndexes(agentIDs []string) {
	for _, agentID := range agentIDs {
		if b.lifetime.Err() != nil {
			return
		}
		_, _ = b.indexOf(b.lifetime, agentID)
	}
}
