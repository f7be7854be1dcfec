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
	windowBytes  = 4 << 20
)

// Window returns the session's recent events, oldest first. It reads them once,
// and callers share them: append to the result, but do not change it.
func (s *Session) Window(ctx context.Context) ([]Entry, error) {
	s.window.Lock()
	defer s.window.Unlock()
	if s.window.entries == nil {
		stored := s.Head.Seq
		if !s.scratch {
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

// WindowThrough returns the window as it was at an earlier seq.
func (s *Session) WindowThrough(ctx context.Context, seq int64) (entries []Entry, err error) {
	turns, size := 0, 0
	full := func() bool { return turns >= windowTurns || size >= windowBytes || len(entries) >= windowEvents }
	for seq > 0 && !full() {
		// An exchange is two turns in three events.
		page, err := decodeAll(s.store.Log.ReadBack(ctx, s.Head, seq+1, max(32, (windowTurns-turns)*3/2)))
		if err != nil {
			return nil, err
		}
		for i := 0; i < len(page) && !full(); i++ {
			entries, size, seq = append(entries, page[i]), size+len(page[i].Data), page[i].Seq-1
			if isChatTurn(page[i]) {
				turns++
			}
		}
	}
	slices.Reverse(entries)
	return entries, nil
}

func isChatTurn(e Entry) bool {
	switch e.Payload.(type) {
	case *UserMessage, *AgentMessage, *HumanMessage:
		return true
	}
	return false
}
