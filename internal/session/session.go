package session

import (
	"context"
	"errors"
	"sync"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/stream"
)

// A Session is a session as of one commit. It never changes, and is safe for concurrent use.
type Session struct {
	State
	Head stream.Head
	// Added holds that commit's events, if this node has just made it.
	Added []Entry

	store *Store
	// unstored means that Added came from Simulate, and is not in the log.
	unstored bool
	// window keeps the result of Window.
	window struct {
		sync.Mutex
		entries []Entry
	}
}

// Exists reports whether the session has an event.
func (s *Session) Exists() bool { return s.Seq > 0 }

// WithoutValues returns a copy for a reader that keeps it long. It lacks the inputs and
// the flow's variables, which may be large, so no commit may be based on it.
func (s *Session) WithoutValues() *Session {
	small := &Session{State: s.State, Head: s.Head, store: s.store}
	small.Inputs = nil
	small.Shared = nil
	small.Flow.Variables = nil
	small.Head.Checkpoint = nil
	return small
}

// ErrNotFound answers both for a session that does not exist and for one that
// the caller may not see.
func ErrNotFound() error {
	return fault.New(fault.NotFound, "no such session; check the agent and session ids, and that it is yours to see")
}

// Read returns up to limit stored events after a seq, and none only at the end.
func (s *Session) Read(ctx context.Context, after int64, limit int) ([]Entry, error) {
	events, err := s.store.Log.Read(ctx, s.Head, after, limit)
	if err != nil {
		return nil, notFoundIfErased(err)
	}
	return decodeAll(events)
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

func notFoundIfErased(err error) error {
	if errors.Is(err, stream.ErrErased) {
		return ErrNotFound()
	}
	return err
}

func decodeAll(events []*stream.Event) ([]Entry, error) {
	entries := make([]Entry, len(events))
	for i, event := range events {
		entry, err := Decode(event)
		if err != nil {
			return nil, err
		}
		entries[i] = entry
	}
	return entries, nil
}
