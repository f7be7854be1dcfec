package keys

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/db"
)

// secretPrefix lets people and secret scanners recognize a key that we made.
const secretPrefix = "twk_"

const (
	selectKeys = `SELECT id, grants, created_at FROM api_keys `
	insertKey  = `INSERT INTO api_keys (id, hash, account, grants, created_at) VALUES ($1, $2, $3, $4, $5)`
)

// A Store is safe for concurrent use.
type Store struct {
	db         *db.DB
	configured []*Key
	byHash     map[string]*Key
	byID       map[string]*Key
}

// NewStore serves the database's keys and the config file's, which must be valid.
func NewStore(d *db.DB, fromConfig []Configured) *Store {
	s := &Store{db: d, byHash: map[string]*Key{}, byID: map[string]*Key{}}
	for i, entry := range fromConfig {
		key := entry.grant().key(fmt.Sprintf("config_%d", i+1))
		key.ReadOnly = true
		s.configured = append(s.configured, key)
		s.byHash[hash(entry.Key)] = key
		s.byID[key.ID] = key
	}
	return s
}

// Authenticate returns the key with this secret, or fault.Unauthorized.
func (s *Store) Authenticate(ctx context.Context, secret string) (*Key, error) {
	sum := hash(secret)
	if key, ok := s.byHash[sum]; ok {
		return key, nil
	}
	if !strings.HasPrefix(secret, secretPrefix) {
		return nil, errUnknown()
	}
	return s.readOne(ctx, selectKeys+`WHERE hash = $1`, sum)
}

// Get returns the key with this id, or fault.Unauthorized once it is revoked.
func (s *Store) Get(ctx context.Context, id string) (*Key, error) {
	if key, ok := s.byID[id]; ok {
		return key, nil
	}
	return s.readOne(ctx, selectKeys+`WHERE id = $1`, id)
}

// List returns an account's keys, or with "" every account's: the config
// file's first, then the stored ones, oldest first.
func (s *Store) List(ctx context.Context, account string) ([]*Key, error) {
	var list []*Key
	for _, key := range s.configured {
		if account == "" || key.Account == account {
			list = append(list, key)
		}
	}
	stored, err := s.read(ctx, selectKeys+`WHERE account = $1 OR $1 = '' ORDER BY created_at, id`, account)
	return append(list, stored...), err
}

// Create stores a new key. Its secret cannot be had again.
func (s *Store) Create(ctx context.Context, grant Grant) (key *Key, secret string, err error) {
	if err := grant.validate(); err != nil {
		return nil, "", err
	}
	key, secret, row := newKey(grant)
	if _, err := s.db.Exec(ctx, insertKey, row...); err != nil {
		return nil, "", err
	}
	return key, secret, nil
}

// Bootstrap makes the first run's admin key. One call for each database returns
// its secret, and every other returns "".
func (s *Store) Bootstrap(ctx context.Context) (secret string, err error) {
	key, newSecret, row := newKey(Grant{Label: "first run", User: "admin", Admin: true, Scopes: AllScopes()})
	err = s.db.Tx(ctx, func(ctx context.Context, tx *sql.Tx) error {
		const claimFirstKey = `INSERT INTO settings (name, value) VALUES ('first_key', $1) ON CONFLICT DO NOTHING`
		claim, err := tx.ExecContext(ctx, claimFirstKey, key.ID)
		if err != nil {
			return err
		}
		inserted, err := claim.RowsAffected()
		if inserted == 0 {
			return err // nil if an earlier call made the key
		}
		secret = newSecret
		_, err = tx.ExecContext(ctx, insertKey, row...)
		return err
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// Revoke ends a stored key of this account, or with "" of any account.
func (s *Store) Revoke(ctx context.Context, account, id string) error {
	key := s.byID[id]
	if key != nil && (account == "" || key.Account == account) {
		return fault.New(fault.Conflict, "key %s is in the config file; remove it there and restart", id)
	}
	missing := fault.New(fault.NotFound, "there is no key with that id; the list of keys gives each one's id")
	if !namePattern.MatchString(id) {
		return missing
	}
	removed, err := s.db.Exec(ctx, `DELETE FROM api_keys WHERE id = $1 AND (account = $2 OR $2 = '')`, id, account)
	if err == nil && removed == 0 {
		return missing
	}
	return err
}

func (s *Store) readOne(ctx context.Context, query, arg string) (*Key, error) {
	found, err := s.read(ctx, query, arg)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, errUnknown()
	}
	return found[0], nil
}

func (s *Store) read(ctx context.Context, query, arg string) (list []*Key, err error) {
	err = s.db.Rows(ctx, query, []any{arg}, func(rows *sql.Rows) error {
		var (
			id      string
			encoded []byte
			created int64
			grant   Grant
		)
		if err := rows.Scan(&id, &encoded, &created); err != nil {
			return err
		}
		if err := jsonx.Unmarshal(encoded, &grant); err != nil {
			return err
		}
		key := grant.key(id)
		key.CreatedAt = time.UnixMilli(created).UTC()
		list = append(list, key)
		return nil
	})
	return list, err
}

// newKey returns a new key, its secret and the arguments of insertKey.
func newKey(grant Grant) (key *Key, secret string, row []any) {
	key = grant.key("key_" + strings.ToLower(rand.Text()[:12]))
	key.CreatedAt = time.Now().UTC().Truncate(time.Millisecond)
	secret = secretPrefix + strings.ToLower(rand.Text()+rand.Text()[:14])
	return key, secret, []any{key.ID, hash(secret), key.Account, string(jsonx.Must(grant)), key.CreatedAt.UnixMilli()}
}

// hash needs no salt or stretching: a stored key has 200 random bits.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func errUnknown() error {
	return fault.New(fault.Unauthorized, "the API key is wrong or has been revoked; `turnway keys create` makes one")
}
