package session

import (
	"context"
	"slices"
)

// A window is the end of a log: all that history and the model's context are
// drawn from, so that a turn costs the same however long its session is.
const (
	windowTurns  = 100
	windowEvents = 2000
	// WindowBytes is passed only by a window's oldest event.
	WindowBytes = 4 << 20
)

// Window returns the session's recent events, oldest first. It reads them once,
// and callers share them: append to the result, but do not change it.
func (s *Session) Window(ctx context.Context) ([]Entry, error) {
	s.window.Lock()
	defer s.window.Unlock()
	if s.window.entries == nil {
		stored := s.Head.Seq
		if !s.unstored {
			stored -= int64(len(s.Added))
		}
		entries, err := s.WindowThrough(ctx, stored)
		if err != nil {
			return nil, err
		}
		s.window.entries = append(entries, s.Added...)
	}
	return slices.Clip(s.window.entries), nil
}

// WindowThrough returns the window as it was at an earlier seq. It is shared as Window's is.
func (s *Session) WindowThrough(ctx context.Context, seq int64) ([]Entry, error) {
	return s.MeterWindow(ctx, seq, func(int) error { return nil })
}

// MeterWindow is WindowThrough for a reader with limits. After each page it calls allow
// with the bytes read so far, and it stops at an error.
func (s *Session) MeterWindow(ctx context.Context, seq int64, allow func(bytes int) error) ([]Entry, error) {
	if seq == 0 {
		return nil, nil
	}
	cached := s.store.windows.get(s.Head.ID)

	entries := make([]Entry, 0, len(cached)+8) // newest first, until it is reversed
	turns := 0
	size := 0
	full := func() bool {
		return turns >= windowTurns || size >= WindowBytes || len(entries) >= windowEvents
	}
	for seq > 0 && !full() {
		// A message and its answer are two turns in three events.
		limit := max(32, (windowTurns-turns)*3/2)
		page, err := s.pageThrough(ctx, seq, cached, limit)
		if err != nil {
			return nil, err
		}
		for i := len(page) - 1; i >= 0 && !full(); i-- {
			entries = append(entries, page[i])
			size += len(page[i].Data)
			seq = page[i].Seq - 1
			if isChatTurn(page[i]) {
				turns++
			}
		}
		if err := allow(size); err != nil {
			return nil, err
		}
	}
	slices.Reverse(entries)

	s.store.windows.put(s.Head.ID, entries, size+entryBytes*len(entries))
	return slices.Clip(entries), nil
}

// entryBytes is about what an Entry takes beside its data.
const entryBytes = 200

// pageThrough returns some events that end at seq, oldest first, from cached if it has that one.
func (s *Session) pageThrough(ctx context.Context, seq int64, cached []Entry, limit int) ([]Entry, error) {
	if len(cached) > 0 && seq >= cached[0].Seq {
		uncached := seq - cached[len(cached)-1].Seq
		if uncached <= 0 {
			return cached[:seq-cached[0].Seq+1], nil
		}
		limit = int(min(int64(limit), uncached))
	}

	events, err := s.store.Log.ReadBack(ctx, s.Head, seq+1, limit)
	if err != nil {
		return nil, notFoundIfErased(err)
	}
	page, err := decodeAll(events)
	slices.Reverse(page)
	return page, err
}

func isChatTurn(e Entry) bool {
	switch e.Payload.(type) {
	case *UserMessage, *AgentMessage, *HumanMessage:
		return true
	}
	return false
}
