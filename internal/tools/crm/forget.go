package crm

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/stream"
)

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

// keepSession makes an erasure of the session wait until tx ends. A headID of 0 means no session.
func (s *Service) keepSession(ctx context.Context, tx *sql.Tx, headID int64) error {
	if headID == 0 {
		return nil
	}
	err := s.Sessions.Keep(ctx, tx, headID)
	if errors.Is(err, stream.ErrErased) {
		return fault.New(fault.NotFound, "the conversation has been erased")
	}
	return err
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
