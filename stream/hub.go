package stream

import (
	"hash/maphash"
	"sync"
	"time"
)

const hubShards = 64

// The hub holds a topic for each session that this node follows or runs.
//
// Locks are taken in this order: a shard's or feedsMu, then a topic's or a Feed's,
// then the relay's. None is held during I/O.
type hub struct {
	node  string
	peers peers
	// subscriptionTTL is how long another node's frameRequest lasts unless it is renewed.
	subscriptionTTL time.Duration
	// pollNow asks for a poll at once.
	pollNow chan struct{}

	seed   maphash.Seed
	shards [hubShards]shard

	feedsMu sync.RWMutex
	feeds   map[Key]map[*Feed]struct{} // by a Key without a session
}

type shard struct {
	mu     sync.Mutex
	topics map[Key]*topic
}

func newHub(node string, subscriptionTTL time.Duration) *hub {
	h := &hub{
		node:            node,
		peers:           noPeers{},
		subscriptionTTL: subscriptionTTL,
		pollNow:         make(chan struct{}, 1),
		seed:            maphash.MakeSeed(),
		feeds:           map[Key]map[*Feed]struct{}{},
	}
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
	t.refs++
	return t
}

func (h *hub) release(t *topic) {
	s := h.shard(t.key)
	s.mu.Lock()
	defer s.mu.Unlock()
	t.refs--
	if t.refs == 0 {
		delete(s.topics, t.key)
	}
}

// withTopic calls fn with the session's topic locked, if there is one.
func (h *hub) withTopic(key Key, fn func(*topic)) {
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

// advance passes news of a commit to the session's topic and its agent's feeds.
func (h *hub) advance(head Head, events []*Event) {
	h.withTopic(head.Key, func(t *topic) {
		t.advance(positionOf(head), events)
		h.updateFrameRequest(t)
	})
	added := max(1, len(events)) // a large commit is announced without its events
	h.notifyFeeds(Change{Head: head, After: head.Seq - int64(added)})
}

func (h *hub) erase(head Head) {
	h.withTopic(head.Key, func(t *topic) { t.erase(head.ID) })
	h.notifyFeeds(Change{Head: head, Erased: true})
}
