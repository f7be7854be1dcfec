package watch

import (
	"cmp"
	"context"

	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/stream"
)

// A page is what one call of the follower's Next gave.
type page struct {
	events []*stream.Event
	frame  *stream.Frame
	// bytes is the size of the events.
	bytes int
	// ownBytes is the same if they were read from the log, as no other tail then shares them.
	ownBytes int
}

// next returns the tail's next page, once its connection has room for it. If it fails with
// BUSY, it has woken the tail to try again.
func (t *tail) next(ctx context.Context) (page, error) {
	backlog := t.watcher.peer.Backlog()
	if err := backlog.Await(ctx, t.neededRoom); err != nil {
		t.wake()
		return page{}, err
	}
	t.neededRoom = 0

	p, err := t.readWithinLimit(ctx)
	if err != nil {
		return page{}, err
	}
	if err := backlog.Reserve(p.ownBytes); err != nil {
		// The page is dropped and read again, so that a tail which waits for room holds no memory.
		t.neededRoom = p.ownBytes
		head := t.session.Head
		head.Seq = t.cursor
		t.start(head, t.cursor)
		return page{}, err
	}
	return p, nil
}

// readWithinLimit meters the events that were stored before the subscription began, and large later ones.
func (t *tail) readWithinLimit(ctx context.Context) (p page, err error) {
	var refusal error
	if t.cursor < t.historyEnd {
		refusal = t.subscription.readHistory(func() int {
			p, err = t.read(ctx)
			return p.bytes
		})
	} else {
		p, err = t.read(ctx)
		if size := p.bytes; size > limit.SmallBytes {
			refusal = t.subscription.readHistory(func() int { return size })
		}
	}
	return p, cmp.Or(refusal, err)
}

func (t *tail) read(ctx context.Context) (p page, err error) {
	p.events, p.frame, err = t.follower.Next(ctx)
	for _, e := range p.events {
		p.bytes += len(e.Data)
	}
	if t.follower.FromLog() {
		p.ownBytes = p.bytes
	}
	return p, err
}
