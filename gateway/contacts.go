package gateway

import (
	"context"

	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/crm"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/stream"
)

// crmContacts implements turn.Contacts and channels.Contacts with the built-in CRM.
type crmContacts struct {
	crm *crm.Service
}

func (c crmContacts) Find(ctx context.Context, scope tools.Scope) (turn.Contact, error) {
	contact, _, err := c.crm.SessionContact(ctx, scope)
	if err != nil {
		return turn.Contact{}, err
	}
	return turn.Contact{Tags: contact.Tags, Values: contact.Values()}, nil
}

func (c crmContacts) ForgetSession(key stream.Key) []db.Statement {
	return crm.Forgetting(key)
}

func (c crmContacts) ForgetAgent(ctx context.Context, account, agentID string) error {
	return c.crm.ForgetAgent(ctx, account, agentID)
}

func (c crmContacts) ForSender(ctx context.Context, account, channelID, senderID, name, phone string) (string, error) {
	contact, err := c.crm.ContactForSender(ctx, account, channelID, senderID, name, phone)
	return contact.ID, err
}
