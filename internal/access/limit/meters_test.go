package limit

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/test/testenv"
)

func TestARateAllowsAMinutesWorthAndThenRefills(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		meters := NewMeters(Config{VisitorTurnsPerMinute: 3}, nil)
		visitor := Sender{Visitor: "a", Address: here}
		for range 3 {
			wantLimit(t, meters.ChargeMessage(visitor, 1), "")
		}
		err := meters.ChargeMessage(visitor, 1)
		wantLimit(t, err, "limits.visitorTurnsPerMinute")
		if wait := fault.From(err).Details[fault.DetailRetryAfter]; wait != 20 {
			t.Errorf("retry after %v seconds, want 20", wait)
		}
		wantLimit(t, meters.ChargeMessage(Sender{Visitor: "b", Address: here}, 1), "")
		wantLimit(t, meters.ChargeMessage(Sender{Key: "k"}, 1), "")
		time.Sleep(20 * time.Second)
		wantLimit(t, meters.ChargeMessage(visitor, 1), "")
		wantLimit(t, meters.ChargeMessage(visitor, 1), "limits.visitorTurnsPerMinute")
	})
}

func TestNewConversationsDoNotEscapeTheAddressRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		meters := NewMeters(Config{VisitorTurnsPerMinute: 1}, nil)
		first := Sender{Visitor: "first", Address: here}
		wantLimit(t, meters.ChargeMessage(first, 1), "")
		for range 200 { // refusals cost the address nothing
			wantLimit(t, meters.ChargeMessage(first, 1), "limits.visitorTurnsPerMinute")
		}
		for i := range 1000 {
			want := ""
			if i >= visitorsPerAddress-1 {
				want = "limits.addressTurnsPerMinute"
			}
			wantLimit(t, meters.ChargeMessage(Sender{Visitor: fmt.Sprint(i), Address: here}, 1), want)
		}
		if kept := len(meters.minute.fullAt); kept != visitorsPerAddress+1 {
			t.Errorf("%d buckets are kept, want only those of the address and of the visitors who were let in", kept)
		}

		time.Sleep(2 * time.Minute)
		wantLimit(t, meters.ChargeMessage(Sender{Visitor: "other", Address: there}, 1), "")
		if kept := len(meters.minute.fullAt); kept != 2 {
			t.Errorf("%d buckets are kept after two idle minutes", kept)
		}
	})
}

func TestBytesCountForTheAddressAndForTheSignedVisitor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const setting = "limits.addressBytesPerMinute"
		meters := NewMeters(Config{AddressBytesPerMinute: 1000}, nil)
		wantLimit(t, meters.ChargeMessage(Sender{Visitor: "signed", Address: here}, 450), "")
		wantLimit(t, meters.ChargeMessage(Sender{Visitor: "signed", Address: there}, 450), setting)
		wantLimit(t, meters.ChargeMessage(Sender{Visitor: "b", Address: here}, 450), "")
		wantLimit(t, meters.ChargeMessage(Sender{Visitor: "c", Address: here}, 450), setting)
		wantLimit(t, meters.ChargeMessage(Sender{Visitor: "c", Address: here}, 50), "")
		wantLimit(t, meters.ChargeMessage(Sender{Key: "k"}, 1e9), "")

		// A message over a minute's worth is not refused for ever, but it is paid for.
		large := Sender{Visitor: "large", Address: there}
		wantLimit(t, meters.ChargeMessage(large, 1500), "")
		time.Sleep(2 * time.Minute)
		wantLimit(t, meters.ChargeMessage(large, 100), setting)
	})
}

func TestABurstOfReadsOverdrawsHistoryByLittle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		history := NewHistory(Config{AddressHistoryBytesPerMinute: 1000})
		var reads atomic.Int32
		read := func() int {
			time.Sleep(time.Millisecond)
			reads.Add(1)
			return 100
		}
		var burst sync.WaitGroup
		for range 100 {
			burst.Go(func() { _ = history.Read(Sender{Address: here}, read) })
		}
		burst.Wait()
		if reads.Load() < 10 || reads.Load() > 10+readsPerAddress || len(history.readers) != 0 {
			t.Errorf("%d reads were made, and %d addresses are kept", reads.Load(), len(history.readers))
		}

		wantLimit(t, history.Read(Sender{Address: here}, read), "limits.addressHistoryBytesPerMinute")
		wantLimit(t, history.Read(Sender{Address: there}, read), "")
		time.Sleep(15 * time.Second)
		wantLimit(t, history.Read(Sender{Address: here}, read), "")
	})
}

func TestADaysBytesAreSharedByNodesAndOutlastARestart(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		database := openDatabase(t, fresh(t))
		config := Config{AddressUploadBytesPerDay: 1000}
		first := openLedger(t, database)
		wantLimit(t, NewMeters(config, first).ChargeUpload(Sender{Address: here}, 900), "")
		wantLimit(t, NewMeters(config, first).ChargeUpload(Sender{Address: there}, 10), "")
		first.sync(t.Context())

		second := NewMeters(config, openLedger(t, database))
		wantLimit(t, second.ChargeUpload(Sender{Address: here}, 200), "limits.addressUploadBytesPerDay")
		wantLimit(t, second.ChargeUpload(Sender{Address: here}, 100), "")

		var rows int
		_, err := database.Row(t.Context(), `SELECT count(*) FROM sender_usage`, nil, &rows)
		if err != nil || rows != 1 {
			t.Errorf("%d rows are stored (%v), want only the heavy sender's", rows, err)
		}
	})
}

func TestOrdinaryChatsLeaveNoCounter(t *testing.T) {
	ledger := openLedger(t, openDatabase(t, testenv.SQLitePath(t)))
	wantLimit(t, NewMeters(Defaults(), ledger).ChargeMessage(Sender{Visitor: "a", Address: here}, 1000), "")
	ledger.prune()
	if len(ledger.counters) != 0 {
		t.Errorf("%d counters are kept", len(ledger.counters))
	}
}

func TestAFloodOfLightSendersDoesNotHideAHeavyOne(t *testing.T) {
	ledger := openLedger(t, openDatabase(t, testenv.SQLitePath(t)))
	meters := NewMeters(Config{AddressBytesPerDay: 2000}, ledger)
	wantLimit(t, meters.ChargeMessage(Sender{Address: here}, 2000), "")
	ledger.sync(t.Context())
	for i := range maxCounters {
		light := ledger.counter(counterKey{day: today(), digest: fmt.Sprint(i)})
		light.limit = 2000
		light.spent = 1
	}
	ledger.prune()
	if kept := len(ledger.counters); kept > maxCounters*2/3 {
		t.Errorf("%d counters are kept", kept)
	}
	wantLimit(t, meters.ChargeMessage(Sender{Address: here}, 1), "limits.addressBytesPerDay")
}
