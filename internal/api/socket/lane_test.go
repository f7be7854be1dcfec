package socket

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type puller struct {
	refused
	pull func()
}

func (p puller) Pull(context.Context) { p.pull() }

func TestSlowConnectionsDoNotQueueBehindEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := new(lane)
		var served atomic.Int64
		for range 1000 {
			(&conn{lane: shared, link: new(link), handler: puller{pull: func() {
				time.Sleep(time.Millisecond) // a read from the database
				served.Add(1)
			}}}).Wake()
		}
		time.Sleep(2 * stallPatience)
		if served.Load() != 1000 {
			t.Errorf("%d of 1000 were served", served.Load())
		}
	})
}

func TestBlockedConnectionsHoldALaneOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := new(lane)
		unblock := make(chan struct{})
		var served atomic.Int64
		for round := range int64(2) {
			for i := range 3000 {
				c := &conn{lane: shared, link: new(link), handler: puller{pull: func() { served.Add(1) }}}
				if i >= 2000 && i%2 == 0 {
					c.handler = puller{pull: func() { <-unblock }}
				}
				c.Wake()
			}
			time.Sleep(2*stallPatience + time.Millisecond)
			if got, want := served.Load(), 2500*(round+1); got != want {
				t.Errorf("%d connections were served beside the blocked ones, want %d", got, want)
			}
		}
		close(unblock)
	})
}
