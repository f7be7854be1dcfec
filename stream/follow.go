package stream

import "context"

const (
	// maxQueuedBytes is how far a follower may lag before it is left to re-read the log.
	maxQueuedBytes = 256 << 10
	eventOverhead  = 96
	catchUpEvents  = 256
)

// A Follower yields one session's events, once and in order, and its newest
// live frame. Nothing waits for it. Start and Next must not run concurrently.
type Follower struct {
	log   *Log
	topic *topic
	wake  func()

	// Guarded by topic.mu.
	slot    int   // in topic.followers; -1 once closed
	id      int64 // 0 until Start
	cursor  int64
	shown   *Frame
	queue   []*Event
	queueID int64
	queued  int
}

// Follow starts to gather news of a session. Load or append to the session
// after this call and pass that Head to Start: then nothing falls in between.
//
// wake is called whenever Next may have more. It runs under a lock, so it must
// not block or call this package.
func (l *Log) Follow(key Key, wake func()) *Follower {
	t := l.hub.acquire(key)
	t.mu.Lock()
	defer t.mu.Unlock()
	f := &Follower{log: l, topic: t, wake: wake, slot: len(t.followers)}
	t.followers = append(t.followers, f)
	return f
}

// Start makes Next yield the events after a seq, of the session that head
// describes. That session must exist.
func (f *Follower) Start(head Head, after int64) {
	t := f.topic
	t.mu.Lock()
	defer t.mu.Unlock()
	f.id = head.ID
	f.cursor = min(after, head.Seq)
	t.advance(positionOf(head), nil)
	f.log.hub.askForFrames(t, false)
}

// Next returns the next events or, once there are none left, a live frame that
// it has not returned before. No frame follows the commit that ends its lease's
// Live. Next returns nothing when it is up to date, and ErrErased at the end.
func (f *Follower) Next(ctx context.Context) ([]*Event, *Frame, error) {
	t := f.topic
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case f.id == 0 || f.slot < 0:
		return nil, nil, nil
	case f.id != t.id:
		return nil, nil, ErrErased
	}
	events := f.dequeue()
	if len(events) == 0 && f.cursor < t.seq {
		head := Head{ID: t.id, Seq: t.seq}
		cursor := f.cursor
		t.mu.Unlock()
		stored, err := f.log.Read(ctx, head, cursor, catchUpEvents)
		t.mu.Lock()
		if err != nil {
			return nil, nil, err // the next poll wakes it again
		}
		events = stored
	}
	if len(events) > 0 {
		f.cursor = events[len(events)-1].Seq
		return events, nil, nil
	}
	if t.frame == f.shown {
		return nil, nil, nil
	}
	f.shown = t.frame
	return nil, t.frame, nil
}

// Close ends the following. It may be called more than once.
func (f *Follower) Close() {
	t := f.topic
	t.mu.Lock()
	open := f.slot >= 0
	if open {
		last := len(t.followers) - 1
		t.followers[last].slot = f.slot
		t.followers[f.slot] = t.followers[last]
		t.followers[last] = nil
		t.followers = t.followers[:last]
		f.slot = -1
		f.queue = nil
		f.log.hub.askForFrames(t, false)
	}
	t.mu.Unlock()
	if open {
		f.log.hub.release(t)
	}
}

func (f *Follower) enqueue(id int64, events []*Event, size int) {
	if f.queueID != id || f.queued+size > maxQueuedBytes {
		f.queue = nil
		f.queueID = id
		f.queued = 0
	}
	f.queued += size
	if f.queue == nil {
		f.queue = events[:len(events):len(events)] // shared until it must grow
	} else {
		f.queue = append(f.queue, events...)
	}
}

// dequeue empties the queue and returns the part that continues from the cursor.
func (f *Follower) dequeue() []*Event {
	queue := f.queue
	f.queue = nil
	f.queued = 0
	if f.queueID != f.id {
		return nil
	}
	for len(queue) > 0 && queue[0].Seq <= f.cursor {
		queue = queue[1:]
	}
	for i, e := range queue {
		if e.Seq != f.cursor+int64(i)+1 {
			return queue[:i]
		}
	}
	return queue
}
