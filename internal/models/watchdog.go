package models

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

const (
	usageWait = time.Second
	drainWait = time.Second
	// thinkingFactor is how many times longer a model may be silent while it thinks.
	thinkingFactor = 5
)

var errIdle = errors.New("no output")

// A watchdog hangs up on a request that makes no progress. Progress costs one
// atomic store: the timer is moved only when it fires early.
type watchdog struct {
	start  time.Time
	idle   time.Duration
	limit  atomic.Int64 // the silence allowed; 0 once stopped
	last   atomic.Int64 // the latest progress, since start
	timer  *time.Timer
	hangUp context.CancelCauseFunc
}

func startWatchdog(limit time.Duration, hangUp context.CancelCauseFunc) *watchdog {
	w := &watchdog{start: time.Now(), idle: limit, hangUp: hangUp}
	w.limit.Store(int64(limit))
	w.timer = time.AfterFunc(time.Hour, w.check)
	w.timer.Reset(limit) // check may run only once w.timer is set
	return w
}

func (w *watchdog) check() {
	if left := time.Duration(w.last.Load()+w.limit.Load()) - time.Since(w.start); left > 0 {
		w.timer.Reset(left)
		return
	}
	w.hangUp(errIdle)
}

func (w *watchdog) progress() { w.last.Store(int64(time.Since(w.start))) }

func (w *watchdog) setThinking(thinking bool) {
	if thinking {
		w.allow(thinkingFactor * w.idle)
	} else {
		w.allow(w.idle)
	}
}

// allow sets the silence that is allowed from now on.
func (w *watchdog) allow(limit time.Duration) {
	w.progress()
	w.limit.Store(int64(limit))
	w.timer.Reset(limit)
}

func (w *watchdog) stop() {
	w.limit.Store(0)
	w.timer.Stop()
	w.hangUp(nil)
}
