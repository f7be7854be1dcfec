package crm

import (
	"context"

	"github.com/turnway/turnway/internal/knowledge"
)

const maxPassages = 20

// Knowledge searches agents' libraries, as knowledge.Base does.
type Knowledge interface {
	Search(ctx context.Context, q knowledge.Query) ([]knowledge.Passage, error)
}

func (s *Service) searchKnowledge(ctx context.Context, r *request) (any, error) {
	q := knowledge.Query{
		AgentID:   r.scope.AgentID,
		Text:      r.Query,
		Documents: r.scope.Documents,
		Limit:     int(r.Limit),
	}
	if r.Library != "" {
		library, err := knowledge.ParseLibrary(r.Library)
		if err != nil {
			return nil, err
		}
		q.Libraries = []string{library}
	}
	// A one-turn agent may have taken the id of another account's.
	if s.Knowledge == nil || !r.agentStored {
		return object{"passages": []knowledge.Passage{}}, nil
	}
	found, err := s.Knowledge.Search(ctx, q)
	return object{"passages": append([]knowledge.Passage{}, found...)}, err
}
