package turn

import (
	"context"

	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/stream"
)

// Contacts keeps what is known of the people behind sessions. It must be safe for concurrent use.
type Contacts interface {
	// Find returns a session's contact. A session that has none gets an empty one.
	Find(ctx context.Context, scope tools.Scope) (Contact, error)
	// ForgetSession returns the statements that unlink a session from its contact.
	// They run in the transaction that erases the session.
	ForgetSession(key stream.Key) []db.Statement
	// ForgetAgent unlinks every session of a deleted agent.
	ForgetAgent(ctx context.Context, account, agentID string) error
}

// A Contact is what a flow may test of the person behind a session.
type Contact struct {
	Tags   []string
	Values map[string]any
}
