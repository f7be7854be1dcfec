package limit

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/internal/test/testenv"
)

func openDatabase(t *testing.T, target string) *db.DB {
	database, err := db.Open(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = database.Close() })
	return database
}

func openLedger(t *testing.T, database *db.DB) *Ledger {
	ledger, err := OpenLedger(context.Background(), database)
	if err != nil {
		t.Fatal(err)
	}
	return ledger
}

func newBudget(t *testing.T, c Config) *Budget {
	return NewBudget(c, openLedger(t, openDatabase(t, testenv.SQLitePath(t))))
}

var support = Spender{Account: "acme", Agent: "support"}

// spend runs a turn of one request that costs exactly its estimate.
func spend(t *testing.T, b *Budget, s Spender, tokens int) error {
	reservation, err := b.Reserve(s, tokens)
	if err != nil {
		return err
	}
	defer reservation.Release()
	if err := reservation.Begin(t.Context(), Cost{Likely: tokens, Most: tokens}); err != nil {
		return err
	}
	reservation.Spend(tokens)
	return nil
}

func TestABudgetIsSharedAndStartsAgainEachDay(t *testing.T) {
	database := openDatabase(t, testenv.SQLitePath(t))
	config := Config{AgentTokensPerDay: 100}
	synctest.Test(t, func(t *testing.T) {
		var nodes [2]*Budget
		for i := range nodes {
			nodes[i] = NewBudget(config, openLedger(t, database))
			go nodes[i].ledger.KeepSyncing(t.Context())
		}
		wantLimit(t, spend(t, nodes[0], support, 60), "")
		wantLimit(t, spend(t, nodes[0], Spender{Account: "acme", Agent: "support", DailyTokens: 50}, 1), "dailyTokens")
		wantLimit(t, spend(t, nodes[1], support, 60), "")
		time.Sleep(3 * syncInterval)
		for _, node := range nodes {
			wantLimit(t, spend(t, node, Spender{Account: "acme", Agent: "support", DailyTokens: 1000}, 1), "limits.agentTokensPerDay")
			wantLimit(t, spend(t, node, Spender{Account: "acme", Agent: "sales"}, 1), "")
		}
	})
	// The bubble's clock stood in the year 2000.
	wantLimit(t, spend(t, NewBudget(config, openLedger(t, database)), support, 1), "")
}

func TestASenderSpendsOnlyTheirShare(t *testing.T) {
	const setting = "limits.addressTokensPercent"
	budget := newBudget(t, Config{AgentTokensPerDay: 1_000_000, AddressTokensPercent: 40})
	from := func(sender Sender) Spender { return Spender{Account: "acme", Agent: "support", Sender: sender} }

	wantLimit(t, spend(t, budget, from(Sender{Visitor: "signed", Address: here}), 200_000), "")
	wantLimit(t, spend(t, budget, from(Sender{Visitor: "signed", Address: there}), 1), setting)
	wantLimit(t, spend(t, budget, from(Sender{Visitor: "new", Address: here}), 150_000), "")
	wantLimit(t, spend(t, budget, from(Sender{Visitor: "newer", Address: here}), 150_000), setting)
	wantLimit(t, spend(t, budget, from(Sender{Visitor: "colleague", Address: here}), 1000), "")
	wantLimit(t, spend(t, budget, from(Sender{Visitor: "other", Address: there}), 150_000), "")
	wantLimit(t, spend(t, budget, from(Sender{Key: "k"}), 450_000), "")
}

func TestAReservationHoldsItsTokensUntilItIsReleased(t *testing.T) {
	budget := newBudget(t, Config{AgentTokensPerDay: 100_000})
	first, err := budget.Reserve(support, 60_000)
	wantLimit(t, err, "")
	wantLimit(t, spend(t, budget, support, 60_000), "limits.agentTokensPerDay")
	first.Release()
	first.Release()
	wantLimit(t, spend(t, budget, support, 60_000), "")
}

func TestATurnThatHasBegunMayFinishWithinTheMargin(t *testing.T) {
	turn := newBudget(t, Config{AgentTokensPerDay: 1000}).Force(support)
	step := Cost{Likely: 4000, Most: 4000}
	for range 2 {
		wantLimit(t, turn.Begin(t.Context(), step), "")
		turn.Spend(step.Likely)
	}
	wantLimit(t, turn.Begin(t.Context(), step), "limits.agentTokensPerDay")
}

func TestARequestThatCostFarMoreMakesLaterOnesWait(t *testing.T) {
	budget := newBudget(t, Config{AgentTokensPerDay: 100_000})
	cheap := Cost{Likely: 1000, Most: 1000}
	surprise := budget.Force(support)
	wantLimit(t, surprise.Begin(t.Context(), cheap), "")
	surprise.Spend(50_000)

	wantLimit(t, budget.Force(support).Begin(t.Context(), cheap), "")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := budget.Force(support).Begin(cancelled, cheap); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a wait", err)
	}
}

func TestANodeWhoseClaimFellShortWaitsForTheOthers(t *testing.T) {
	database := openDatabase(t, testenv.SQLitePath(t))
	config := Config{AgentTokensPerDay: 1_000_000, AddressTokensPercent: 40}
	visitor := Spender{Account: "acme", Agent: "support", Sender: Sender{Address: here}}
	claimsAll := NewBudget(config, openLedger(t, database)).Force(visitor)
	wantLimit(t, claimsAll.Begin(t.Context(), Cost{Likely: 400_000, Most: 400_000}), "")

	other := NewBudget(config, openLedger(t, database)).Force(visitor)
	unclaimedPart := Cost{Likely: 60_000, Most: 60_000}
	wantLimit(t, other.Begin(t.Context(), unclaimedPart), "")
	other.Spend(unclaimedPart.Likely)

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := other.Begin(cancelled, unclaimedPart); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a wait", err)
	}
}

// burst spreads 300 turns over three nodes, and returns what they spent of a million tokens.
func burst(t *testing.T, database *db.DB, sender Sender, cost Cost, actual func() int) int {
	var nodes []*Budget
	var syncing sync.WaitGroup
	defer syncing.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	for range 3 {
		ledger := openLedger(t, database)
		syncing.Go(func() { ledger.KeepSyncing(ctx) })
		nodes = append(nodes, NewBudget(Config{AgentTokensPerDay: 1_000_000, AddressTokensPercent: 40}, ledger))
	}

	var spent atomic.Int64
	var turns sync.WaitGroup
	for i := range 300 {
		tokens := actual()
		turns.Go(func() {
			turn, err := nodes[i%3].Reserve(Spender{Account: "acme", Agent: "support", Sender: sender}, cost.Likely)
			defer turn.Release()
			if err == nil && turn.Begin(ctx, cost) == nil {
				time.Sleep(time.Duration(50+i) * time.Millisecond)
				spent.Add(int64(tokens))
				turn.Spend(tokens)
			}
		})
	}
	turns.Wait()
	return int(spent.Load())
}

func TestABurstOnThreeNodesStaysNearItsLimit(t *testing.T) {
	for name, c := range map[string]struct {
		sender Sender
		cost   Cost
		// spread is how far a request may pass what is likely.
		spread      int
		least, most int
	}{
		"estimates that are too low": {Sender{Key: "k"}, Cost{Likely: 6000, Most: 20_000}, 14_000, 900_000, 1_100_000},
		"large, exact estimates":     {Sender{Key: "k"}, Cost{Likely: 50_000, Most: 210_000}, 1, 900_000, 1_100_000},
		"one address":                {Sender{Address: here}, Cost{Likely: 12_000, Most: 56_000}, 1, 350_000, 550_000},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
				random := rand.New(rand.NewPCG(1, 2))
				actual := func() int { return c.cost.Likely + random.IntN(c.spread) }
				if spent := burst(t, openDatabase(t, fresh(t)), c.sender, c.cost, actual); spent < c.least || spent >= c.most {
					t.Errorf("%d tokens were spent, want from %d to %d", spent, c.least, c.most)
				}
			})
		})
	}
}
