package limit

import (
	"context"
	"fmt"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/internal/test/testenv"
)

var here, there = netip.MustParseAddr("203.0.113.1"), netip.MustParseAddr("203.0.113.2")

func wantLimit(t *testing.T, err error, setting string) {
	t.Helper()
	if got := fault.LimitOf(err); got != setting || setting == "" && err != nil {
		t.Fatalf("got %v, want a refusal by %q", err, setting)
	}
}

func TestARateAllowsAMinutesWorthAndThenRefills(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rates := NewRates(Config{VisitorTurnsPerMinute: 3})
		visitor := Sender{Visitor: "a", Address: here}
		for range 3 {
			wantLimit(t, rates.Charge(visitor), "")
		}
		err := rates.Charge(visitor)
		wantLimit(t, err, "limits.visitorTurnsPerMinute")
		if wait := fault.From(err).Details[fault.DetailRetryAfter]; wait != 20 {
			t.Errorf("retry after %v seconds, want 20", wait)
		}
		wantLimit(t, rates.Charge(Sender{Visitor: "b", Address: here}), "")
		wantLimit(t, rates.Charge(Sender{Key: "k"}), "")
		time.Sleep(20 * time.Second)
		wantLimit(t, rates.Charge(visitor), "")
		wantLimit(t, rates.Charge(visitor), "limits.visitorTurnsPerMinute")
	})
}

func TestNewConversationsDoNotEscapeTheAddressRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rates := NewRates(Config{VisitorTurnsPerMinute: 1})
		wantLimit(t, rates.Charge(Sender{Visitor: "first", Address: here}), "")
		for range 200 { // refusals cost the address nothing
			wantLimit(t, rates.Charge(Sender{Visitor: "first", Address: here}), "limits.visitorTurnsPerMinute")
		}
		for i := range 1000 {
			want := ""
			if i >= visitorsPerAddress-1 {
				want = "limits.addressTurnsPerMinute"
			}
			wantLimit(t, rates.Charge(Sender{Visitor: fmt.Sprint(i), Address: here}), want)
		}
		if kept := len(rates.visitors.recent); kept != visitorsPerAddress {
			t.Errorf("%d visitors are remembered, want only the %d who were let in", kept, visitorsPerAddress)
		}
		for range 2 {
			time.Sleep(time.Minute)
			wantLimit(t, rates.Charge(Sender{Visitor: "other", Address: there}), "")
		}
		if kept := len(rates.visitors.recent) + len(rates.visitors.older); kept > 2 {
			t.Errorf("%d buckets are kept after two idle minutes", kept)
		}
	})
}

func TestRacingTakersGetExactlyTheLimit(t *testing.T) {
	slots := TurnSlots(Config{ConcurrentTurns: 5})
	var takers sync.WaitGroup
	var got atomic.Int32
	for range 50 {
		takers.Go(func() {
			if _, err := slots.Take(); err == nil {
				got.Add(1)
			}
		})
	}
	takers.Wait()
	forced := slots.Force()
	forced.Release()
	forced.Release()
	if got.Load() != 5 || slots.Used() != 5 {
		t.Errorf("%d were given and %d are counted, want 5", got.Load(), slots.Used())
	}
}

func TestASocketClaimIsReleasedOnce(t *testing.T) {
	counts := NewSocketCounts(Config{SocketsPerAddress: 1}, func(error) {})
	first := counts.Claim(here)
	second := counts.Claim(here)
	wantLimit(t, first.Acquire(), "")
	wantLimit(t, first.Acquire(), "")
	wantLimit(t, second.Acquire(), "limits.socketsPerAddress")

	first.Release()
	wantLimit(t, second.Acquire(), "")
	first.Release()
	wantLimit(t, counts.Claim(here).Acquire(), "limits.socketsPerAddress")

	second.Release()
	if len(counts.byAddress) != 0 {
		t.Errorf("still counted: %v", counts.byAddress)
	}
}

func TestOnlyRefusedSocketsAreReportedAndEachOnce(t *testing.T) {
	refusals := 0
	counts := NewSocketCounts(Config{SocketsPerAddress: 1}, func(error) { refusals++ })
	wantLimit(t, counts.Claim(here).Acquire(), "")

	user := counts.Claim(here)
	if user.TryAcquire() {
		t.Fatal("a full address had room")
	}
	user.Release() // it has shown a key
	wantLimit(t, user.Acquire(), "")

	visitor := counts.Claim(here)
	for range 2 {
		wantLimit(t, visitor.Acquire(), "limits.socketsPerAddress")
	}
	if refusals != 1 {
		t.Errorf("%d refusals were reported, want 1", refusals)
	}
}

func TestTheClientIsTheNearestHopThatIsNoProxy(t *testing.T) {
	proxies, err := ParseProxies([]string{"10.0.0.0/8", "::1", "::ffff:127.0.0.1"})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ peer, forwarded, want string }{
		{"203.0.113.9", "198.51.100.1", "203.0.113.9"},
		{"10.0.0.1", "", "10.0.0.1"},
		{"10.0.0.1", "192.0.2.66, 198.51.100.1 , 10.0.0.2", "198.51.100.1"},
		{"127.0.0.1", "192.0.2.66\n198.51.100.1:4711", "198.51.100.1"},
		{"::ffff:10.0.0.1", "192.0.2.66, unknown", "10.0.0.1"},
		{"::1", "[2001:db8:1:2:3:4:5:6]:80", "2001:db8:1:2::"},
	} {
		var lines [][]byte
		for line := range strings.Lines(c.forwarded) {
			lines = append(lines, []byte(line))
		}
		if got := proxies.Client(netip.MustParseAddr(c.peer), lines); got.String() != c.want {
			t.Errorf("peer %s forwarding %q: got %s, want %s", c.peer, c.forwarded, got, c.want)
		}
	}
	if _, err := ParseProxies([]string{"nginx"}); err == nil || !strings.Contains(err.Error(), "trustedProxies[0]") {
		t.Errorf("a host's name gave %v", err)
	}
}

func TestDepthIgnoresBracketsInText(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":[1],"b":[2]}`:     "",
		`{"a":"\"[[[{{{\\"}`:    "",
		`{"a":"\\","b":[[1]]}`:  "limits.requestDepth",
		strings.Repeat("[", 99): "limits.requestDepth",
	} {
		wantLimit(t, Config{RequestDepth: 2}.CheckDepth([]byte(text)), want)
	}
}

func TestABudgetIsSharedAndStartsAgainEachDay(t *testing.T) {
	database, err := db.Open(t.Context(), testenv.SQLitePath(t))
	if err != nil {
		t.Fatal(err)
	}
	defer database.Close()
	synctest.Test(t, func(t *testing.T) {
		var nodes [2]*Budget
		for i := range nodes {
			nodes[i], err = OpenBudget(context.Background(), database, Config{AgentTokensPerDay: 100})
			if err != nil {
				t.Fatal(err)
			}
			go nodes[i].KeepSyncing(t.Context())
			nodes[i].Spend("acme", "support", 60)
		}
		wantLimit(t, nodes[0].Check("acme", "support", 0), "")
		wantLimit(t, nodes[0].Check("acme", "support", 50), "dailyTokens")
		time.Sleep(3 * budgetSyncInterval)
		for _, node := range nodes {
			wantLimit(t, node.Check("acme", "support", 1000), "limits.agentTokensPerDay")
			wantLimit(t, node.Check("acme", "sales", 0), "")
		}
		if got := nodes[0].spentToday("acme", "support"); got != 120 {
			t.Errorf("spent %d, want 120", got)
		}
	})
	// The bubble's clock stood in the year 2000.
	later, err := OpenBudget(t.Context(), database, Config{AgentTokensPerDay: 100})
	if err != nil {
		t.Fatal(err)
	}
	wantLimit(t, later.Check("acme", "support", 0), "")
}
