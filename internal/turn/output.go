package turn

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/sanitize"
)

const (
	// Snapshots larger than pacedBytes are spaced in proportion to their size, so that a
	// turn sends the same number of bytes per second however long it grows.
	pacedBytes = 3 << 10
	// Reads are delayed only once a reply has streamed for delayReadsAfter, because a
	// delay at its end would make a short reply much slower.
	delayReadsAfter = 250 * time.Millisecond
	// maxReadDelay bounds how late the end of a reply is noticed.
	maxReadDelay = 50 * time.Millisecond
)

// An output sanitizes a reply as it grows, and publishes snapshots of it: the first
// at once, and then at most one per interval. It is safe for concurrent use.
type output struct {
	publish  func(snapshot []byte)
	interval time.Duration
	// abort stops the run.
	abort func(cause error)

	mu   sync.Mutex
	turn *sanitize.Turn
	// panicked is set after a panic, when turn is no longer safe to use.
	panicked error

	// held, if set, counts the messages before the first that may yet be replaced.
	held *int

	lastPublished []byte
	snapshotBytes int       // the size of the last snapshot
	firstAt       time.Time // when the first snapshot was published
	nextAt        time.Time // the earliest time for the next one

	// flushTimer publishes unsent changes if the model falls silent.
	flushTimer *time.Timer
	timerSet   bool

	// streaming means that a model is writing.
	streaming bool
	// batching means that the model calls readDelay after each batch of tokens, so
	// write leaves it to readDelay to publish them.
	batching bool
	// unsent means that tokens have changed the turn since the last call of changed.
	unsent bool
}

// locked runs a step that uses the sanitizer. It catches a panic, because timers and the
// model's connection call from their own goroutines, where one would end the process.
func (o *output) locked(step func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.panicked != nil {
		return
	}
	o.panicked = fault.CatchPanic(step)
	if o.panicked != nil {
		o.stopTimer()
		o.abort(o.panicked)
	}
}

// failure returns the panic that ended the output, if there was one.
func (o *output) failure() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.panicked
}

// setStreaming marks the start or the end of a model's reply.
func (o *output) setStreaming(streaming bool) {
	o.locked(func() {
		o.streaming = streaming
		o.batching = false
		if o.unsent {
			o.changed()
		}
	})
}

// readDelay publishes the tokens read so far, and returns how long the model's connection
// may be left unread. Reading once per snapshot, not once per token, saves wake-ups.
func (o *output) readDelay() time.Duration {
	var delay time.Duration
	o.locked(func() {
		if !o.streaming || o.firstAt.IsZero() || time.Since(o.firstAt) < delayReadsAfter {
			return
		}
		o.batching = true
		if o.unsent {
			o.changed()
		}
		delay = min(time.Until(o.nextAt), maxReadDelay)
	})
	return delay
}

// write adds a model's token.
func (o *output) write(token string) { o.writeWith((*sanitize.Turn).Write, token) }

// writeMarkdown adds a remote agent's token.
func (o *output) writeMarkdown(token string) { o.writeWith((*sanitize.Turn).WriteMarkdown, token) }

func (o *output) writeWith(write func(*sanitize.Turn, string) bool, token string) {
	o.locked(func() {
		if write(o.turn, token) {
			o.unsent = true
		}
		if o.unsent && !o.batching {
			o.changed()
		}
	})
}

// restart replaces the turn with a new one, once fill has written to that.
func (o *output) restart(turn *sanitize.Turn, fill func(*sanitize.Turn)) {
	o.locked(func() {
		fill(turn)
		o.turn = turn
		o.changed()
	})
}

// holdFromHere marks the messages that follow as ones that may change, until release. No text may be open.
func (o *output) holdFromHere() {
	o.locked(func() {
		if o.held == nil {
			var shown struct{ Messages []json.RawMessage }
			_ = json.Unmarshal(o.snapshot(), &shown) // a snapshot always decodes
			o.held = new(len(shown.Messages))
		}
	})
}

// release ends a hold, if there is one.
func (o *output) release() {
	o.locked(func() {
		if o.held != nil {
			o.held = nil
			o.changed()
		}
	})
}

// edit makes any other change to the turn.
func (o *output) edit(change func(*sanitize.Turn)) {
	o.locked(func() {
		change(o.turn)
		o.changed()
	})
}

// endModelText publishes what the sanitizer held back while more text could follow.
// Call it before a wait. At the turn's end there is no need, as the last event has it all.
func (o *output) endModelText() {
	o.edit((*sanitize.Turn).Break)
}

func (o *output) empty() bool {
	var empty bool
	o.locked(func() { empty = o.turn.Empty() })
	return empty
}

// close ends the turn with finish, and publishes no more. It returns the final snapshot,
// or nil if that has no message. After a panic, it returns the last one published.
func (o *output) close(finish func(*sanitize.Turn)) (snapshot []byte, dropped []sanitize.Drop) {
	o.locked(func() {
		o.stopTimer()
		finish(o.turn)
		if !o.turn.Empty() {
			snapshot = o.snapshot()
		}
		dropped = append([]sanitize.Drop{}, o.turn.Drops()...)
	})
	if o.failure() != nil {
		return o.lastPublished, nil
	}
	return snapshot, dropped
}

func (o *output) onFlushTimer() {
	o.locked(func() {
		now := time.Now()
		if o.timerSet && !now.Before(o.nextAt) {
			o.flush(now)
		}
	})
}

// The methods below need o.mu.

// changed publishes a snapshot if one is due, and otherwise sets the timer for it.
func (o *output) changed() {
	o.unsent = false
	if o.turn.Empty() && o.firstAt.IsZero() {
		return
	}
	now := time.Now()
	if !now.Before(o.nextAt) {
		o.flush(now)
		return
	}
	if !o.timerSet {
		// The timer is set late, so that a token usually comes first and saves the wake-up.
		o.setTimer(o.nextAt.Sub(now) + o.interval/2)
	}
}

func (o *output) flush(now time.Time) {
	o.stopTimer()
	if o.firstAt.IsZero() {
		o.firstAt = now
	}
	o.lastPublished = o.snapshot()
	o.publish(o.lastPublished)

	gap := o.interval * time.Duration(max(o.snapshotBytes, pacedBytes)) / pacedBytes
	o.nextAt = now.Add(gap)
}

func (o *output) setTimer(wait time.Duration) {
	o.timerSet = true
	if o.flushTimer == nil {
		o.flushTimer = time.AfterFunc(wait, o.onFlushTimer)
	} else {
		o.flushTimer.Reset(wait)
	}
}

func (o *output) stopTimer() {
	if o.timerSet {
		o.flushTimer.Stop()
		o.timerSet = false
	}
}

func (o *output) snapshot() []byte {
	const roomToGrow = 256
	snapshot := o.turn.AppendSnapshot(make([]byte, 0, o.snapshotBytes+roomToGrow))
	o.snapshotBytes = len(snapshot)
	return snapshot
}
