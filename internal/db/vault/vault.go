// Package vault encrypts the secrets that Turnway keeps in its database.
//
// Values are sealed with AES-256-GCM under one data key, which the database
// holds too. That alone keeps secrets out of sight in queries and table dumps.
// Only with a secretKey, which wraps the data key, is a copy of the whole
// database useless without it.
package vault

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/turnway/turnway/internal/db"
)

const (
	setting       = "data_key"
	plainPrefix   = "plain:"
	wrappedPrefix = "wrapped:"
	keyBytes      = 32
	// stretchRounds slows the guessing of a secretKey that a person chose.
	stretchRounds = 600_000
)

// A Vault is safe for concurrent use.
type Vault struct{ aead cipher.AEAD }

// Open loads the database's data key, making it on first use. A secretKey
// wraps it from then on, and every later Open needs the same one.
func Open(ctx context.Context, d *db.DB, secretKey string) (*Vault, error) {
	wrapper, err := newWrapper(d, secretKey)
	if err != nil {
		return nil, err
	}

	fresh := make([]byte, keyBytes)
	rand.Read(fresh)
	for {
		stored, err := d.Setting(ctx, setting, wrap(fresh, wrapper))
		if err != nil {
			return nil, err
		}
		key, err := unwrap(stored, wrapper)
		if err != nil {
			return nil, err
		}
		if wrapper == nil || strings.HasPrefix(stored, wrappedPrefix) {
			return newVault(key)
		}
		// A racing node may wrap it first; the next round checks whose secretKey won.
		const rewrap = `UPDATE settings SET value = $1 WHERE name = $2 AND value = $3`
		if _, err := d.Exec(ctx, rewrap, wrap(key, wrapper), setting, stored); err != nil {
			return nil, err
		}
	}
}

// Check reports whether Open would accept secretKey, and writes nothing.
func Check(ctx context.Context, d *db.DB, secretKey string) error {
	var stored string
	found, err := d.Row(ctx, `SELECT value FROM settings WHERE name = $1`, []any{setting}, &stored)
	if !found || err != nil {
		return err
	}
	wrapper, err := newWrapper(d, secretKey)
	if err == nil {
		_, err = unwrap(stored, wrapper)
	}
	return err
}

// newWrapper returns what seals the data key, or nil if there is no secretKey.
func newWrapper(d *db.DB, secretKey string) (*Vault, error) {
	if secretKey == "" {
		return nil, nil
	}
	stretched, err := pbkdf2.Key(sha256.New, secretKey, []byte(d.ID), stretchRounds, keyBytes)
	if err != nil {
		return nil, fmt.Errorf("secretKey: %w", err)
	}
	return newVault(stretched)
}

// Seal encrypts plain. The context says what the value is for; Unseal needs the
// same one, so a sealed value cannot be moved to another row.
func (v *Vault) Seal(plain []byte, context string) []byte {
	return v.aead.Seal(nil, nil, plain, []byte(context))
}

// Unseal reverses Seal.
func (v *Vault) Unseal(sealed []byte, context string) ([]byte, error) {
	plain, err := v.aead.Open(nil, nil, sealed, []byte(context))
	if err != nil {
		return nil, errors.New("a stored secret cannot be decrypted: it is damaged, or was saved for something else")
	}
	return plain, nil
}

func newVault(key []byte) (*Vault, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("data key: %w", err)
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Vault{aead: aead}, err
}

func wrap(key []byte, wrapper *Vault) string {
	if wrapper == nil {
		return plainPrefix + hex.EncodeToString(key)
	}
	return wrappedPrefix + hex.EncodeToString(wrapper.Seal(key, setting))
}

func unwrap(stored string, wrapper *Vault) ([]byte, error) {
	_, text, _ := strings.Cut(stored, ":")
	key, err := hex.DecodeString(text)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the database's data key is damaged: %w", err)
	case strings.HasPrefix(stored, plainPrefix):
		return key, nil
	case wrapper == nil:
		return nil, errors.New(
			"this database's secrets are locked with a secretKey, and none is set; " +
				"set secretKey in the config file, or TURNWAY_SECRET_KEY")
	}

	key, err = wrapper.Unseal(key, setting)
	if err != nil {
		return nil, errors.New(
			"secretKey is not the one that this database's secrets are locked with; " +
				"give every node the one that was set first")
	}
	return key, nil
}
