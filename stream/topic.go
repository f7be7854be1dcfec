package stream

import (
	"sync"
	"time"
)

// Waking a follower costs about one write to a socket. While a large audience is
// being written to, further events gather, so that a burst costs it few writes.
const (
	gatherEach              = 30 * time.Microsecond
	leastGather, mostGather = 2 * time.Millisecond, 50 * time.Millisecond
)

// A position is as much of a Head as fan-out needs.
type position struct {
	id, seq   int64
	live      int64 // the token whose frames may be shown, or 0
	leaseNode string
}

func positionOf(h Head) position {
	return position{id: h.ID, seq: h.Seq, live: h.liveToken(), leaseNode: h.leaseNode}
}

// A topic is what this node knows of one session. Its methods need mu held.
type topic struct {
	key   Key
	users int // guarded by the shard

	mu sync.Mutex
	position
	erased    int64 // the id of the last session erased under this key
	frame     *Frame
	followers []*Follower
	leases    []*Lease
	asked     int64 // the token whose frames were requested from another node
	// gathering is set for a while after events woke the followers, and gathered
	// if more came since.
	gathering, gathered bool
}

func (t *topic) advance(p position, events []*Event) {
	if p.id < t.id || p.id == t.erased {
		return
	}
	if t.id != 0 && p.id > t.id {
		t.erase(t.id)
	}
	moved := p.seq > t.seq
	if moved {
		t.position = p
		if t.frame != nil && t.frame.Token != t.live {
			t.frame = nil
		}
		for _, lease := range t.leases {
			if lease.id == t.id && t.seq >= lease.since && lease.token != t.live {
				lease.cancel()
			}
		}
	}
	if !moved && len(events) == 0 {
		return
	}
	size := 0
	for _, e := range events {
		size += len(e.Data) + eventOverhead
	}
	for _, f := range t.followers {
		f.enqueue(p.id, events, size)
	}
	t.wakeForEvents()
}

func (t *topic) wakeForEvents() {
	t.gathered = t.gathering
	if t.gathering {
		return
	}
	t.wake()
	if pause := gatherEach * time.Duration(len(t.followers)); pause >= leastGather {
		t.gathering = true
		time.AfterFunc(min(pause, mostGather), func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.gathering = false
			if t.gathered {
				t.wakeForEvents()
			}
		})
	}
}

func (t *topic) wake() {
	for _, f := range t.followers {
		f.wake()
	}
}

func (t *topic) erase(id int64) {
	t.erased = id
	if t.id == id {
		t.position = position{}
		t.frame = nil
		t.asked = 0
	}
	for _, lease := range t.leases {
		if lease.id == id {
			lease.cancel()
		}
	}
	t.wake()
}

// show makes frame the newest, unless its lease has ended or it was overtaken.
func (t *topic) show(frame *Frame) {
	if frame.Token != t.live || t.frame != nil && t.frame.Number >= frame.Number {
		return
	}
	t.frame = frame
	t.wake()
}
