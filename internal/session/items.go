package session

import (
	"context"
	"encoding/json"
	"slices"
)

// The content of a very long session is cut to its end.
const (
	maxItems     = 2000
	maxItemBytes = 8 << 20
)

var contentTypes = []string{
	"user_message", "agent_message", "human_message", "tool_call", "tool_result",
	"review_request", "review_decision", "output", "error",
}

// Items returns the session's content: those of its events that are not
// bookkeeping. Events up to the seq `after` were left out.
func (s *Session) Items(ctx context.Context, v View) (items []json.RawMessage, after int64, err error) {
	items = []json.RawMessage{}
	after = s.Seq
	size := 0
	for after > 0 && len(items) < maxItems && size < maxItemBytes {
		limit := min(256, maxItems-len(items))
		events, err := s.store.Log.ReadBack(ctx, s.Head, after+1, limit)
		if err != nil {
			return nil, 0, notFoundIfErased(err)
		}

		for _, e := range events {
			after = e.Seq - 1
			if !slices.Contains(contentTypes, e.Type) {
				continue
			}
			item := v.Encode(e)
			if item != nil {
				items = append(items, item)
				size += len(item)
			}
		}
	}
	slices.Reverse(items)
	return items, after, nil
}
