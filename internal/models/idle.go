package models

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// thinkingFactor is how many times longer a model may be silent while it thinks.
const thinkingFactor = 5

var errIdle = errors.New("no output")

// An idleTimer cancels a request that makes no progress. Progress costs one atomic
// store, because the timer is moved only when it fires early.
type idleTimer struct {
	start   time.Time
	timeout time.Duration
	cancel  context.CancelCauseFunc
	timer   *time.Timer

	allowed      atomic.Int64 // the silence that is allowed now
	lastProgress atomic.Int64 // as a time since start
	stopped      atomic.Bool
}

func startIdleTimer(timeout time.Duration, cancel context.CancelCauseFunc) *idleTimer {
	t := &idleTimer{start: time.Now(), timeout: timeout, cancel: cancel}
	t.allowed.Store(int64(timeout))
	t.timer = time.AfterFunc(time.Hour, t.check)
	t.timer.Reset(timeout) // check may run only once t.timer is set
	return t
}

func (t *idleTimer) check() {
	deadline := time.Duration(t.lastProgress.Load() + t.allowed.Load())
	left := deadline - time.Since(t.start)
	if left <= 0 {
		t.cancel(errIdle)
		return
	}
	t.wakeIn(left)
}

func (t *idleTimer) progress() { t.lastProgress.Store(int64(time.Since(t.start))) }

func (t *idleTimer) setThinking(thinking bool) {
	allowed := t.timeout
	if thinking {
		allowed *= thinkingFactor
	}
	t.progress()
	t.allowed.Store(int64(allowed))
	t.wakeIn(allowed)
}

func (t *idleTimer) wakeIn(wait time.Duration) {
	if !t.stopped.Load() {
		t.timer.Reset(wait)
	}
}

func (t *idleTimer) stop() {
	t.stopped.Store(true)
	t.timer.Stop()
}
