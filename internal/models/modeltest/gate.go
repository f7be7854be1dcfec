package modeltest

import (
	"context"
	"sync"
	"testing"
	"time"
)

// A Gate holds any number of streams until it is released.
type Gate struct {
	reached, released, abandoned chan struct{}
	reach, release, abandon      func()
}

// NewGate returns a closed gate.
func NewGate() *Gate {
	signal := func() (chan struct{}, func()) {
		c := make(chan struct{})
		return c, sync.OnceFunc(func() { close(c) })
	}
	g := &Gate{}
	g.reached, g.reach = signal()
	g.released, g.release = signal()
	g.abandoned, g.abandon = signal()
	return g
}

// Release lets every stream through, now and later.
func (g *Gate) Release() { g.release() }

// Hold waits at the gate, for another package's mock. It reports false if the request ends first.
func (g *Gate) Hold(request context.Context) bool {
	g.reach()
	select {
	case <-g.released:
		return true
	case <-request.Done():
		g.abandon()
		return false
	}
}

// Reached is closed once a stream has come to the gate.
func (g *Gate) Reached() <-chan struct{} { return g.reached }

// Abandoned is closed once a client has closed a request that the gate held.
func (g *Gate) Abandoned() <-chan struct{} { return g.abandoned }

// AwaitReached waits for Reached, and fails the test after a minute.
func (g *Gate) AwaitReached(t testing.TB) {
	t.Helper()
	await(t, g.reached, "no model request came to the gate")
}

// AwaitAbandoned waits for Abandoned, and fails the test after a minute.
func (g *Gate) AwaitAbandoned(t testing.TB) {
	t.Helper()
	await(t, g.abandoned, "the held model request was never closed")
}

func await(t testing.TB, c <-chan struct{}, failure string) {
	t.Helper()
	select {
	case <-c:
	case <-time.After(time.Minute):
		t.Fatal(failure)
	}
}
