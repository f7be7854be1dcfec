package crm

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/fault"
)

const defaultPageSize = 50

func (s *Service) createContact(ctx context.Context, r *request) (any, error) {
	c := s.blankContact(false)
	if err := cmp.Or(r.setFields(&c), c.addTags(r.Tags)); err != nil {
		return nil, err
	}
	if c.Name+c.Company+c.Email+c.Phone == "" {
		return nil, fault.New(fault.InvalidRequest, "give the contact a name, company, email or phone")
	}
	return c, s.write(ctx, r.DryRun, func(ctx context.Context, tx transaction) error { return insert(ctx, tx, r.scope.Account, "", c) })
}

func (s *Service) listContacts(ctx context.Context, r *request) (any, error) {
	// replace() is the test for a substring that both databases have. Every tag
	// list and search text holds a line feed, so that one matches them all.
	const page = `SELECT data FROM contacts WHERE account = $1 AND sandbox = 0 AND id > $2
		AND replace(tags, $3, '') <> tags AND replace(search, $4, '') <> search ORDER BY id LIMIT $5`
	tag, size := "\n", cmp.Or(int(r.Limit), defaultPageSize)
	if r.Tag != "" {
		tag = tagList(oneLine(r.Tag))
	}
	found, err := records[Contact](ctx, s.DB, page, r.scope.Account, r.Cursor, tag, cmp.Or(strings.ToLower(oneLine(r.Query)), "\n"), size+1)
	if len(found) > size {
		return object{"contacts": found[:size], "next_cursor": found[size-1].ID}, err
	}
	return object{"contacts": found}, err
}

func (s *Service) getContact(ctx context.Context, r *request) (any, error) {
	c, found, err := s.find(ctx, refOf(r.scope))
	switch {
	case err != nil:
		return nil, err
	case r.Field != "":
		name := c.fieldName(r.Field)
		value := c.Values()[name]
		if value == "" {
			value = nil
		}
		return object{"field": name, "value": value, "found": value != nil}, nil
	case !found:
		return object{"found": false, "note": "nothing is on record about this person yet"}, nil
	}
	whole := struct {
		Contact
		Opportunities []opportunity `json:"opportunities"`
		Meetings      []meeting     `json:"meetings"`
	}{Contact: c}
	const shown = 10 // keeps the output within a tool's limit
	if whole.Opportunities, err = opportunitiesOf(ctx, s.DB, c.ID); err != nil {
		return nil, err
	}
	if r.native {
		whole.Opportunities = whole.Opportunities[:min(shown, len(whole.Opportunities))]
	}
	whole.Meetings, err = records[meeting](ctx, s.DB, `SELECT data FROM meetings WHERE contact = $1 ORDER BY starts_at DESC LIMIT $2`, c.ID, shown)
	return whole, err
}

func (s *Service) edit(ctx context.Context, r *request, edit func(*Contact) error) (any, error) {
	return s.change(ctx, refOf(r.scope), r.DryRun, edit)
}

func (s *Service) updateContact(ctx context.Context, r *request) (any, error) {
	_, hasValue := r.given["value"]
	if (r.Field != "") != hasValue {
		return nil, fault.New(fault.InvalidRequest, "give field and value together; a value of null clears the field")
	}
	if len(r.changes()) == 0 {
		return nil, fault.New(fault.InvalidRequest, "there is nothing to change; give field and value, or any of name, company, email, phone and fields")
	}
	return s.edit(ctx, r, r.setFields)
}

func (r *request) changes() map[string]any {
	changes := map[string]any{}
	maps.Copy(changes, r.Fields)
	for name := range new(Contact).builtIn() {
		if value, ok := r.given[name]; ok {
			changes[name] = value
		}
	}
	if r.Field != "" {
		changes[r.Field] = r.given["value"]
	}
	return changes
}

func (r *request) setFields(c *Contact) error {
	changes := r.changes()
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if err := c.set(name, changes[name]); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) registerLeadSource(ctx context.Context, r *request) (any, error) {
	return s.edit(ctx, r, func(c *Contact) error {
		if source, _ := r.given["source"].(string); oneLine(source) != c.Source {
			c.Attribution = Attribution{} // it described the earlier source
		}
		return r.setFields(c)
	})
}

func (s *Service) addTags(ctx context.Context, r *request) (any, error) {
	return s.edit(ctx, r, func(c *Contact) error { return c.addTags(r.Tags) })
}

func (s *Service) removeTags(ctx context.Context, r *request) (any, error) {
	return s.edit(ctx, r, func(c *Contact) error {
		for _, tag := range r.Tags {
			if i := slices.Index(c.Tags, oneLine(tag)); i >= 0 {
				c.Tags = slices.Delete(c.Tags, i, i+1)
			}
		}
		return nil
	})
}
