package channels

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/turnway/turnway/gateway/channel"

	"github.com/turnway/turnway/internal/db"
)

// A sender is one person on one channel. Their record outlives their session.
type sender struct {
	id       string
	heardAt  time.Time
	optedOut bool
}

// hash keeps addresses out of session ids and of the rows that are never erased.
func (s *Service) hash(c *Channel, address string) string {
	if address == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(s.db.ID + "\x00" + c.ID + "\x00" + address))
	return hex.EncodeToString(sum[:16])
}

// identify returns the id of the sender at an address, known or not. One person
// may come with a phone number, a user id or both; but a number that comes with
// another user id than before has changed hands.
func (s *Service) identify(ctx context.Context, c *Channel, from channel.Address) (string, error) {
	phone := s.hash(c, from.Phone)
	userID := s.hash(c, from.UserID)
	id := cmp.Or(userID, phone)
	const query = `
		SELECT sender FROM channel_addresses
		WHERE address = $1 OR address = $2 AND (user_id = '' OR $1 = '')
		ORDER BY address = $1 DESC LIMIT 1`
	_, err := s.db.Row(ctx, query, []any{userID, phone}, &id)
	return id, err
}

// noteHeard records that a message came, and the addresses that it came from.
func (s *Service) noteHeard(ctx context.Context, c *Channel, id string, from channel.Address, at time.Time) error {
	const upsertSender = `
		INSERT INTO channel_senders (id, heard_at) VALUES ($1, $2)
		ON CONFLICT (id) DO UPDATE SET heard_at = excluded.heard_at
		WHERE channel_senders.heard_at < excluded.heard_at`
	const upsertAddress = `
		INSERT INTO channel_addresses (address, sender, user_id) VALUES ($1, $2, $3)
		ON CONFLICT (address) DO UPDATE SET sender = excluded.sender, user_id = excluded.user_id
		WHERE excluded.user_id <> ''`

	batch := []db.Statement{{SQL: upsertSender, Args: []any{id, at.UnixMilli()}}}
	for _, address := range []string{from.Phone, from.UserID} {
		if address != "" {
			args := []any{s.hash(c, address), id, s.hash(c, from.UserID)}
			batch = append(batch, db.Statement{SQL: upsertAddress, Args: args})
		}
	}
	_, err := s.db.Batch(ctx, batch)
	return err
}

func (s *Service) loadSender(ctx context.Context, id string) (sender, error) {
	var heardAt, optedOut int64
	_, err := s.db.Row(ctx, `SELECT heard_at, opted_out FROM channel_senders WHERE id = $1`, []any{id}, &heardAt, &optedOut)
	return sender{id: id, heardAt: time.UnixMilli(heardAt), optedOut: optedOut != 0}, err
}

// setConsent reports false if the sender has made a later choice.
func (s *Service) setConsent(ctx context.Context, id string, optedOut bool, at time.Time) (bool, error) {
	flag := 0
	if optedOut {
		flag = 1
	}
	const update = `UPDATE channel_senders SET opted_out = $2, consent_at = $3 WHERE id = $1 AND consent_at <= $3`
	changed, err := s.db.Exec(ctx, update, id, flag, at.UnixMilli())
	return changed > 0, err
}
