package crm

import (
	"cmp"
	"context"
	"strings"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/tools"
)

const (
	contactByID     = `SELECT data FROM contacts WHERE account = $1 AND id = $2`
	contactByOrigin = `SELECT data FROM contacts WHERE account = $1 AND origin = $2`
)

// A Lead is the made-up person of a sandbox chat.
type Lead struct {
	Name    string
	Company string
	Phone   string
	Email   string
	Tags    []string
}

// A contactRef names a contact by its id or, with none, by what it was made for.
type contactRef struct {
	account string
	id      string
	origin  string
	sandbox bool
}

func refOf(s tools.Scope) contactRef {
	ref := contactRef{account: s.Account, id: s.ContactID, sandbox: s.Sandbox}
	if s.SessionID != "" {
		ref.origin = sessionOrigin(s.AgentID, s.SessionID, s.Sandbox)
	}
	return ref
}

func sessionOrigin(agentID, sessionID string, sandbox bool) string {
	if sandbox {
		return joinKey("sandbox", agentID, sessionID)
	}
	return joinKey("session", agentID, sessionID)
}

// ContactForSender returns the contact of a channel's sender, making it on
// first sight. The name and phone fill only fields that are empty.
func (s *Service) ContactForSender(ctx context.Context, account, channel, senderID, name, phone string) (Contact, error) {
	if senderID == "" {
		return Contact{}, fault.New(fault.InvalidRequest, "the message has no sender")
	}
	ref := contactRef{account: account, origin: joinKey("sender", channel, senderID)}
	fillIn := func(c *Contact) (changed bool) {
		nameChanged := fillIfEmpty(&c.Name, name)
		phoneChanged := fillIfEmpty(&c.Phone, phone)
		return nameChanged || phoneChanged
	}

	c, found, err := s.find(ctx, ref)
	if err != nil {
		return c, err
	}
	if found {
		if changed := fillIn(&c); !changed {
			return c, nil
		}
	}
	return s.change(ctx, ref, false, func(c *Contact) error {
		fillIn(c)
		return nil
	})
}

// SessionContact returns a session's contact, if it has one yet.
func (s *Service) SessionContact(ctx context.Context, scope tools.Scope) (Contact, bool, error) {
	return s.find(ctx, refOf(scope))
}

// NewSandboxContact makes a session's throwaway contact, which Forgetting
// deletes. Only a Scope with Sandbox set can use it.
func (s *Service) NewSandboxContact(ctx context.Context, scope tools.Scope, lead Lead) (Contact, error) {
	c := s.blankContact(true)
	err := cmp.Or(
		c.set("name", lead.Name),
		c.set("company", lead.Company),
		c.set("phone", lead.Phone),
		c.set("email", lead.Email),
		c.addTags(lead.Tags),
	)
	if err != nil {
		return Contact{}, err
	}

	origin := sessionOrigin(scope.AgentID, scope.SessionID, true)
	return c, s.write(ctx, false, func(ctx context.Context, tx transaction) error {
		return insertContact(ctx, tx, scope.Account, origin, c)
	})
}

func (s *Service) blankContact(sandbox bool) Contact {
	return Contact{
		ID:        s.newID("con"),
		Tags:      []string{},
		Fields:    map[string]any{},
		Sandbox:   sandbox,
		CreatedAt: s.timestamp(),
		UpdatedAt: s.timestamp(),
	}
}

// find reports a missing contact as an error only if ref has an id.
func (s *Service) find(ctx context.Context, ref contactRef) (Contact, bool, error) {
	return lookUp(ctx, s.DB, ref, "")
}

func lookUp(ctx context.Context, from querier, ref contactRef, suffix string) (Contact, bool, error) {
	query := contactByID
	value := ref.id
	if ref.id == "" {
		query = contactByOrigin
		value = ref.origin
	}

	found, err := queryRecords[Contact](ctx, from, query+suffix, ref.account, value)
	switch {
	case err != nil:
		return Contact{}, false, err
	case len(found) == 0 && ref.id == "":
		return Contact{}, false, nil
	case len(found) == 0:
		return Contact{}, false, fault.New(fault.NotFound, "there is no contact %.80q in this account", ref.id)
	case found[0].Sandbox && !ref.sandbox:
		return Contact{}, false, fault.New(fault.Forbidden, "%s is a sandbox contact; only its own sandbox chat can use it", ref.id)
	case !found[0].Sandbox && ref.sandbox:
		return Contact{}, false, fault.New(fault.Forbidden, "a sandbox chat cannot use a real contact")
	}
	return found[0], true, nil
}

// lockContact returns the contact, locked until tx ends, and makes it if ref has no
// id and there is none yet.
func (s *Service) lockContact(ctx context.Context, tx transaction, ref contactRef) (Contact, error) {
	if ref.id == "" && ref.origin != "" {
		if err := insertContact(ctx, tx, ref.account, ref.origin, s.blankContact(ref.sandbox)); err != nil {
			return Contact{}, err
		}
	}

	lock := "" // SQLite has one writer
	if s.DB.Postgres() {
		lock = " FOR UPDATE"
	}
	c, found, err := lookUp(ctx, tx, ref, lock)
	if err == nil && !found {
		err = fault.New(fault.NotFound, "this conversation has no contact")
	}
	return c, err
}

// change edits a contact in one transaction, and returns the result.
func (s *Service) change(ctx context.Context, ref contactRef, simulated bool, edit func(*Contact) error) (c Contact, err error) {
	err = s.write(ctx, simulated, func(ctx context.Context, tx transaction) error {
		c, err = s.lockContact(ctx, tx, ref)
		if err != nil {
			return err
		}
		if err := edit(&c); err != nil {
			return err
		}
		if err := c.checkSize(); err != nil {
			return err
		}

		c.UpdatedAt = s.timestamp()
		const update = `UPDATE contacts SET tags = $2, search = $3, data = $4 WHERE id = $1`
		return tx.exec(ctx, update, c.ID, tagList(c.Tags...), c.searchText(), encode(c))
	})
	return c, err
}

// insertContact does nothing if the account has a contact of this origin.
func insertContact(ctx context.Context, tx transaction, account, origin string, c Contact) error {
	if err := c.checkSize(); err != nil {
		return err
	}
	sandbox := 0
	if c.Sandbox {
		sandbox = 1
	}
	const insert = `INSERT INTO contacts (id, account, origin, sandbox, tags, search, data)
		VALUES ($1, $2, NULLIF($3, ''), $4, $5, $6, $7) ON CONFLICT (account, origin) DO NOTHING`
	return tx.exec(ctx, insert, c.ID, account, origin, sandbox, tagList(c.Tags...), c.searchText(), encode(c))
}

func tagList(tags ...string) string { return "\n" + strings.Join(tags, "\n") + "\n" }

func (c Contact) searchText() string {
	return strings.ToLower(tagList(c.Name, c.Company, c.Email, c.Phone))
}
