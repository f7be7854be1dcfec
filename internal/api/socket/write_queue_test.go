package socket

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type pullHandler struct {
	nopHandler
	pull func()
}

func (h pullHandler) Pull(context.Context) { h.pull() }

// wakeNewConn puts a connection in the queue, whose handler calls pull.
func wakeNewConn(queue *writeQueue, pull func()) {
	c := &conn{queue: queue, wire: &bufferedConn{backlog: Unlimited{}}, handler: pullHandler{pull: pull}}
	c.Wake()
}

func TestSlowConnectionsDoNotQueueBehindEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := new(writeQueue)
		var served atomic.Int64
		for range 1000 {
			wakeNewConn(queue, func() {
				time.Sleep(time.Millisecond) // a read from the database
				served.Add(1)
			})
		}

		time.Sleep(2 * stallTimeout)
		if served.Load() != 1000 {
			t.Errorf("%d of 1000 were served", served.Load())
		}
	})
}

func TestBlockedConnectionsHoldAQueueOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := new(writeQueue)
		unblock := make(chan struct{})
		var served atomic.Int64
		for round := range int64(2) {
			for i := range 3000 {
				if i >= 2000 && i%2 == 0 {
					wakeNewConn(queue, func() { <-unblock })
				} else {
					wakeNewConn(queue, func() { served.Add(1) })
				}
			}

			time.Sleep(2*stallTimeout + time.Millisecond)
			want := 2500 * (round + 1)
			if got := served.Load(); got != want {
				t.Errorf("%d connections were served beside the blocked ones, want %d", got, want)
			}
		}
		close(unblock)
	})
}
