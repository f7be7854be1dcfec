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

	mu   sync.Mutex
	turn *sanitize.Turn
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

// listen returns a model.Request's Lull, and the function that ends it.
func (o *output) listen() (lull func() time.Duration, stop func()) {
	set := func(listening bool) {
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.listening, o.batching = listening, false; o.unsent {
			o.changed()
		}
	}
	set(true)
	return o.lull, func() { set(false) }
}

func (o *output) lull() time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.listening || o.first.IsZero() || time.Since(o.first) < restAfter {
		return 0
	}
	if o.batching = true; o.unsent {
		o.changed()
	}
	return min(time.Until(o.due), longestRest)
}

func (o *output) write(token string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.unsent = o.turn.Write(token) || o.unsent; o.unsent && !o.batching {
		o.changed()
	}
}

// edit makes any other change to the turn.
func (o *output) edit(change func(*sanitize.Turn)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change(o.turn)
	o.changed()
}

func (o *output) empty() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.turn.Empty()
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
		if o.armed = true; o.overdue == nil {
			o.overdue = time.AfterFunc(wait, o.flushOverdue)
		} else {
			o.overdue.Reset(wait)
		}
	}
}

func (o *output) flushOverdue() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if now := time.Now(); o.armed && !now.Before(o.due) {
		o.flush(now)
	}
}

func (o *output) flush(now time.Time) {
	o.disarm()
	if o.first.IsZero() {
		o.first = now
	}
	o.publish(o.snapshot())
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
// snapshot, or nil if that has no message.
func (o *output) close(finish func(*sanitize.Turn)) (snapshot []byte, dropped []sanitize.Drop) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.disarm()
	if finish(o.turn); !o.turn.Empty() {
		snapshot = o.snapshot()
	}
	return snapshot, append([]sanitize.Drop{}, o.turn.Drops()...)
}
