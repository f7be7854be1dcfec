package stream

import (
	"crypto/sha256"
	"encoding/base64"

	"github.com/turnway/turnway/internal/db"
)

// The first statement of a commit writes the session's row, unless another commit came first.
const (
	insertSession = `
		INSERT INTO sessions (id, seq, stamp, status, checkpoint, lease_node, lease_token, live, wake_at,
			updated_at, created_at, account, agent, name, owner)
		VALUES ($1, $2, $3, $4, $5, NULLIF($6, ''), $7, $8, NULLIF(CAST($9 AS BIGINT), 0),
			$10, $10, $11, $12, $13, $14)
		ON CONFLICT DO NOTHING`
	updateSession = `
		UPDATE sessions SET seq = $2, stamp = $3, status = $4, checkpoint = $5, lease_node = NULLIF($6, ''),
			lease_token = $7, live = $8, wake_at = NULLIF(CAST($9 AS BIGINT), 0), updated_at = $10
		WHERE id = $1 AND stamp = $11`
)

// The others insert only if they find the commit's own stamp in that row. So all can
// be sent at once, and those of a commit in conflict change nothing.
const (
	insertEvent = `
		INSERT INTO events (session, seq, ts, type, data, private)
		SELECT id, $3, $4, $5, $6, $7 FROM sessions WHERE id = $1 AND stamp = $2`
	insertOutbox = `
		INSERT INTO outbox (session, seq)
		SELECT id, $3 FROM sessions WHERE id = $1 AND stamp = $2`
	insertTag = `
		INSERT INTO event_tags (session, tag, seq)
		SELECT id, $3, $4 FROM sessions WHERE id = $1 AND stamp = $2 ON CONFLICT DO NOTHING`
)

// maxPlainTagBytes is the longest tag that is stored without hashing.
const maxPlainTagBytes = 64

// statements returns the SQL that moves a session from base to head.
func (c Commit) statements(base, head Head) []db.Statement {
	statements := make([]db.Statement, 0, 2+len(c.Events))
	add := func(query string, args ...any) {
		statements = append(statements, db.Statement{SQL: query, Args: args})
	}
	now := head.UpdatedAt.UnixMilli()

	row := []any{
		head.ID, head.Seq, head.stamp, head.Status, string(head.Checkpoint),
		head.leaseNode, head.LeaseToken, head.liveToken(), millisOf(head.WakeAt), now,
	}
	if base.Seq == 0 {
		add(insertSession, append(row, head.Account, head.Agent, head.Session, head.Owner)...)
	} else {
		add(updateSession, append(row, base.stamp)...)
	}

	for i, draft := range c.Events {
		seq := base.Seq + int64(i) + 1
		add(insertEvent, head.ID, head.stamp, seq, now, draft.Type, string(draft.Data), draft.Private)
		if draft.Outgoing {
			add(insertOutbox, head.ID, head.stamp, seq)
		}
		for _, tag := range draft.Tags {
			add(insertTag, head.ID, head.stamp, storedTag(tag), seq)
		}
	}
	return statements
}

// storedTag fits any tag into an index row. Its first byte says whether it was hashed.
func storedTag(tag string) string {
	if len(tag) <= maxPlainTagBytes && isName(tag) {
		return "=" + tag
	}
	sum := sha256.Sum256([]byte(tag))
	return "#" + base64.RawStdEncoding.EncodeToString(sum[:])
}
