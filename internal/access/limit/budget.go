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
	"github.com/turnway/turnway/internal/store/db"
)

const (
	day = 24 * time.Hour
	// budgetSync is how long other nodes' spending may go unseen.
	budgetSync = 2 * time.Second
)

// A Budget counts each agent's tokens for the UTC day, across nodes and restarts.
// A turn that has begun is never cut short, so a budget can be overdrawn by the
// turns that are running when it is reached.
type Budget struct {
	db     *db.DB
	perDay int

	mu sync.Mutex
	// spent is all that this node knows of, and unsaved its own part of that which
	// the database lacks.
	spent, unsaved map[tally]int
}

type tally struct {
	day            int64
	account, agent string
}

func today() int64 { return time.Now().Unix() / int64(day/time.Second) }

// OpenBudget reads today's spending. Run KeepSyncing beside it.
func OpenBudget(ctx context.Context, database *db.DB, c Config) (*Budget, error) {
	b := &Budget{db: database, perDay: c.AgentTokensPerDay, unsaved: map[tally]int{}}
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
	return refusal(fault.RateLimited, setting, time.Until(time.Now().Truncate(day).Add(day)), fmt.Sprintf("the agent has used its %d tokens for today", allowed))
}

func (b *Budget) spentToday(account, agent string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.spent[tally{today(), account, agent}]
}

// Spend counts tokens.
func (b *Budget) Spend(account, agent string, tokens int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	key := tally{today(), account, agent}
	b.spent[key] += tokens
	b.unsaved[key] += tokens
}

// KeepSyncing shares spending with the other nodes until ctx ends, and once more then.
func (b *Budget) KeepSyncing(ctx context.Context) {
	periodic.Run(ctx, budgetSync, func() {
		if b.save(ctx) == nil {
			_ = b.load(ctx)
		}
	})
	_ = b.save(context.WithoutCancel(ctx)) // the log reports an outage
}

func (b *Budget) save(ctx context.Context) error {
	b.mu.Lock()
	saving := maps.Clone(b.unsaved)
	b.mu.Unlock()
	if len(saving) == 0 {
		return nil
	}
	var batch []db.Statement
	// Every node locks rows in this order, so batches cannot deadlock.
	for _, key := range slices.SortedFunc(maps.Keys(saving), func(a, b tally) int {
		return cmp.Or(cmp.Compare(a.day, b.day), cmp.Compare(a.account, b.account), cmp.Compare(a.agent, b.agent))
	}) {
		batch = append(batch, db.Statement{Args: []any{key.day, key.account, key.agent, saving[key]}, SQL: `
			INSERT INTO token_usage (day, account, agent, tokens) VALUES ($1, $2, $3, $4)
			ON CONFLICT (day, account, agent) DO UPDATE SET tokens = token_usage.tokens + excluded.tokens`})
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
	spent := map[tally]int{}
	key := tally{day: today()}
	err := b.db.Rows(ctx, `SELECT account, agent, tokens FROM token_usage WHERE day = $1`, []any{key.day}, func(rows *sql.Rows) error {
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
