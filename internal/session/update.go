package session

import (
	"context"
	"errors"
	"sync"

	"github.com/turnway/turnway/stream"
)

// Update lets decide add events to the session, and commits them. If the session
// has moved on from base, decide is called again with its new state, so it must
// have no other effect. If it adds nothing, the session it saw is returned.
// This node's other writers of the session wait meanwhile, so decide must not call Update.
//
// holder, if set, fences the commit. If the commit starts a turn, Update returns
// its lease.
func (st *Store) Update(
	ctx context.Context, base *Session, holder *stream.Lease, decide func(*Tx) error,
) (*Session, *stream.Lease, error) {
	key := base.Head.Key
	lock := st.lockWriter(key)
	defer st.unlockWriter(key, lock)
	base = lock.newest(base)

	for {
		tx := begin(base)
		if err := decide(tx); err != nil {
			return nil, nil, err
		}
		if len(tx.drafts) == 0 {
			return &Session{State: base.State, Head: base.Head, store: st}, nil, nil
		}

		committed, lease, err := st.commit(tx, holder)
		if err == nil {
			lock.last = committed
			return committed, lease, nil
		}
		if !errors.Is(err, stream.ErrConflict) {
			return nil, nil, err
		}

		base, err = st.reload(ctx, base)
		if err != nil {
			return nil, nil, err
		}
	}
}

func (st *Store) commit(tx *Tx, holder *stream.Lease) (*Session, *stream.Lease, error) {
	commit := stream.Commit{Events: tx.drafts, Time: tx.Now, Index: tx.index(), Holder: holder}
	head, lease, err := st.Log.Append(tx.Base.Head, commit)
	if err != nil {
		return nil, nil, err
	}
	st.signalOutgoing(tx.drafts)
	return &Session{State: tx.State, Head: head, Added: tx.entries, store: st}, lease, nil
}

// reload reads a session again. It fails with ErrNotFound if that one has been erased,
// even if another now has its key.
func (st *Store) reload(ctx context.Context, old *Session) (*Session, error) {
	current, err := st.Load(ctx, old.Head.Key)
	if err != nil {
		return nil, err
	}
	if old.Exists() && current.Head.ID != old.Head.ID {
		return nil, ErrNotFound()
	}
	return current, nil
}

// Simulate is Update without the commit: the result exists only in memory.
func (s *Session) Simulate(decide func(*Tx) error) (*Session, error) {
	tx := begin(s)
	if err := decide(tx); err != nil {
		return nil, err
	}
	return &Session{State: tx.State, Head: s.Head, Added: tx.entries, store: s.store, unstored: true}, nil
}

// A writerLock makes this node's writers of one session go one at a time, where they
// would otherwise fail each other's commits.
type writerLock struct {
	sync.Mutex
	// refs counts those who hold it or wait for it. It is guarded by Store.mu.
	refs int
	// last is what the previous holder committed, which spares the next a read.
	last *Session
}

// newest returns base, or a later state of it that the previous holder committed.
func (l *writerLock) newest(base *Session) *Session {
	if l.last != nil && l.last.Head.ID == base.Head.ID && l.last.Seq > base.Seq {
		return l.last
	}
	return base
}

func (st *Store) lockWriter(key stream.Key) *writerLock {
	st.mu.Lock()
	lock := st.writers[key]
	if lock == nil {
		lock = new(writerLock)
		st.writers[key] = lock
	}
	lock.refs++
	st.mu.Unlock()
	lock.Lock()
	return lock
}

func (st *Store) unlockWriter(key stream.Key, lock *writerLock) {
	lock.Unlock()
	st.mu.Lock()
	defer st.mu.Unlock()
	lock.refs--
	if lock.refs == 0 {
		delete(st.writers, key)
	}
}
