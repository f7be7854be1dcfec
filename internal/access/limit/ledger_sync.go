package limit

import (
	"context"
	"crypto/rand"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/turnway/turnway/internal/base/periodic"
	"github.com/turnway/turnway/internal/db"
)

// syncInterval is how often a Ledger saves its own counts and reads those of other nodes.
const syncInterval = 2 * time.Second

// OpenLedger reads today's counts. Run KeepSyncing beside it.
func OpenLedger(ctx context.Context, database *db.DB) (*Ledger, error) {
	l := &Ledger{
		db:       database,
		node:     rand.Text(),
		counters: map[counterKey]*counter{},
		changed:  map[*counter]struct{}{},
	}
	return l, l.load(ctx)
}

// KeepSyncing shares the counts with the other nodes until ctx ends, and once more then.
func (l *Ledger) KeepSyncing(ctx context.Context) {
	lastPrune := time.Now()
	periodic.Run(ctx, syncInterval, func() {
		l.sync(ctx)
		if time.Since(lastPrune) >= pruneInterval {
			l.prune()
			lastPrune = time.Now()
		}
	})
	l.sync(context.WithoutCancel(ctx))
}

// sync leaves an outage for the log to report, and keeps what it could not save.
func (l *Ledger) sync(ctx context.Context) {
	l.syncing.Lock()
	defer l.syncing.Unlock()
	if l.save(ctx) == nil {
		_ = l.load(ctx)
	}
}

// save adds this node's unsaved use to the database, and gives back the part of each
// claim that no request is using. The caller holds syncing.
func (l *Ledger) save(ctx context.Context) error {
	l.mu.Lock()
	// Every node locks rows in this order, so batches cannot deadlock.
	counters := slices.SortedFunc(maps.Keys(l.changed), func(a, b *counter) int { return a.key.compare(b.key) })
	amounts := make([]int, len(counters))
	var batch []db.Statement
	for i, c := range counters {
		amounts[i] = c.unsaved
		batch = append(batch, addStatement(c.key, c.unsaved))
		if c.claim.stored {
			kept := c.claimInUse()
			c.claim.tokens = c.unsaved + kept
			batch = append(batch, l.renewStatement(c.key, kept))
		}
	}
	l.mu.Unlock()

	currentDay := today()
	if l.cleanedDay != currentDay {
		batch = append(batch, l.deleteOldStatements()...)
	}
	if len(batch) == 0 {
		return nil
	}
	if _, err := l.db.Batch(ctx, batch); err != nil {
		return err
	}
	l.cleanedDay = currentDay

	l.mu.Lock()
	defer l.mu.Unlock()
	for i, c := range counters {
		c.unsaved -= amounts[i]
		c.claim.tokens = max(0, c.claim.tokens-amounts[i])
		c.claim.stored = c.claim.tokens > 0
		if c.unsaved == 0 && !c.claim.stored {
			delete(l.changed, c)
		}
	}
	return nil
}

func addStatement(key counterKey, amount int) db.Statement {
	if key.isAgents() {
		const query = `INSERT INTO token_usage (day, account, agent, tokens) VALUES ($1, $2, $3, $4)
			ON CONFLICT (day, account, agent) DO UPDATE SET tokens = token_usage.tokens + excluded.tokens`
		return db.Statement{SQL: query, Args: []any{key.day, key.account, key.agent, amount}}
	}
	const query = `INSERT INTO sender_usage (day, digest, used) VALUES ($1, $2, $3)
		ON CONFLICT (day, digest) DO UPDATE SET used = sender_usage.used + excluded.used`
	return db.Statement{SQL: query, Args: []any{key.day, key.digest, amount}}
}

func (l *Ledger) deleteOldStatements() []db.Statement {
	return []db.Statement{
		{SQL: `DELETE FROM token_usage WHERE day < $1`, Args: []any{today() - 1}},
		{SQL: `DELETE FROM sender_usage WHERE day < $1`, Args: []any{today()}},
		{SQL: `DELETE FROM token_claims WHERE expires_at < ` + l.db.Now()},
	}
}

// load reads all of today's saved counts. The caller holds syncing.
func (l *Ledger) load(ctx context.Context) error {
	const query = `SELECT account, agent, '', tokens FROM token_usage WHERE day = $1
		UNION ALL SELECT '', '', digest, used FROM sender_usage WHERE day = $1`
	saved := map[counterKey]int{}
	key := counterKey{day: today()}
	err := l.db.Rows(ctx, query, []any{key.day}, func(rows *sql.Rows) error {
		var amount int
		err := rows.Scan(&key.account, &key.agent, &key.digest, &amount)
		saved[key] = amount
		return err
	})
	if err != nil {
		return err
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	for key, amount := range saved {
		c := l.counter(key)
		c.spent = amount + c.unsaved
	}
	return nil
}
