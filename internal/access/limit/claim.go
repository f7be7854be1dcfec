package limit

import (
	"context"
	"time"

	"github.com/turnway/turnway/internal/db"
)

// Nodes share an agent's budget by claiming parts of it in the database. Claims and
// spending together stay within the budget, so no burst can spend it once on each node.
const (
	// unclaimedPercent of a budget may be in use on a node without a claim. So a turn far
	// from a large budget never waits for the database.
	unclaimedPercent = 1
	// spareClaimPercent is claimed beyond the need, so that a burst's requests share a claim.
	spareClaimPercent = 5
	// claimLifetime is how long the claim of a node that has stopped keeps others waiting.
	claimLifetime = 5 * syncInterval
	// claimRetryInterval is the least time between a claim that fell short and the next.
	claimRetryInterval = 100 * time.Millisecond
)

// A claim is what a node may use of an agent's budget, beyond what the database has as spent.
type claim struct {
	tokens int
	// stored means that token_claims may have a row, which must be renewed or given back.
	stored bool
	// retryAt is when a larger claim may next be tried.
	retryAt time.Time
}

// claimCovers reports whether this node may start a request without claiming more.
func (c *counter) claimCovers(cost Cost) bool {
	inUse := c.unsaved + c.running
	return inUse+cost.Likely <= c.claim.tokens || inUse+cost.Most <= percentOf(c.limit, unclaimedPercent)
}

// claimMore saves an agent's spending, and claims room for one more request as far as
// its limit allows. It does nothing if another call has just done so.
func (l *Ledger) claimMore(ctx context.Context, agent tokenLimit, cost Cost) error {
	c := agent.counter
	l.syncing.Lock()
	defer l.syncing.Unlock()

	l.mu.Lock()
	needless := c.claimCovers(cost) || time.Now().Before(c.claim.retryAt)
	unsaved := c.unsaved
	running := c.running
	wanted := running + cost.Most + percentOf(c.limit, spareClaimPercent)
	l.mu.Unlock()
	if needless {
		return nil
	}

	// The first statement locks the agent's row, so that nodes claim one at a time.
	batch := []db.Statement{addStatement(c.key, unsaved), l.claimStatement(agent, running, wanted)}
	if _, err := l.db.Batch(ctx, batch); err != nil {
		return err
	}
	saved, granted, err := l.readClaim(ctx, c.key)

	l.mu.Lock()
	defer l.mu.Unlock()
	c.unsaved -= unsaved
	c.spent = max(c.spent, saved+c.unsaved)
	c.claim = claim{tokens: granted, stored: true}
	if granted < wanted {
		c.claim.retryAt = time.Now().Add(claimRetryInterval)
	}
	l.changed[c] = struct{}{}
	return err
}

// claimStatement claims what is free, but no less than least and no more than most. The
// limit's margin is free only while no other node has a claim.
func (l *Ledger) claimStatement(agent tokenLimit, least, most int) db.Statement {
	query := `
		WITH others AS (
			SELECT CAST(COALESCE(SUM(tokens), 0) AS BIGINT) AS claimed FROM token_claims
			WHERE account = $1 AND agent = $2 AND node <> $3 AND expires_at > ` + l.db.Now() + `
		), budget AS (
			SELECT CASE WHEN claimed = 0 THEN $4 - tokens ELSE $5 - tokens - claimed END AS free
			FROM others, token_usage WHERE day = $6 AND account = $1 AND agent = $2
		)
		INSERT INTO token_claims (account, agent, node, tokens, expires_at)
		SELECT $1, $2, $3, CASE WHEN free < $7 THEN $7 WHEN free > $8 THEN $8 ELSE free END, ` + l.db.Now() + ` + $9
		FROM budget WHERE TRUE
		ON CONFLICT (account, agent, node) DO UPDATE SET tokens = excluded.tokens, expires_at = excluded.expires_at`
	key := agent.counter.key
	return db.Statement{SQL: query, Args: []any{
		key.account, key.agent, l.node,
		agent.ceiling(), agent.tokens, key.day,
		least, most, claimLifetime.Milliseconds(),
	}}
}

func (l *Ledger) readClaim(ctx context.Context, key counterKey) (spent, granted int, err error) {
	const query = `SELECT u.tokens, c.tokens FROM token_usage u JOIN token_claims c USING (account, agent)
		WHERE u.day = $1 AND account = $2 AND agent = $3 AND c.node = $4`
	_, err = l.db.Row(ctx, query, []any{key.day, key.account, key.agent, l.node}, &spent, &granted)
	return spent, granted, err
}

// renewStatement keeps this node's claim alive, and cuts it to tokens.
func (l *Ledger) renewStatement(key counterKey, tokens int) db.Statement {
	query := `UPDATE token_claims SET tokens = $1, expires_at = ` + l.db.Now() + ` + $2
		WHERE account = $3 AND agent = $4 AND node = $5`
	return db.Statement{SQL: query, Args: []any{tokens, claimLifetime.Milliseconds(), key.account, key.agent, l.node}}
}
