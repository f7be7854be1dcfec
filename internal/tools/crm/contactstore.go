package crm

import (
	"cmp"
	"context"
	"strings"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/store/db"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/stream"
)

const (
	contactByID     = `SELECT data FROM contacts WHERE account = $1 AND id = $2`
	contactByOrigin = `SELECT data FROM contacts WHERE account = $1 AND origin = $2`
)

// A Lead is the made-up person of a sandbox chat.
type Lead struct {
	Name, Company, Phone, Email string
	Tags                        []string
}

// A contactRef names a contact by its id or, with none, by what it was made for.
type contactRef struct {
	account, id, origin string
	sandbox             bool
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
		return key("sandbox", agentID, sessionID)
	}
	return key("session", agentID, sessionID)
}

// ContactForSender returns the contact of a channel's sender, making it on
// first sight. The name and phone fill only fields that are empty.
func (s *Service) ContactForSender(ctx context.Context, account, channel, senderID, name, phone string) (Contact, error) {
	if senderID == "" {
		return Contact{}, fault.New(fault.InvalidRequest, "the message has no sender")
	}
	ref := contactRef{account: account, origin: key("sender", channel, senderID)}
	learn := func(c *Contact) bool {
		named := fill(&c.Name, name)
		numbered := fill(&c.Phone, phone)
		return named || numbered
	}
	if c, found, err := s.find(ctx, ref); err != nil || found && !learn(&c) {
		return c, err
	}
	return s.change(ctx, ref, false, func(c *Contact) error {
		learn(c)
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
	if err := cmp.Or(c.set("name", lead.Name), c.set("company", lead.Company), c.set("phone", lead.Phone), c.set("email", lead.Email), c.addTags(lead.Tags)); err != nil {
		return Contact{}, err
	}
	origin := sessionOrigin(scope.AgentID, scope.SessionID, true)
	return c, s.write(ctx, false, func(ctx context.Context, tx transaction) error { return insert(ctx, tx, scope.Account, origin, c) })
}

// Forgetting is the stream.Cleanup by which a later session with the same id
// inherits no contact, seller or slot. A real contact stays on record.
func Forgetting(k stream.Key) []db.Statement {
	live := []any{k.Account, sessionOrigin(k.Agent, k.Session, false)}
	sandbox := []any{k.Account, sessionOrigin(k.Agent, k.Session, true)}
	return []db.Statement{
		{SQL: `DELETE FROM contacts WHERE account = $1 AND origin = $2`, Args: sandbox},
		{SQL: `UPDATE contacts SET origin = NULL WHERE account = $1 AND origin = $2`, Args: live},
		{SQL: `DELETE FROM slots WHERE account = $1 AND holder = $2`, Args: live},
		{SQL: `DELETE FROM assignments WHERE account = $1 AND holder = $2`, Args: live},
	}
}

// ForgetAgent does what Forgetting does, for every session of an agent that was deleted.
func (s *Service) ForgetAgent(ctx context.Context, account, agentID string) error {
	sessions := func(sandbox bool) []any {
		return []any{account, strings.TrimSuffix(sessionOrigin(agentID, "", sandbox), `""]`)}
	}
	const prefix = `, 1, length(CAST($2 AS TEXT))) = $2`
	_, err := s.DB.Batch(ctx, []db.Statement{
		{SQL: `DELETE FROM contacts WHERE account = $1 AND substr(origin` + prefix, Args: sessions(true)},
		{SQL: `UPDATE contacts SET origin = NULL WHERE account = $1 AND substr(origin` + prefix, Args: sessions(false)},
		{SQL: `DELETE FROM slots WHERE account = $1 AND agent = $2`, Args: []any{account, agentID}},
		{SQL: `DELETE FROM assignments WHERE account = $1 AND substr(holder` + prefix, Args: sessions(false)},
	})
	return err
}

func (s *Service) blankContact(sandbox bool) Contact {
	return Contact{ID: s.newID("con"), Tags: []string{}, Fields: map[string]any{}, Sandbox: sandbox, CreatedAt: s.stamp(), UpdatedAt: s.stamp()}
}

// find reports a missing contact as an error only if ref has an id.
func (s *Service) find(ctx context.Context, ref contactRef) (Contact, bool, error) {
	return lookUp(ctx, s.DB, ref, "")
}

func lookUp(ctx context.Context, from source, ref contactRef, suffix string) (Contact, bool, error) {
	query := contactByID
	value := ref.id
	if ref.id == "" {
		query = contactByOrigin
		value = ref.origin
	}
	found, err := records[Contact](ctx, from, query+suffix, ref.account, value)
	switch {
	case err != nil || len(found) == 0 && ref.id == "":
		return Contact{}, false, err
	case len(found) == 0:
		return Contact{}, false, fault.New(fault.NotFound, "there is no contact %.80q in this account", ref.id)
	case found[0].Sandbox && !ref.sandbox:
		return Contact{}, false, fault.New(fault.Forbidden, "%s is a sandbox contact; only its own sandbox chat can use it", ref.id)
	case !found[0].Sandbox && ref.sandbox:
		return Contact{}, false, fault.New(fault.Forbidden, "a sandbox chat cannot use a real contact")
	}
	return found[0], true, nil
}

// claim returns the contact, locked until tx ends, and makes it if ref has no
// id and there is none yet.
func (s *Service) claim(ctx context.Context, tx transaction, ref contactRef) (Contact, error) {
	if ref.id == "" && ref.origin != "" {
		if err := insert(ctx, tx, ref.account, ref.origin, s.blankContact(ref.sandbox)); err != nil {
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

func (s *Service) change(ctx context.Context, ref contactRef, simulated bool, edit func(*Contact) error) (c Contact, err error) {
	err = s.write(ctx, simulated, func(ctx context.Context, tx transaction) error {
		c, err = s.claim(ctx, tx, ref)
		if err != nil {
			return err
		}
		if err := edit(&c); err != nil {
			return err
		}
		if err := c.checkSize(); err != nil {
			return err
		}
		c.UpdatedAt = s.stamp()
		return tx.exec(ctx, `UPDATE contacts SET tags = $2, search = $3, data = $4 WHERE id = $1`, c.ID, tagList(c.Tags...), c.searchText(), encode(c))
	})
	return c, err
}

// insert does nothing if the account has a contact of this origin.
func insert(ctx context.Context, tx transaction, account, origin string, c Contact) error {
	if err := c.checkSize(); err != nil {
		return err
	}
	sandbox := 0
	if c.Sandbox {
		sandbox = 1
	}
	return tx.exec(ctx, `INSERT INTO contacts (id, account, origin, sandbox, tags, search, data) VALUES ($1, $2, NULLIF($3, ''), $4, $5, $6, $7)
		ON CONFLICT (account, origin) DO NOTHING`, c.ID, account, origin, sandbox, tagList(c.Tags...), c.searchText(), encode(c))
}

func tagList(tags ...string) string { return "\n" + strings.Join(tags, "\n") + "\n" }

func (c Contact) searchText() string {
	return strings.ToLower(tagList(c.Name, c.Company, c.Email, c.Phone))
}
