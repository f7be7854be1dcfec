package stream

import (
	"hash/maphash"
	"sync"
	"time"
)

const hubShards = 64

// The hub holds a topic for each session that this node follows or runs.
// Lock order: a shard or the feeds, then a topic or a Feed, then the relay.
type hub struct {
	node string
	// wantFor is how long another node's wish for live frames lasts unrenewed.
	wantFor time.Duration
	relay   peers
	// recheck asks for a poll at once.
	recheck chan struct{}

	seed   maphash.Seed
	shards [hubShards]shard

	feedsMu sync.RWMutex
	feeds   map[Key]map[*Feed]struct{} // by a Key without a session
}

type shard struct {
	mu     sync.Mutex
	topics map[Key]*topic
}

func newHub(node string, wantFor time.Duration) *hub {
	h := &hub{node: node, wantFor: wantFor, relay: noPeers{}, recheck: make(chan struct{}, 1), seed: maphash.MakeSeed(), feeds: map[Key]map[*Feed]struct{}{}}
	for i := range h.shards {
		h.shards[i].topics = map[Key]*topic{}
	}
	return h
}

func (h *hub) shard(key Key) *shard {
	return &h.shards[maphash.String(h.seed, key.Session)%hubShards]
}

// acquire returns the session's topic, which lives until each acquire has had
// its release.
func (h *hub) acquire(key Key) *topic {
	s := h.shard(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.topics[key]
	if t == nil {
		t = &topic{key: key}
		s.topics[key] = t
	}
	t.users++
	return t
}

func (h *hub) release(t *topic) {
	s := h.shard(t.key)
	s.mu.Lock()
	defer s.mu.Unlock()
	t.users--
	if t.users == 0 {
		delete(s.topics, t.key)
	}
}

// with calls fn with the session's topic locked, if there is one.
func (h *hub) with(key Key, fn func(*topic)) {
	s := h.shard(key)
	s.mu.Lock()
	t := s.topics[key]
	s.mu.Unlock()
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		fn(t)
	}
}

// advance takes news of a commit, which may be late, repeated or without its events.
func (h *hub) advance(head Head, events []*Event) {
	h.with(head.Key, func(t *topic) {
		t.advance(positionOf(head), events)
		h.askForFrames(t, false)
	})
	h.tellFeeds(Change{Head: head, After: head.Seq - int64(max(1, len(events)))})
}

func (h *hub) erase(head Head) {
	h.with(head.Key, func(t *topic) { t.erase(head.ID) })
	h.tellFeeds(Change{Head: head, Erased: true})
}

// askForFrames tells the node that runs the turn whether this one has followers.
// It asks once for each lease, or again if renew is set.
func (h *hub) askForFrames(t *topic, renew bool) {
	if t.live == 0 || t.leaseNode == h.node {
		return
	}
	w := want{key: t.key, id: t.id, token: t.live}
	switch {
	case len(t.followers) == 0 && t.asked == t.live:
		t.asked = 0
		w.withdrawn = true
	case len(t.followers) > 0 && (renew || t.asked != t.live):
		t.asked = t.live
		if t.frame != nil && t.frame.Token == t.live {
			w.have = t.frame.Number
		}
	default:
		return
	}
	h.relay.sendWant(t.leaseNode, w)
}

// A want is one node's wish for the frames of a lease that another holds.
type want struct {
	key       Key
	id, token int64
	have      int64 // the number of the newest frame it has
	withdrawn bool
}

func (h *hub) grant(node string, w want) {
	h.with(w.key, func(t *topic) {
		lease := t.lease(w.id, w.token)
		if lease == nil {
			return
		}
		if w.withdrawn {
			delete(lease.watchers, node)
			return
		}
		if lease.watchers == nil {
			lease.watchers = map[string]time.Time{}
		}
		lease.watchers[node] = time.Now().Add(h.wantFor)
		if t.frame != nil && t.frame.Token == w.token && t.frame.Number > w.have {
			h.relay.sendFrame(node, t.key, w.id, t.frame)
		}
	})
}
