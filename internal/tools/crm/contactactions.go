package crm

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/base/fault"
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
	err := s.write(ctx, r.DryRun, func(ctx context.Context, tx transaction) error {
		return insertContact(ctx, tx, r.scope.Account, "", c)
	})
	return struct {
		Contact
		Created bool `json:"created"`
	}{Contact: c, Created: true}, err
}

func (s *Service) listContacts(ctx context.Context, r *request) (any, error) {
	// replace() is the test for a substring that both databases have. Every tag
	// list and search text holds a line feed, so that one matches them all.
	const page = `SELECT data FROM contacts WHERE account = $1 AND sandbox = 0 AND id > $2
		AND replace(tags, $3, '') <> tags AND replace(search, $4, '') <> search ORDER BY id LIMIT $5`
	tag := "\n"
	size := cmp.Or(int(r.Limit), defaultPageSize)
	if r.Tag != "" {
		tag = tagList(oneLine(r.Tag))
	}
	query := cmp.Or(strings.ToLower(oneLine(r.Query)), "\n")

	found, err := queryRecords[Contact](ctx, s.DB, page, r.scope.Account, r.Cursor, tag, query, size+1)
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
	whole.Opportunities, err = opportunitiesOf(ctx, s.DB, c.ID)
	if err != nil {
		return nil, err
	}
	if r.native {
		whole.Opportunities = whole.Opportunities[:min(shown, len(whole.Opportunities))]
	}
	const latestMeetings = `SELECT data FROM meetings WHERE contact = $1 ORDER BY starts_at DESC LIMIT $2`
	whole.Meetings, err = queryRecords[meeting](ctx, s.DB, latestMeetings, c.ID, shown)
	return whole, err
}

// editFields returns the edited contact, and the number of fields whose value changed.
func (s *Service) editFields(ctx context.Context, r *request, edit func(*Contact) error) (any, error) {
	var before map[string]any
	contact, err := s.change(ctx, refOf(r.scope), r.DryRun, func(c *Contact) error {
		before = c.Values()
		return edit(c)
	})
	return struct {
		Contact
		Updated int `json:"updated"`
	}{Contact: contact, Updated: countChanges(before, contact.Values())}, err
}

// countChanges counts the values that were added, replaced or removed.
func countChanges(before, after map[string]any) int {
	count := 0
	for name, value := range after {
		if !reflect.DeepEqual(before[name], value) {
			count++
		}
	}
	for name := range before {
		if after[name] == nil {
			count++
		}
	}
	return count
}

func (s *Service) updateContact(ctx context.Context, r *request) (any, error) {
	_, hasValue := r.given["value"]
	if (r.Field != "") != hasValue {
		return nil, fault.New(fault.InvalidRequest, "give field and value together; a value of null clears the field")
	}
	if len(r.changes()) == 0 {
		return nil, fault.New(fault.InvalidRequest,
			"there is nothing to change; give field and value, or any of name, company, email, phone and fields")
	}
	return s.editFields(ctx, r, r.setFields)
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
	return s.editFields(ctx, r, func(c *Contact) error {
		if source, _ := r.given["source"].(string); oneLine(source) != c.Source {
			c.Attribution = Attribution{} // it described the earlier source
		}
		return r.setFields(c)
	})
}

func (s *Service) addTags(ctx context.Context, r *request) (any, error) {
	var before int
	contact, err := s.change(ctx, refOf(r.scope), r.DryRun, func(c *Contact) error {
		before = len(c.Tags)
		return c.addTags(r.Tags)
	})
	return struct {
		Contact
		Added int `json:"added"`
	}{Contact: contact, Added: len(contact.Tags) - before}, err
}

func (s *Service) removeTags(ctx context.Context, r *request) (any, error) {
	var before int
	contact, err := s.change(ctx, refOf(r.scope), r.DryRun, func(c *Contact) error {
		before = len(c.Tags)
		c.removeTags(r.Tags)
		return nil
	})
	return struct {
		Contact
		Removed int `json:"removed"`
	}{Contact: contact, Removed: before - len(contact.Tags)}, err
}
