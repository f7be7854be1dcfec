package limit

import (
	"net/netip"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const mebibyte = 1 << 20

// A connection records whether it was disconnected.
type connection struct {
	*Hold
	cutOff atomic.Bool
}

func connect(b *Buffers, address netip.Addr) *connection {
	return connectAs(b, Client{Address: address})
}

func connectAs(b *Buffers, client Client) *connection {
	c := new(connection)
	c.Hold = b.NewHold(func() Client { return client }, func() { c.cutOff.Store(true) })
	return c
}

func TestBuffersBoundEachAddressAndTheNode(t *testing.T) {
	buffers := NewUnsentBuffers(Config{UnsentBytes: 8 * mebibyte, AddressUnsentBytes: 4 * mebibyte})
	first := connect(buffers, here)
	wantLimit(t, first.Reserve(mebibyte), "")
	wantLimit(t, first.Reserve(3*mebibyte), "")
	wantLimit(t, connect(buffers, here).Reserve(mebibyte), "limits.addressUnsentBytes")
	wantLimit(t, connect(buffers, here).Reserve(SmallBytes), "")

	user := connectAs(buffers, Client{Address: here, HasKey: true})
	wantLimit(t, user.Reserve(2*mebibyte), "")
	wantLimit(t, connectAs(buffers, Client{Address: here, HasKey: true}).Reserve(mebibyte+1), "limits.unsentBytes")
	wantLimit(t, user.Reserve(3*mebibyte), "")
	wantLimit(t, connect(buffers, there).Reserve(mebibyte), "limits.unsentBytes")

	first.Release()
	user.Release()
	if buffers.Used() != 0 || len(buffers.byClient) != 0 {
		t.Errorf("still counted: %d bytes, %v", buffers.Used(), buffers.byClient)
	}
	wantLimit(t, first.Reserve(100*mebibyte), "") // it is alone
}

func TestAStalledConnectionLosesItsRoomAndASlowOneKeepsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		buffers := NewUnsentBuffers(Config{AddressUnsentBytes: 4 * mebibyte})
		elsewhere := connect(buffers, there)
		slow := connect(buffers, here)
		stalled := connect(buffers, here)
		for _, c := range []*connection{elsewhere, slow, stalled} {
			wantLimit(t, c.Reserve(mebibyte), "")
		}
		time.Sleep(stallTime / 2)
		slow.Progress()

		wantLimit(t, connect(buffers, here).Await(t.Context(), 2*mebibyte), "")
		synctest.Wait()
		if !stalled.cutOff.Load() || slow.cutOff.Load() || elsewhere.cutOff.Load() {
			t.Errorf("disconnected: stalled %t, slow %t, elsewhere %t", stalled.cutOff.Load(), slow.cutOff.Load(), elsewhere.cutOff.Load())
		}
		stalled.Release()
		if buffers.Used() != 4*mebibyte {
			t.Errorf("%d bytes are counted, want 4 MiB", buffers.Used())
		}
	})
}

func TestForcedFramesNeverPassTheLimit(t *testing.T) {
	buffers := NewUnsentBuffers(Config{UnsentBytes: 4 * mebibyte})
	for range 100 {
		connect(buffers, here).Force(mebibyte)
	}
	if buffers.Used() != 4*mebibyte {
		t.Errorf("%d bytes are counted, want 4 MiB", buffers.Used())
	}
}
