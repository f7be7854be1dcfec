package main

import (
	"context"
	"sync"
	"sync/atomic"
)

// each calls do for 0 to n-1, in order, at most concurrency at a time. The first error ends the trial.
func (t *trial) each(n, concurrency int, do func(i int) error) error {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, concurrency) {
		workers.Go(func() {
			for {
				i := int(next.Add(1)) - 1
				if i >= n || t.ctx.Err() != nil {
					return
				}
				if err := do(i); err != nil {
					t.fail(err)
				}
			}
		})
	}
	workers.Wait()
	return context.Cause(t.ctx)
}

// background runs do until the trial ends; an error before that ends it.
func (t *trial) background(do func() error) {
	go func() {
		if err := do(); err != nil {
			t.fail(err)
		}
	}()
}

// A latch opens when it has been counted down to zero.
type latch struct {
	left atomic.Int64
	open chan struct{}
}

func newLatch(n int) *latch {
	l := &latch{open: make(chan struct{})}
	l.left.Store(int64(n))
	return l
}

func (l *latch) countDown() {
	if l.left.Add(-1) == 0 {
		close(l.open)
	}
}
