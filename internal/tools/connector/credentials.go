package connector

import (
	"context"
	"errors"
	"strings"

	"github.com/turnway/turnway/internal/base/egress"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/remote"

	"golang.org/x/net/http/httpguts"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/internal/db/vault"
)

var errNoCredential = errors.New("the session's owner has stored no credential for this connector at its present URL")

// Credentials keeps users' own tokens for connectors, encrypted. A token is
// sent only to the origin it was saved for.
type Credentials struct {
	db    *db.DB
	vault *vault.Vault
}

// NewCredentials returns the store in d.
func NewCredentials(d *db.DB, v *vault.Vault) *Credentials { return &Credentials{db: d, vault: v} }

// Put stores or replaces the user's bearer token for a connector.
func (c *Credentials) Put(ctx context.Context, account, user, agentID string, def tools.Definition, token string) error {
	token = strings.TrimSpace(token)
	scheme, rest, hasScheme := strings.Cut(token, " ")
	if hasScheme && strings.EqualFold(scheme, "Bearer") {
		token = strings.TrimSpace(rest)
	}
	origin, err := egress.Origin(def.URL)
	switch {
	case def.Type != tools.TypeConnectors || err != nil:
		return fault.New(fault.InvalidRequest, "%s is not a connector, so it takes no credential", def.Name)
	case user == "":
		return fault.New(fault.Forbidden, "only a user can store a credential")
	case len(token) < remote.MinNamedSecret || len(token) > egress.MaxValueBytes:
		return fault.At("token", "give %d to %d characters", remote.MinNamedSecret, egress.MaxValueBytes)
	case !httpguts.ValidHeaderFieldValue(token):
		return fault.At("token", "holds a line break or a control character")
	}
	sealed := c.vault.Seal([]byte(token), binding(account, agentID, user, def.Name, origin))
	_, err = c.db.Exec(ctx, `
		INSERT INTO connector_credentials (account, agent, owner, connector, origin, token)
		VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (account, agent, owner, connector) DO UPDATE SET origin = excluded.origin, token = excluded.token`,
		account, agentID, user, def.Name, origin, sealed)
	return err
}

// Has reports whether the user has a token for the connector's present origin.
func (c *Credentials) Has(ctx context.Context, account, user, agentID string, def tools.Definition) (bool, error) {
	token, err := c.get(ctx, account, user, agentID, def)
	return token != "", err
}

// Delete forgets the user's token for the connector, whatever its origin was.
// Only def's name is read.
func (c *Credentials) Delete(ctx context.Context, account, user, agentID string, def tools.Definition) error {
	_, err := c.db.Exec(ctx, `
		DELETE FROM connector_credentials
		WHERE account = $1 AND agent = $2 AND owner = $3 AND connector = $4`,
		account, agentID, user, def.Name)
	return err
}

// DeleteAgent forgets every user's tokens for an agent.
func (c *Credentials) DeleteAgent(ctx context.Context, account, agentID string) error {
	_, err := c.db.Exec(ctx, `DELETE FROM connector_credentials WHERE account = $1 AND agent = $2`, account, agentID)
	return err
}

func (c *Credentials) get(ctx context.Context, account, user, agentID string, def tools.Definition) (string, error) {
	origin, _ := egress.Origin(def.URL) // no row has the empty origin
	var sealed []byte
	found, err := c.db.Row(ctx, `
		SELECT token FROM connector_credentials
		WHERE account = $1 AND agent = $2 AND owner = $3 AND connector = $4 AND origin = $5`,
		[]any{account, agentID, user, def.Name, origin}, &sealed)
	if !found || err != nil {
		return "", err
	}
	token, err := c.vault.Unseal(sealed, binding(account, agentID, user, def.Name, origin))
	return string(token), err
}

// token returns the session owner's token, or an error fit for the model.
func (c *Credentials) token(ctx context.Context, s tools.Scope, def tools.Definition) (string, error) {
	if c == nil || s.Owner == "" {
		return "", errNoCredential
	}
	token, err := c.get(ctx, s.Account, s.Owner, s.AgentID, def)
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return "", errors.New(known.Message)
	}
	if err == nil && token == "" {
		return "", errNoCredential
	}
	return token, err
}

func binding(columns ...string) string { return "connector " + string(jsonx.Must(columns)) }
