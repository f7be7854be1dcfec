package crm

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
)

const maxOpportunities = 100

type opportunity struct {
	ID        string    `json:"id"`
	ContactID string    `json:"contact_id"`
	Title     string    `json:"title"`
	Stage     string    `json:"stage"`
	Value     float64   `json:"value"`
	Currency  string    `json:"currency"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

func (o opportunity) row() map[string]any {
	return object{
		"id":         o.ID,
		"title":      o.Title,
		"stage":      o.Stage,
		"value":      o.Value,
		"currency":   o.Currency,
		"created_at": o.CreatedAt.Format(time.RFC3339),
		"updated_at": o.UpdatedAt.Format(time.RFC3339),
	}
}

// opportunitiesOf returns a contact's opportunities, newest first.
func opportunitiesOf(ctx context.Context, from querier, contactID string) ([]opportunity, error) {
	const query = `SELECT data FROM opportunities WHERE contact = $1 ORDER BY ordinal DESC`
	return queryRecords[opportunity](ctx, from, query, contactID)
}

func (s *Service) stage(name string) (string, error) {
	stages := s.Config.stages()
	for _, stage := range stages {
		if name == "" || strings.EqualFold(stage, oneLine(name)) {
			return stage, nil
		}
	}
	return "", fault.At("stage", "%q is not one of %s", name, strings.Join(stages, ", "))
}

func (s *Service) createOpportunity(ctx context.Context, r *request) (any, error) {
	stage, err := s.stage(r.Stage)
	if err != nil {
		return nil, err
	}
	o := opportunity{
		ID:        s.newID("opp"),
		Stage:     stage,
		Currency:  strings.ToUpper(r.Currency),
		CreatedAt: s.timestamp(),
		UpdatedAt: s.timestamp(),
	}
	o.Value, _ = r.given["value"].(float64)

	err = s.write(ctx, r.DryRun, func(ctx context.Context, tx transaction) error {
		c, err := s.lockContact(ctx, tx, refOf(r.scope))
		if err != nil {
			return err
		}
		earlier, err := opportunitiesOf(ctx, tx, c.ID)
		if err != nil {
			return err
		}
		if len(earlier) >= maxOpportunities {
			return fault.New(fault.TooLarge, "a contact has at most %d opportunities", maxOpportunities)
		}

		o.ContactID = c.ID
		o.Title = cmp.Or(oneLine(r.Title), c.Company, c.Name, "Opportunity")
		const insert = `INSERT INTO opportunities (id, contact, ordinal, data) VALUES ($1, $2, $3, $4)`
		return tx.exec(ctx, insert, o.ID, c.ID, len(earlier), encode(o))
	})
	return struct {
		opportunity
		Created bool `json:"created"`
	}{opportunity: o, Created: true}, err
}

func (s *Service) moveStage(ctx context.Context, r *request) (any, error) {
	stage, err := s.stage(r.Stage)
	if err != nil {
		return nil, err
	}
	ref, err := s.opportunityOwner(ctx, r)
	if err != nil {
		return nil, err
	}

	var moved struct {
		opportunity
		PreviousStage string `json:"previous_stage"`
		Moved         bool   `json:"moved"`
	}
	err = s.write(ctx, r.DryRun, func(ctx context.Context, tx transaction) error {
		c, err := s.lockContact(ctx, tx, ref)
		if err != nil {
			return err
		}
		all, err := opportunitiesOf(ctx, tx, c.ID)
		if err != nil {
			return err
		}

		i := slices.IndexFunc(all, func(o opportunity) bool { return r.OpportunityID == "" || o.ID == r.OpportunityID })
		if i < 0 && r.OpportunityID == "" {
			return fault.New(fault.NotFound, "the contact has no opportunity to move; create one first")
		}
		if i < 0 {
			return fault.New(fault.NotFound, "the contact has no opportunity %q", r.OpportunityID)
		}

		moved.opportunity = all[i]
		moved.PreviousStage = all[i].Stage
		moved.Moved = stage != moved.PreviousStage
		moved.Stage = stage
		moved.UpdatedAt = s.timestamp()
		return tx.exec(ctx, `UPDATE opportunities SET data = $2 WHERE id = $1`, moved.ID, encode(moved.opportunity))
	})
	return moved, err
}

// opportunityOwner lets an MCP caller name an opportunity without its contact.
func (s *Service) opportunityOwner(ctx context.Context, r *request) (ref contactRef, err error) {
	ref = refOf(r.scope)
	if r.native || ref.id != "" {
		return ref, nil
	}
	if r.OpportunityID == "" {
		return ref, fault.New(fault.InvalidRequest, "give opportunity_id, or contact_id for that contact's newest opportunity")
	}

	const owner = `SELECT c.id FROM opportunities o JOIN contacts c ON c.id = o.contact WHERE c.account = $1 AND o.id = $2`
	ref.id, err = queryString(ctx, s.DB, owner, ref.account, r.OpportunityID)
	if err == nil && ref.id == "" {
		err = fault.New(fault.NotFound, "there is no opportunity %q in this account", r.OpportunityID)
	}
	return ref, err
}
