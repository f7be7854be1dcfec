package turn

import (
	"context"
	"fmt"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/db/vault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/stream"
)

// A sealer encrypts values that are stored beside an event and may hold secrets.
type sealer struct {
	vault *vault.Vault
	log   *stream.Log
}

// seal encrypts a value so that it opens only in session s. It returns nil for a nil value.
func seal[T any](with sealer, s *session.Session, value *T) []byte {
	if value == nil {
		return nil
	}
	return with.vault.Seal(jsonx.Must(value), sealContext(s))
}

// unseal decodes the value that was sealed beside the event at seq.
func (with sealer) unseal(ctx context.Context, s *session.Session, seq int64, into any) error {
	sealed, err := with.log.Private(ctx, s.Head, seq)
	if err != nil {
		return err
	}
	plain, err := with.vault.Unseal(sealed, sealContext(s))
	if err != nil {
		return fmt.Errorf("unseal event %d: %w", seq, err)
	}
	return jsonx.Unmarshal(plain, into)
}

// sealContext is part of the stored format: a value sealed under another text does not open.
func sealContext(s *session.Session) string {
	return fmt.Sprintf("session %q %q %q", s.Head.Account, s.Head.Agent, s.Head.Session)
}
