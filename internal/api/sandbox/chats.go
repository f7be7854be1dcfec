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
	seatsPerKey = 5
	idleTime    = 30 * time.Minute
	// memory is how long a discarded chat is told apart from one that never was.
	memory        = 7 * 24 * time.Hour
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

// takeSeat adds a chat's row. The unique index on seats holds the limit across nodes.
func (s *Service) takeSeat(ctx context.Context, caller *access.Caller, agentID string) (chat, error) {
	if err := s.discardClosed(ctx, "key_id", caller.ID); err != nil {
		return chat{}, err
	}
	id := session.NewID(session.SandboxPrefix)
	for seat := range seatsPerKey {
		taken, err := s.DB.Exec(ctx, `INSERT INTO sandboxes (session, account, agent, owner, key_id, seat, state, reported, expires_at)
			VALUES ($1, $2, $3, $4, $5, $6, 'active', 0, `+s.DB.Now()+` + $7) ON CONFLICT DO NOTHING`,
			id, caller.Account, agentID, caller.User, caller.ID, seat, idleTime.Milliseconds())
		if err != nil {
			return chat{}, err
		}
		if taken == 1 {
			return s.find(ctx, caller, id)
		}
	}
	seated, err := s.keysOf(ctx, `key_id = $1 AND seat IS NOT NULL`, caller.ID)
	if err != nil {
		return chat{}, err
	}
	ids := make([]string, len(seated))
	for i, key := range seated {
		ids[i] = key.Session
	}
	return chat{}, fault.New(LimitReached, "this key has %d active sandbox chats; end one with agents_chat_end", seatsPerKey).
		With("limit", seatsPerKey).With("session_ids", ids)
}

// find returns one of the caller's own chats, in any state.
func (s *Service) find(ctx context.Context, caller *access.Caller, id string) (chat, error) {
	missing := fault.New(fault.NotFound, "you have no sandbox chat %.80q; start one with agents_chat_start", id)
	if strings.ContainsRune(id, 0) { // which PostgreSQL refuses in text
		return chat{}, missing
	}
	c := chat{Key: stream.Key{Account: caller.Account, Session: id}}
	var expiresAt int64
	found, err := s.DB.Row(ctx, `SELECT agent, state, reported, expires_at FROM sandboxes WHERE session = $1 AND account = $2 AND owner = $3`,
		[]any{id, caller.Account, caller.User}, &c.Agent, &c.state, &c.reported, &expiresAt)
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
		WHERE session = $1 AND state = 'active' AND expires_at > `+now, id, idleTime.Milliseconds())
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
	return c, fault.New(SessionExpired, "the sandbox chat was idle for %.0f minutes and has been discarded; start another", idleTime.Minutes())
}

func errEnded() error {
	return fault.New(fault.NotFound, "the sandbox chat has been ended; start another with agents_chat_start")
}

func (s *Service) keysOf(ctx context.Context, condition, value string) (keys []stream.Key, err error) {
	err = s.DB.Rows(ctx, `SELECT account, agent, session FROM sandboxes WHERE `+condition+` ORDER BY expires_at`, []any{value}, func(rows *sql.Rows) error {
		var key stream.Key
		err := rows.Scan(&key.Account, &key.Agent, &key.Session)
		keys = append(keys, key)
		return err
	})
	return keys, err
}

// discardClosed erases the ended and idle chats that have this value in a column.
// A seat is freed last, so that what a crash leaves behind is found again.
func (s *Service) discardClosed(ctx context.Context, column, value string) error {
	due, err := s.keysOf(ctx, column+` = $1 AND seat IS NOT NULL AND (state <> 'active' OR expires_at <= `+s.DB.Now()+`)`, value)
	for i := 0; i < len(due) && err == nil; i++ {
		err = s.discard(ctx, due[i])
	}
	return err
}

func (s *Service) discard(ctx context.Context, key stream.Key) error {
	closed, err := s.DB.Exec(ctx, `UPDATE sandboxes SET state = CASE state WHEN 'active' THEN 'expired' ELSE state END
		WHERE session = $1 AND (state <> 'active' OR expires_at <= `+s.DB.Now()+`)`, key.Session)
	if closed == 0 {
		return err
	}
	head, err := s.Sessions.Log.Load(ctx, key)
	if err == nil {
		// A chat without events may still have a contact, which this deletes too.
		err = s.Engine.Erase(ctx, head)
	}
	if err == nil {
		_, err = s.DB.Exec(ctx, `UPDATE sandboxes SET seat = NULL WHERE session = $1`, key.Session)
	}
	return err
}

// KeepSweeping discards idle chats until ctx ends. Every node may run it.
func (s *Service) KeepSweeping(ctx context.Context) {
	for {
		if err := s.sweep(ctx); err != nil && ctx.Err() == nil {
			s.Logger.Warn("idle sandbox chats could not be discarded, and will be tried again", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(sweepInterval):
		}
	}
}

func (s *Service) sweep(ctx context.Context) error {
	for _, state := range []string{stateActive, stateEnded, "expired"} {
		if err := s.discardClosed(ctx, "state", state); err != nil {
			return err
		}
	}
	_, err := s.DB.Exec(ctx, `DELETE FROM sandboxes WHERE seat IS NULL AND expires_at < `+s.DB.Now()+` - $1`, memory.Milliseconds())
	return err
}
