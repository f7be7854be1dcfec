package watch

import "context"

// A puller is something of a watcher's that can be woken.
type puller interface {
	pull(ctx context.Context)
}

// A waker puts its puller on the watcher's ready list, once until it is pulled. So a
// socket with many subscriptions reads only those that have news.
type waker struct {
	watcher *watcher
	puller  puller
	listed  bool // guarded by watcher.mu
}

// wake never blocks, and any goroutine may call it.
func (k *waker) wake() {
	w := k.watcher
	w.mu.Lock()
	if k.listed {
		w.mu.Unlock()
		return
	}
	k.listed = true
	w.ready = append(w.ready, k)
	w.mu.Unlock()

	w.peer.Wake()
}

// Pull pulls each subscription or tail that is ready, once. One with more to send wakes itself again.
func (w *watcher) Pull(ctx context.Context) {
	w.mu.Lock()
	ready := w.ready
	w.ready = w.spare[:0]
	for _, k := range ready {
		k.listed = false
	}
	w.mu.Unlock()

	for _, k := range ready {
		k.puller.pull(ctx)
	}
	clear(ready)
	w.spare = ready
}
