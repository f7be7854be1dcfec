package sandbox

import (
	"context"
	"time"

	"github.com/turnway/turnway/stream"
)

// KeepSweeping discards idle chats until ctx ends. Every node may run it.
func (s *Service) KeepSweeping(ctx context.Context) {
	for {
		err := s.sweep(ctx)
		if err != nil && ctx.Err() == nil {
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
	query := `DELETE FROM sandboxes WHERE seat IS NULL AND expires_at < ` + s.DB.Now() + ` - $1`
	_, err := s.DB.Exec(ctx, query, rowRetention.Milliseconds())
	return err
}

// discardClosed erases the ended and idle chats that have this value in a column.
// The column seat is cleared last, so that what a crash leaves behind is found again.
func (s *Service) discardClosed(ctx context.Context, column, value string) error {
	closed := column + ` = $1 AND seat IS NOT NULL AND (state <> 'active' OR expires_at <= ` + s.DB.Now() + `)`
	due, err := s.keysOf(ctx, closed, value)
	if err != nil {
		return err
	}
	for _, key := range due {
		if err := s.discard(ctx, key); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) discard(ctx context.Context, key stream.Key) error {
	closed, err := s.DB.Exec(ctx, `UPDATE sandboxes SET state = CASE state WHEN 'active' THEN 'expired' ELSE state END
		WHERE session = $1 AND (state <> 'active' OR expires_at <= `+s.DB.Now()+`)`, key.Session)
	if closed == 0 {
		return err
	}

	head, err := s.Sessions.Log.Load(ctx, key)
	if err != nil {
		return err
	}
	// A chat without events may still have a contact, which this deletes too.
	if err := s.Engine.Erase(ctx, head); err != nil {
		return err
	}
	_, err = s.DB.Exec(ctx, `UPDATE sandboxes SET seat = NULL WHERE session = $1`, key.Session)
	return err
}
