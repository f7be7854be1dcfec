package upload

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/stream"
)

// minChargedBytes is the least that a file counts for, so that bytes also bound the number of files.
const minChargedBytes = 32 << 10

func chargedSize(size int) int { return max(size, minChargedBytes) }

// A sessionQuota bounds the files of one session.
type sessionQuota struct {
	files int
	bytes int
}

// quotaConditions hold if the session, the agent, the account and the server have room
// for a file. roomFor gives their arguments.
var quotaConditions = []string{
	`(SELECT COUNT(*) < $4 AND COALESCE(SUM(size), 0) <= $5 FROM uploads WHERE session = $1)`,
	`(SELECT CAST(COALESCE(SUM(size), 0) AS BIGINT) <= $6 FROM upload_charges WHERE account = $2 AND agent = $3)`,
	`(SELECT CAST(COALESCE(SUM(size), 0) AS BIGINT) <= $7 FROM upload_charges WHERE account = $2)`,
	`(SELECT CAST(COALESCE(SUM(size), 0) AS BIGINT) <= $8 FROM upload_charges)`,
}

// roomFor returns who holds the file, and the most that each may hold without it.
func (s *Service) roomFor(head stream.Head, size int, perSession sessionQuota) []any {
	without := func(quota int64) int64 { return cmp.Or(quota, math.MaxInt64) - int64(chargedSize(size)) }
	return []any{
		head.ID, head.Account, head.Agent,
		perSession.files, perSession.bytes - size,
		without(s.Limits.AgentUploadBytes), without(s.Limits.AccountUploadBytes), without(s.Limits.UploadBytes),
	}
}

// whyRefused names the narrowest quota that has no room for a file.
func (s *Service) whyRefused(ctx context.Context, head stream.Head, size int, perSession sessionQuota) error {
	if _, err := s.Sessions.LoadByID(ctx, head.ID); err != nil {
		return err
	}

	var inSession, inAgent, inAccount, inServer bool
	query := `SELECT ` + strings.Join(quotaConditions, ", ")
	_, err := s.db.Row(ctx, query, s.roomFor(head, size, perSession), &inSession, &inAgent, &inAccount, &inServer)
	switch {
	case err != nil:
		return err
	case !inSession:
		return fault.New(fault.TooLarge, "a chat holds at most %d files and %d MB; start a new chat to send more",
			perSession.files, perSession.bytes>>20)
	case !inAgent:
		return errNoRoom(fault.RateLimited, "the agent", "limits.agentUploadBytes")
	case !inAccount:
		return errNoRoom(fault.RateLimited, "the agent's account", "limits.accountUploadBytes")
	}
	return errNoRoom(fault.Unavailable, "the server", "limits.uploadBytes")
}

// errNoRoom asks the client to wait until the files that no message has used are deleted.
func errNoRoom(code fault.Code, holder, setting string) error {
	return fault.New(code, "%s has no room for more files (%s); its operator can make some by erasing old sessions", holder, setting).
		With(fault.DetailLimit, setting).
		With(fault.DetailRetryAfter, int(unusedLifetime.Seconds()))
}
