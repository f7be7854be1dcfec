package limit

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/periodic"
	"github.com/turnway/turnway/internal/db"
)

const (
	day = 24 * time.Hour
	// budgetSyncInterval is how long other nodes' spending may go unseen.
	budgetSyncInterval = 2 * time.Second
)

// A Budget counts each agent's tokens for the UTC day, across nodes and restarts.
// A turn that has begun is never cut short, so a budget can be overdrawn by the
// turns that are running when it is reached. It is safe for concurrent use.
type Budget struct {
	db     *db.DB
	perDay int

	mu sync.Mutex
	// spent is all the spending that this node knows of.
	spent map[usageKey]int
	// unsaved is this node's part of it that the database lacks.
	unsaved map[usageKey]int
}

// A usageKey names a row of token_usage.
type usageKey struct {
	day     int64
	account string
	agent   string
}

func (k usageKey) compare(other usageKey) int {
	return cmp.Or(
		cmp.Compare(k.day, other.day),
		cmp.Compare(k.account, other.account),
		cmp.Compare(k.agent, other.agent),
	)
}

func today() int64 { return time.Now().Unix() / int64(day/time.Second) }

// OpenBudget reads today's spending. Run KeepSyncing beside it.
func OpenBudget(ctx context.Context, database *db.DB, c Config) (*Budget, error) {
	b := &Budget{db: database, perDay: c.AgentTokensPerDay, unsaved: map[usageKey]int{}}
	return b, b.load(ctx)
}

// Check refuses with RATE_LIMITED once the agent has spent the server's limit, or
// its own if that is not 0.
func (b *Budget) Check(account, agent string, own int) error {
	allowed := b.perDay
	setting := "limits.agentTokensPerDay"
	if own > 0 && (allowed == 0 || own < allowed) {
		allowed = own
		setting = "dailyTokens"
	}
	if allowed == 0 || b.spentToday(account, agent) < allowed {
		return nil
	}

	tomorrow := time.Now().Truncate(day).Add(day)
	why := fmt.Sprintf("the agent has used its %d tokens for today", allowed)
	return refusal(fault.RateLimited, setting, time.Until(tomorrow), why)
}

func (b *Budget) spentToday(account, agent string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.spent[usageKey{day: today(), account: account, agent: agent}]
}

// Spend counts tokens.
func (b *Budget) Spend(account, agent string, tokens int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	key := usageKey{day: today(), account: account, agent: agent}
	b.spent[key] += tokens
	b.unsaved[key] += tokens
}

// KeepSyncing shares spending with the other nodes until ctx ends, and once more then.
func (b *Budget) KeepSyncing(ctx context.Context) {
	periodic.Run(ctx, budgetSyncInterval, func() {
		if b.save(ctx) == nil {
			_ = b.load(ctx)
		}
	})
	_ = b.save(context.WithoutCancel(ctx)) // the log reports an outage
}

// save adds this node's unsaved spending to the database, and deletes the rows before yesterday.
func (b *Budget) save(ctx context.Context) error {
	b.mu.Lock()
	saving := maps.Clone(b.unsaved)
	b.mu.Unlock()
	if len(saving) == 0 {
		return nil
	}

	const addUsage = `
		INSERT INTO token_usage (day, account, agent, tokens) VALUES ($1, $2, $3, $4)
		ON CONFLICT (day, account, agent) DO UPDATE SET tokens = token_usage.tokens + excluded.tokens`
	var batch []db.Statement
	// Every node locks rows in this order, so batches cannot deadlock.
	for _, key := range slices.SortedFunc(maps.Keys(saving), usageKey.compare) {
		batch = append(batch, db.Statement{SQL: addUsage, Args: []any{key.day, key.account, key.agent, saving[key]}})
	}
	batch = append(batch, db.Statement{SQL: `DELETE FROM token_usage WHERE day < $1`, Args: []any{today() - 1}})
	if _, err := b.db.Batch(ctx, batch); err != nil {
		return err
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	for key, tokens := range saving {
		b.unsaved[key] -= tokens
		if b.unsaved[key] == 0 {
			delete(b.unsaved, key)
		}
	}
	return nil
}

func (b *Budget) load(ctx context.Context) error {
	spent := map[usageKey]int{}
	key := usageKey{day: today()}
	const query = `SELECT account, agent, tokens FROM token_usage WHERE day = $1`
	err := b.db.Rows(ctx, query, []any{key.day}, func(rows *sql.Rows) error {
		var tokens int
		err := rows.Scan(&key.account, &key.agent, &tokens)
		spent[key] = tokens
		return err
	})
	if err != nil {
		return err
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	for key, tokens := range b.unsaved {
		spent[key] += tokens
	}
	b.spent = spent
	return nil
}
