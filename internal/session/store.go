package session

import (
	"context"
	"errors"
	"sync"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/stream"
)

// checkpointVersion must rise whenever the fold changes, so that states stored
// by other releases are rebuilt from their logs.
const checkpointVersion = 2

type checkpoint struct {
	Version int `json:"v"`
	State
}

// A Store reads and changes sessions. It is safe for concurrent use.
type Store struct {
	Log *stream.Log

	outgoing chan struct{}
	windows  windowCache

	mu      sync.Mutex
	writers map[stream.Key]*writerLock
}

// NewStore keeps sessions in log.
func NewStore(log *stream.Log) *Store {
	return &Store{Log: log, outgoing: make(chan struct{}, 1), writers: map[stream.Key]*writerLock{}}
}

// A Session is a session as of one commit, and never changes.
type Session struct {
	State
	Head stream.Head
	// Added holds that commit's events, if this node has just made it.
	Added []Entry

	store *Store
	// scratch is set where Added was never stored.
	scratch bool
	window  struct {
		sync.Mutex
		entries []Entry
	}
}

// Exists reports whether the session has an event.
func (s *Session) Exists() bool { return s.Seq > 0 }

// ErrNotFound answers both for a session that does not exist and for one that
// the caller may not see.
func ErrNotFound() error {
	return fault.New(fault.NotFound, "no such session; check the agent and session ids, and that it is yours to see")
}

// Load reads a session, which need not exist.
func (st *Store) Load(ctx context.Context, key stream.Key) (*Session, error) {
	head, err := st.Log.Load(ctx, key)
	if err != nil {
		return nil, err
	}
	return st.At(ctx, head)
}

// LoadByID reads the session with this Head.ID. It fails with ErrNotFound if the
// session has been erased.
func (st *Store) LoadByID(ctx context.Context, id int64) (*Session, error) {
	head, err := st.Log.LoadByID(ctx, id)
	if errors.Is(err, stream.ErrErased) {
		return nil, ErrNotFound()
	}
	if err != nil {
		return nil, err
	}
	return st.At(ctx, head)
}

// At returns the session as of head.
func (st *Store) At(ctx context.Context, head stream.Head) (*Session, error) {
	s := &Session{Head: head, store: st}
	var saved checkpoint
	if head.Seq > 0 && jsonx.Unmarshal(head.Checkpoint, &saved) == nil && saved.Version == checkpointVersion {
		s.State = saved.State
		s.Seq = head.Seq
	}
	for s.Seq < head.Seq {
		entries, err := s.Read(ctx, s.Seq, 1000)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			s.Apply(e)
		}
	}
	return s, nil
}

// Read returns up to limit stored events after a seq, and none only at the end.
func (s *Session) Read(ctx context.Context, after int64, limit int) ([]Entry, error) {
	return decodeAll(s.store.Log.Read(ctx, s.Head, after, limit))
}

// Find returns the first stored event with a tag. Its Seq is 0 if there is none.
func (s *Session) Find(ctx context.Context, tag string) (Entry, error) {
	seq, err := s.store.Log.Find(ctx, s.Head, tag)
	if seq == 0 {
		return Entry{}, err
	}
	return s.Entry(ctx, seq)
}

// Entry returns the stored event with this seq, which must be the session's.
func (s *Session) Entry(ctx context.Context, seq int64) (Entry, error) {
	entries, err := s.Read(ctx, seq-1, 1)
	if err != nil {
		return Entry{}, err
	}
	return entries[0], nil
}

func decodeAll(events []*stream.Event, err error) ([]Entry, error) {
	if errors.Is(err, stream.ErrErased) {
		return nil, ErrNotFound()
	}
	entries := make([]Entry, len(events))
	for i := 0; i < len(events) && err == nil; i++ {
		entries[i], err = Decode(events[i])
	}
	return entries, err
}

// Update lets decide add events to the session, and commits them. If the session
// has moved on from base, decide is called again with its new state, so it must
// have no other effect. If it adds nothing, the session it saw is returned.
//
// holder, if set, fences the commit. If the commit starts a turn, Update returns
// its lease.
func (st *Store) Update(ctx context.Context, base *Session, holder *stream.Lease, decide func(*Tx) error) (*Session, *stream.Lease, error) {
	key := base.Head.Key
	lock := st.lockWriter(key)
	defer st.unlockWriter(key, lock)
	if last := lock.last; last != nil && last.Seq > base.Seq && last.Head.ID == base.Head.ID {
		base = last
	}
	for stale := false; ; stale = true {
		if stale {
			current, err := st.Load(ctx, key)
			if err != nil {
				return nil, nil, err
			}
			if base.Exists() && current.Head.ID != base.Head.ID {
				return nil, nil, ErrNotFound()
			}
			base = current
		}
		tx := begin(base)
		if err := decide(tx); err != nil {
			return nil, nil, err
		}
		if len(tx.drafts) == 0 {
			return &Session{State: base.State, Head: base.Head, store: st}, nil, nil
		}
		head, lease, err := st.Log.Append(base.Head, stream.Commit{Events: tx.drafts, Time: tx.Now, Index: tx.index(), Holder: holder})
		if err == nil {
			st.signalOutgoing(tx.drafts)
			lock.last = &Session{State: tx.State, Head: head, Added: tx.entries, store: st}
			return lock.last, lease, nil
		}
		if !errors.Is(err, stream.ErrConflict) {
			return nil, nil, err
		}
	}
}

// Imagine is Update without the commit: the result exists only in memory.
func (s *Session) Imagine(decide func(*Tx) error) (*Session, error) {
	tx := begin(s)
	if err := decide(tx); err != nil {
		return nil, err
	}
	return &Session{State: tx.State, Head: s.Head, Added: tx.entries, store: s.store, scratch: true}, nil
}

// A writerLock makes this node's writers of one session take turns, where they
// would otherwise fail each other's commits.
type writerLock struct {
	sync.Mutex
	users int
	// last is what the previous holder committed, which spares the next a read.
	last *Session
}

func (st *Store) lockWriter(key stream.Key) *writerLock {
	st.mu.Lock()
	lock := st.writers[key]
	if lock == nil {
		lock = new(writerLock)
		st.writers[key] = lock
	}
	lock.users++
	st.mu.Unlock()
	lock.Lock()
	return lock
}

func (st *Store) unlockWriter(key stream.Key, lock *writerLock) {
	lock.Unlock()
	st.mu.Lock()
	defer st.mu.Unlock()
	lock.users--
	if lock.users == 0 {
		delete(st.writers, key)
	}
}
