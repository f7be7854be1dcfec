package limit

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/base/fault"
)

var here, there = netip.MustParseAddr("203.0.113.1"), netip.MustParseAddr("203.0.113.2")

func wantLimit(t *testing.T, err error, setting string) {
	t.Helper()
	if got := fault.LimitOf(err); got != setting || setting == "" && err != nil {
		t.Fatalf("got %v, want a refusal by %q", err, setting)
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

func TestAnAddressHasABoundedNumberOfSubscriptions(t *testing.T) {
	counts := NewSocketCounts(Config{SocketsPerAddress: 1}, func(error) {})
	claim := counts.Claim(here)
	for range subscriptionsPerAllowedSocket {
		wantLimit(t, claim.AddSubscription(), "")
	}
	wantLimit(t, claim.AddSubscription(), "limits.socketsPerAddress")
	wantLimit(t, counts.Claim(there).AddSubscription(), "")
	claim.RemoveSubscription()
	wantLimit(t, claim.AddSubscription(), "")
}

func TestAPercentageOverAHundredIsRefused(t *testing.T) {
	err := Config{KeyReservePercent: 101}.Validate()
	if err == nil || !strings.Contains(err.Error(), "limits.keyReservePercent") {
		t.Errorf("got %v", err)
	}
}
