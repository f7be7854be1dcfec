package stream

import (
	"context"
	"slices"
)

const (
	// maxQueuedBytes is how far a follower may lag before it is left to re-read the log.
	maxQueuedBytes = 256 << 10
	// eventOverhead is about what an Event takes beside its data.
	eventOverhead = 96
	// catchUpPage is how many events a lagging follower reads at a time.
	catchUpPage = 256
)

// A Follower yields one session's events, once and in order, and its newest
// live frame. Nothing waits for it. Start and Next must not run concurrently.
type Follower struct {
	log   *Log
	topic *topic
	wake  func()
	// fromLog is only for the goroutine that calls Next.
	fromLog bool

	// The rest is guarded by topic.mu.

	index     int    // in topic.followers; -1 once closed
	sessionID int64  // 0 until Start
	cursor    int64  // the seq of the last event that Next returned
	shown     *Frame // the last frame that Next returned

	// queue holds events that came as news, which spares a read of the log.
	queue          []*Event
	queueSessionID int64
	queueBytes     int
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
	f := &Follower{log: l, topic: t, wake: wake, index: len(t.followers)}
	t.followers = append(t.followers, f)
	return f
}

// Start makes Next yield the events after a seq, of the session that head
// describes. That session must exist.
func (f *Follower) Start(head Head, after int64) {
	t := f.topic
	t.mu.Lock()
	defer t.mu.Unlock()
	f.sessionID = head.ID
	f.cursor = min(after, head.Seq)
	t.advance(positionOf(head), nil)
	f.log.hub.updateFrameRequest(t)
}

// Next returns the next events or, once there are none left, a live frame that
// it has not returned before. No frame follows the commit that ends its lease's
// Live. Next returns nothing when it is up to date, and ErrErased at the end.
func (f *Follower) Next(ctx context.Context) ([]*Event, *Frame, error) {
	t := f.topic
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case f.sessionID == 0 || f.closed():
		return nil, nil, nil
	case f.sessionID != t.sessionID:
		return nil, nil, ErrErased
	}

	events := f.dequeue()
	f.fromLog = len(events) == 0 && f.cursor < t.seq
	if f.fromLog {
		stored, err := f.readMissed(ctx)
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

// FromLog reports whether the last call of Next read the log. Its events are then this
// follower's own copies, where news is shared by all followers.
func (f *Follower) FromLog() bool { return f.fromLog }

// readMissed reads the events after the cursor from the log. The caller holds
// topic.mu, which is released during the read.
func (f *Follower) readMissed(ctx context.Context) ([]*Event, error) {
	t := f.topic
	head := Head{ID: t.sessionID, Seq: t.seq}
	cursor := f.cursor

	t.mu.Unlock()
	defer t.mu.Lock()
	return f.log.Read(ctx, head, cursor, catchUpPage)
}

// Close ends the following. It may be called more than once, and from any goroutine.
func (f *Follower) Close() {
	if f.leaveTopic() {
		f.log.hub.release(f.topic)
	}
}

// leaveTopic removes the follower from its topic, and reports whether it was still there.
func (f *Follower) leaveTopic() bool {
	t := f.topic
	t.mu.Lock()
	defer t.mu.Unlock()
	if f.closed() {
		return false
	}

	// The last follower takes this one's place.
	last := len(t.followers) - 1
	t.followers[last].index = f.index
	t.followers[f.index] = t.followers[last]
	t.followers[last] = nil
	t.followers = t.followers[:last]

	f.index = -1
	f.queue = nil
	f.log.hub.updateFrameRequest(t)
	return true
}

func (f *Follower) closed() bool { return f.index < 0 }

// enqueue adds events to the queue, after emptying one that is too long or of another session.
func (f *Follower) enqueue(sessionID int64, events []*Event, size int) {
	if f.queueSessionID != sessionID || f.queueBytes+size > maxQueuedBytes {
		f.queue = nil
		f.queueSessionID = sessionID
		f.queueBytes = 0
	}

	f.queueBytes += size
	if f.queue == nil {
		f.queue = slices.Clip(events) // shared with other followers until it must grow
	} else {
		f.queue = append(f.queue, events...)
	}
}

// dequeue empties the queue and returns the part that continues from the cursor.
func (f *Follower) dequeue() []*Event {
	queue := f.queue
	f.queue = nil
	f.queueBytes = 0
	if f.queueSessionID != f.sessionID {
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
