package limit

import (
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
)

func TestRacingTakersGetExactlyTheLimit(t *testing.T) {
	slots := NewTurnSlots(Config{ConcurrentTurns: 5})
	var takers sync.WaitGroup
	var got atomic.Int32
	for range 50 {
		takers.Go(func() {
			if _, err := slots.Take(Sender{}); err == nil {
				got.Add(1)
			}
		})
	}
	takers.Wait()
	forced := slots.Force(Sender{})
	forced.Release()
	forced.Release()
	if got.Load() != 5 || slots.Used() != 5 {
		t.Errorf("%d were given and %d are counted, want 5", got.Load(), slots.Used())
	}
}

// takeAll takes slots until one is refused.
func takeAll(slots *TurnSlots, sender Sender) (taken int, refusal error) {
	for ; ; taken++ {
		if _, err := slots.Take(sender); err != nil {
			return taken, err
		}
	}
}

func TestAnAddressGetsAShareAndKeysKeepAReserve(t *testing.T) {
	slots := NewTurnSlots(Config{ConcurrentTurns: 100, AddressConcurrentPercent: 40, KeyReservePercent: 10})
	third := netip.MustParseAddr("203.0.113.3")
	for _, step := range []struct {
		sender    Sender
		want      int
		refusedBy string
	}{
		{Sender{Visitor: "signed", Address: here}, 20, "limits.addressConcurrentPercent"},
		{Sender{Visitor: "signed", Address: there}, 0, "limits.addressConcurrentPercent"},
		{Sender{Address: here}, 20, "limits.addressConcurrentPercent"},
		{Sender{Address: there}, 40, "limits.addressConcurrentPercent"},
		{Sender{Address: third}, 10, "limits.concurrentTurns"},
	} {
		taken, err := takeAll(slots, step.sender)
		wantLimit(t, err, step.refusedBy)
		if taken != step.want {
			t.Errorf("%v got %d slots, want %d", step.sender, taken, step.want)
		}
	}

	wantLimit(t, slots.CheckQueued(Sender{Address: here}), "")
	for range 50 {
		slots.Force(Sender{Address: here})
	}
	wantLimit(t, slots.CheckQueued(Sender{Address: here}), "limits.addressConcurrentPercent")
	if taken, _ := takeAll(slots, Sender{Key: "k"}); taken != 10 {
		t.Errorf("a key got %d slots of a node that forced turns have filled, want its reserve of 10", taken)
	}
}

func TestAFullNodeIsBusyEvenForASenderWhoHasTheirShare(t *testing.T) {
	slots := NewTurnSlots(Config{ConcurrentTurns: 1, AddressConcurrentPercent: 25, KeyReservePercent: 10})
	taken, err := takeAll(slots, Sender{Address: here})
	wantLimit(t, err, "limits.concurrentTurns")
	if taken != 1 {
		t.Errorf("the address got %d slots, want the only one", taken)
	}
}
