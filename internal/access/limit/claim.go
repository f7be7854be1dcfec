package limit

import (
	"context"
	"time"

	"github.com/turnway/turnway/internal/db"
)

// Nodes share a limit on tokens by claiming parts of it in the database. Claims and
// spending together stay within the limit, so no burst can spend it once on each node.
const (
	// This much of a limit may be in use on a node without a claim. So a turn that is far
	// from its limits never waits for the database.
	unclaimedAgentPercent  = 1
	unclaimedSenderPercent = 15
	// spareClaimPercent is claimed beyond the need, so that a burst's requests share a claim.
	spareClaimPercent = 5
	// claimLifetime is how long the claim of a node that has stopped keeps others waiting.
	claimLifetime = 5 * syncInterval
	// claimRetryInterval is the least time between a claim that fell short and the next.
	claimRetryInterval = 100 * time.Millisecond
)

// A claim is what a node may use of a limit, beyond what the database has as spent. Only
// claimMore raises it, and only by what the database has found free.
type claim struct {
	tokens int
	// stored means that token_claims may have a row, which must be renewed or given back.
	stored bool
	// retryAt is when a larger claim may next be tried. It is zero unless the last one fell short.
	retryAt time.Time
}

// claimCovers reports whether this node may start a request without claiming more.
func (c *counter) claimCovers(cost Cost) bool {
	unclaimedPercent := unclaimedSenderPercent
	if c.key.isAgents() {
		unclaimedPercent = unclaimedAgentPercent
	}
	inUse := c.unsaved + c.running
	// Once a claim has fallen short, the rest is other nodes'. Otherwise each save would free the unclaimed part again.
	fellShort := !c.claim.retryAt.IsZero()
	return inUse+cost.Likely <= c.claim.tokens || !fellShort && inUse+cost.Most <= percentOf(c.limit, unclaimedPercent)
}

// claimInUse is the part of the claim that running requests still need, once the spending is saved.
func (c *counter) claimInUse() int {
	return max(0, min(c.running, c.claim.tokens-c.unsaved))
}

// claimMore saves a limit's spending, and claims room for one more request as far as the
// limit allows. It does nothing if another call has just done so.
func (l *Ledger) claimMore(ctx context.Context, limit tokenLimit, cost Cost) error {
	c := limit.counter
	l.syncing.Lock()
	defer l.syncing.Unlock()

	l.mu.Lock()
	needless := c.claimCovers(cost) || time.Now().Before(c.claim.retryAt)
	unsaved := c.unsaved
	kept := c.claimInUse()
	wanted := c.running + cost.Most + percentOf(c.limit, spareClaimPercent)
	if !needless {
		c.claim.tokens = min(c.claim.tokens, unsaved+kept) // the database may take the rest away
	}
	l.mu.Unlock()
	if needless {
		return nil
	}

	// The first statement locks the counter's row, so that nodes claim one at a time.
	batch := []db.Statement{addStatement(c.key, unsaved), l.claimStatement(limit, kept, wanted)}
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

// The statements below take claimArgs as $1 to $4, and the day as $5.
const (
	claimsOfCounter = `account = $1 AND agent = $2 AND digest = $3`
	savedSpending   = `SELECT tokens AS spent FROM token_usage WHERE day = $5 AND account = $1 AND agent = $2
		UNION ALL SELECT used FROM sender_usage WHERE day = $5 AND digest = $3`
)

func (l *Ledger) claimArgs(key counterKey, more ...any) []any {
	return append([]any{key.account, key.agent, key.digest, l.node}, more...)
}

// claimStatement claims what is free, but no less than least and no more than most. The
// limit's margin is free only while no other node has a claim.
func (l *Ledger) claimStatement(limit tokenLimit, least, most int) db.Statement {
	query := `
		WITH saved AS (` + savedSpending + `),
		others AS (
			SELECT CAST(COALESCE(SUM(tokens), 0) AS BIGINT) AS claimed FROM token_claims
			WHERE ` + claimsOfCounter + ` AND node <> $4 AND expires_at > ` + l.db.Now() + `
		),
		room AS (
			SELECT CASE WHEN claimed = 0 THEN $6 - spent ELSE $7 - spent - claimed END AS free FROM saved, others
		)
		INSERT INTO token_claims (account, agent, digest, node, tokens, expires_at)
		SELECT $1, $2, $3, $4, CASE WHEN free < $8 THEN $8 WHEN free > $9 THEN $9 ELSE free END, ` + l.db.Now() + ` + $10
		FROM room WHERE TRUE
		ON CONFLICT (account, agent, digest, node) DO UPDATE SET tokens = excluded.tokens, expires_at = excluded.expires_at`
	key := limit.counter.key
	args := l.claimArgs(key, key.day, limit.ceiling(), limit.tokens, least, most, claimLifetime.Milliseconds())
	return db.Statement{SQL: query, Args: args}
}

func (l *Ledger) readClaim(ctx context.Context, key counterKey) (spent, granted int, err error) {
	const query = `SELECT spent, tokens FROM (` + savedSpending + `) AS saved, token_claims WHERE ` + claimsOfCounter + ` AND node = $4`
	_, err = l.db.Row(ctx, query, l.claimArgs(key, key.day), &spent, &granted)
	return spent, granted, err
}

// renewStatement keeps this node's claim alive, and cuts it to tokens.
func (l *Ledger) renewStatement(key counterKey, tokens int) db.Statement {
	query := `UPDATE token_claims SET tokens = $5, expires_at = ` + l.db.Now() + ` + $6 WHERE ` + claimsOfCounter + ` AND node = $4`
	return db.Statement{SQL: query, Args: l.claimArgs(key, tokens, claimLifetime.Milliseconds())}
}
