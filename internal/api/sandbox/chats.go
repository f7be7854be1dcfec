package sandbox

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/stream"
)

const (
	maxChatsPerKey = 5
	idleTimeout    = 30 * time.Minute
	// rowRetention is how long a discarded chat is told apart from one that never was.
	rowRetention  = 7 * 24 * time.Hour
	sweepInterval = time.Minute

	stateActive = "active"
	stateEnded  = "ended"
)

// A chat is a row of the table sandboxes. Its times are by the database's clock.
type chat struct {
	stream.Key
	state     string
	reported  int64
	expiresAt time.Time
}

// insertChat adds a chat's row. Its column seat numbers a key's chats from 0, and a
// unique index on that holds the limit across nodes.
func (s *Service) insertChat(ctx context.Context, caller *access.Caller, agentID string) (chat, error) {
	if err := s.discardClosed(ctx, "key_id", caller.ID); err != nil {
		return chat{}, err
	}
	id := session.NewID(session.SandboxPrefix)
	insert := `INSERT INTO sandboxes (session, account, agent, owner, key_id, seat, state, reported, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, 'active', 0, ` + s.DB.Now() + ` + $7) ON CONFLICT DO NOTHING`
	for seat := range maxChatsPerKey {
		taken, err := s.DB.Exec(ctx, insert,
			id, caller.Account, agentID, caller.User, caller.ID, seat, idleTimeout.Milliseconds())
		if err != nil {
			return chat{}, err
		}
		if taken == 1 {
			return s.find(ctx, caller, id)
		}
	}

	active, err := s.keysOf(ctx, `key_id = $1 AND seat IS NOT NULL`, caller.ID)
	if err != nil {
		return chat{}, err
	}

	ids := make([]string, len(active))
	for i, key := range active {
		ids[i] = key.Session
	}
	return chat{}, fault.New(LimitReached,
		"this key has %d active sandbox chats; end one with agents_chat_end", maxChatsPerKey).
		With("limit", maxChatsPerKey).With("session_ids", ids)
}

// find returns one of the caller's own chats, in any state.
func (s *Service) find(ctx context.Context, caller *access.Caller, id string) (chat, error) {
	missing := fault.New(fault.NotFound, "you have no sandbox chat %.80q; start one with agents_chat_start", id)
	if strings.ContainsRune(id, 0) { // which PostgreSQL refuses in text
		return chat{}, missing
	}

	c := chat{Key: stream.Key{Account: caller.Account, Session: id}}
	var expiresAt int64
	const query = `SELECT agent, state, reported, expires_at FROM sandboxes
		WHERE session = $1 AND account = $2 AND owner = $3`
	args := []any{id, caller.Account, caller.User}
	found, err := s.DB.Row(ctx, query, args, &c.Agent, &c.state, &c.reported, &expiresAt)
	if err == nil && !found {
		err = missing
	}
	c.expiresAt = time.UnixMilli(expiresAt).UTC()
	return c, err
}

// resume returns an active chat, whose idle time starts again.
func (s *Service) resume(ctx context.Context, caller *access.Caller, id string) (chat, error) {
	if _, err := s.find(ctx, caller, id); err != nil {
		return chat{}, err
	}
	now := s.DB.Now()
	active, err := s.DB.Exec(ctx, `UPDATE sandboxes SET expires_at = `+now+` + $2
		WHERE session = $1 AND state = 'active' AND expires_at > `+now, id, idleTimeout.Milliseconds())
	if err != nil {
		return chat{}, err
	}

	c, err := s.find(ctx, caller, id)
	if err != nil || active == 1 {
		return c, err
	}
	if err := s.discardClosed(ctx, "session", id); err != nil {
		return c, err
	}
	if c.state == stateEnded {
		return c, errEnded()
	}
	return c, fault.New(SessionExpired,
		"the sandbox chat was idle for %.0f minutes and has been discarded; start another", idleTimeout.Minutes())
}

func errEnded() error {
	return fault.New(fault.NotFound, "the sandbox chat has been ended; start another with agents_chat_start")
}

func (s *Service) keysOf(ctx context.Context, condition, value string) (keys []stream.Key, err error) {
	query := `SELECT account, agent, session FROM sandboxes WHERE ` + condition + ` ORDER BY expires_at`
	err = s.DB.Rows(ctx, query, []any{value}, func(rows *sql.Rows) error {
		var key stream.Key
		err := rows.Scan(&key.Account, &key.Agent, &key.Session)
		keys = append(keys, key)
		return err
	})
	return keys, err
}
