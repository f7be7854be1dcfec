package crm

import (
	"context"

	"github.com/turnway/turnway/internal/tools"
)

// The collections that a session brings with it.
const (
	collectionContact       = "contact"
	collectionOpportunities = "opportunities"
)

// Collections implements objectquery.SessionCollections.
func (*Service) Collections() []string { return []string{collectionContact, collectionOpportunities} }

// SampleRow implements objectquery.SessionCollections.
func (*Service) SampleRow(collection string) map[string]any {
	if collection == collectionContact {
		return Contact{}.Values()
	}
	return opportunity{}.row()
}

// Rows implements objectquery.SessionCollections.
func (s *Service) Rows(ctx context.Context, collection string, scope tools.Scope) (rows []map[string]any, err error) {
	c, found, err := s.SessionContact(ctx, scope)
	if !found {
		return nil, err
	}
	if collection == collectionContact {
		return append(rows, c.Values()), nil
	}
	opportunities, err := opportunitiesOf(ctx, s.DB, c.ID)
	for _, o := range opportunities {
		rows = append(rows, o.row())
	}
	return rows, err
}
