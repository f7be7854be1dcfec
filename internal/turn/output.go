package turn

import (
	"sync"
	"time"

	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/stream"
)

// pacedBytes is the size past which snapshots are spaced in proportion to it, so
// that a turn's bytes a second stay level however long it grows.
const pacedBytes = 3 << 10

// A frame's label is its turn's id behind one of these.
const (
	uiLabel    = "u"
	plainLabel = "p"
)

// Describe says whose snapshot a live frame is, and whether that turn is plain
// Markdown: one text message that only grows.
func Describe(f *stream.Frame) (turnID string, plain bool) {
	return f.Label[1:], f.Label[:1] == plainLabel
}

// An output publishes a sanitized turn as it grows: the first content at once,
// and then at a pace.
type output struct {
	publish  func(snapshot []byte)
	interval time.Duration
	// abort stops the run once the output has failed.
	abort func(cause error)

	mu   sync.Mutex
	turn *sanitize.Turn
	// panicked is set after a panic, from which on turn is not safe to use.
	panicked error
	// published is the last snapshot.
	published []byte
	// due is the earliest time for the next snapshot, and first that of the first.
	due, first time.Time
	size       int
	// overdue publishes what a silent model has left unsent, while it is armed.
	overdue *time.Timer
	armed   bool
	// While batching, a lull follows the tokens being written and publishes them
	// together, if unsent says that they changed anything.
	listening, batching, unsent bool
}

const (
	// restAfter spares short replies, to which a rest at their end would add much.
	restAfter = 250 * time.Millisecond
	// longestRest bounds how late the end of a reply is noticed.
	longestRest = 50 * time.Millisecond
)

// locked runs every step that uses the sanitizer. Timers and the model's connection
// call in from their own goroutines, where a panic would end the process.
func (o *output) locked(step func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.panicked != nil {
		return
	}
	o.panicked = catchPanic(step)
	if o.panicked != nil {
		o.disarm()
		o.abort(o.panicked)
	}
}

// failure is the panic that ended the output, if there was one.
func (o *output) failure() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.panicked
}

// listen returns a model.Request's Lull, and the function that ends it.
func (o *output) listen() (lull func() time.Duration, stop func()) {
	o.setListening(true)
	return o.lull, func() { o.setListening(false) }
}

func (o *output) setListening(listening bool) {
	o.locked(func() {
		o.listening = listening
		o.batching = false
		if o.unsent {
			o.changed()
		}
	})
}

func (o *output) lull() (rest time.Duration) {
	o.locked(func() {
		if !o.listening || o.first.IsZero() || time.Since(o.first) < restAfter {
			return
		}
		o.batching = true
		if o.unsent {
			o.changed()
		}
		rest = min(time.Until(o.due), longestRest)
	})
	return rest
}

func (o *output) write(token string) {
	o.locked(func() {
		o.unsent = o.turn.Write(token) || o.unsent
		if o.unsent && !o.batching {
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

func (o *output) empty() (empty bool) {
	o.locked(func() { empty = o.turn.Empty() })
	return empty
}

// settle publishes what the end of the model's output has released, before a
// wait. Otherwise the turn's last event would bring it soon enough.
func (o *output) settle() { o.edit((*sanitize.Turn).Break) }

func (o *output) changed() {
	now := time.Now()
	o.unsent = false
	switch {
	case o.turn.Empty() && o.first.IsZero():
	case !now.Before(o.due):
		o.flush(now)
	case !o.armed:
		// Set late, so that a token usually comes first and spares the wake-up.
		wait := o.due.Sub(now) + o.interval/2
		o.armed = true
		if o.overdue == nil {
			o.overdue = time.AfterFunc(wait, o.flushOverdue)
		} else {
			o.overdue.Reset(wait)
		}
	}
}

func (o *output) flushOverdue() {
	o.locked(func() {
		if now := time.Now(); o.armed && !now.Before(o.due) {
			o.flush(now)
		}
	})
}

func (o *output) flush(now time.Time) {
	o.disarm()
	if o.first.IsZero() {
		o.first = now
	}
	o.published = o.snapshot()
	o.publish(o.published)
	o.due = now.Add(o.interval * time.Duration(max(o.size, pacedBytes)) / pacedBytes)
}

func (o *output) disarm() {
	if o.armed {
		o.overdue.Stop()
		o.armed = false
	}
}

func (o *output) snapshot() []byte {
	snapshot := o.turn.AppendSnapshot(make([]byte, 0, o.size+256))
	o.size = len(snapshot)
	return snapshot
}

// close ends the turn with finish and publishes no more. It returns the final
// snapshot, or nil if that has no message. After a panic it is the last one published.
func (o *output) close(finish func(*sanitize.Turn)) (snapshot []byte, dropped []sanitize.Drop) {
	o.locked(func() {
		o.disarm()
		finish(o.turn)
		if !o.turn.Empty() {
			snapshot = o.snapshot()
		}
		dropped = append([]sanitize.Drop{}, o.turn.Drops()...)
	})
	if o.failure() != nil {
		return o.published, nil
	}
	return snapshot, dropped
}
