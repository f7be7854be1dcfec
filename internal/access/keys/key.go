// Package keys makes, finds and revokes API keys.
//
// A stored key is kept only as a hash and read from the database on each use,
// so a revocation holds at once on every node.
package keys

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/turnway/turnway/internal/base/fault"
)

// DefaultAccount is the account of a key or an agent that names none.
const DefaultAccount = "default"

// The scopes that a key can hold.
const (
	ScopeRun           = "agents:run"
	ScopeTools         = "agent_tools:execute"
	ScopeKnowledge     = "knowledge:read"
	ScopeConversations = "conversations:write"
)

// AllScopes lists every scope.
func AllScopes() []string {
	return []string{ScopeRun, ScopeTools, ScopeKnowledge, ScopeConversations}
}

const (
	minSecretLength = 16
	maxLabelBytes   = 200
	maxMarkings     = 100
)

// A Key says who its holder is. It never holds the secret. One that a Store
// hands out may be shared: never change it.
type Key struct {
	ID       string   `json:"id"`
	Label    string   `json:"label,omitempty"`
	User     string   `json:"user"`
	Account  string   `json:"account"`
	Admin    bool     `json:"admin"`
	Scopes   []string `json:"scopes"`
	Markings []string `json:"markings"`
	// ReadOnly marks a key of the config file, which only that file can revoke.
	ReadOnly  bool      `json:"readOnly"`
	CreatedAt time.Time `json:"createdAt,omitzero"`
}

// A Grant describes a key to make.
type Grant struct {
	Label    string   `json:"label,omitempty"`
	User     string   `json:"user"`
	Account  string   `json:"account,omitempty"`
	Admin    bool     `json:"admin,omitempty"`
	Scopes   []string `json:"scopes,omitempty"`
	Markings []string `json:"markings,omitempty"`
}

// Configured is one entry of the config file's `keys`.
type Configured struct {
	Key      string   `json:"key"`
	Label    string   `json:"label,omitempty"`
	User     string   `json:"user"`
	Account  string   `json:"account,omitempty"`
	Admin    bool     `json:"admin,omitempty"`
	Scopes   []string `json:"scopes,omitempty"`
	Markings []string `json:"markings,omitempty"`
}

// Validate returns the entry's first fault, with its path.
func (c Configured) Validate() error {
	if len(c.Key) < minSecretLength {
		return fault.At("key", "needs %d characters or more, and has %d", minSecretLength, len(c.Key))
	}
	if strings.ContainsFunc(c.Key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fault.At("key", "must be ASCII without spaces or line breaks, as it travels in a header")
	}
	return c.grant().validate()
}

func (c Configured) grant() Grant {
	return Grant{
		Label:    c.Label,
		User:     c.User,
		Account:  c.Account,
		Admin:    c.Admin,
		Scopes:   c.Scopes,
		Markings: c.Markings,
	}
}

// namePattern has no colon or slash, which mark the names of visitors and channels.
var namePattern = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN._@+-]{0,127}$`)

// CheckName checks the name of a user or an account.
func CheckName(path, name string) error {
	if name == "" {
		return fault.At(path, "is required")
	}
	if !namePattern.MatchString(name) {
		return fault.At(path,
			"%.140q is not a name; use up to 128 letters, digits and . _ @ + -, starting with a letter or digit", name)
	}
	return nil
}

// CheckMarkings checks the markings of a key, an agent or a session.
func CheckMarkings(path string, markings []string) error {
	if len(markings) > maxMarkings {
		return fault.At(path, "has %d markings, and the limit is %d", len(markings), maxMarkings)
	}
	for i, marking := range markings {
		if marking == "" || marking != strings.TrimSpace(marking) || !isLabel(marking) {
			return fault.At(fmt.Sprintf("%s[%d]", path, i),
				"a marking is one line of 1 to %d bytes, with no space around it", maxLabelBytes)
		}
	}
	return nil
}

func isLabel(text string) bool {
	return len(text) <= maxLabelBytes && !strings.ContainsFunc(text, unicode.IsControl)
}

func (g Grant) validate() error {
	if !isLabel(g.Label) {
		return fault.At("label", "must be one line of at most %d bytes", maxLabelBytes)
	}
	for i, scope := range g.Scopes {
		if !slices.Contains(AllScopes(), scope) {
			return fault.At(fmt.Sprintf("scopes[%d]", i),
				"%.80q is not a scope; choose from %s", scope, strings.Join(AllScopes(), ", "))
		}
	}
	return cmp.Or(
		CheckName("user", g.User),
		CheckName("account", cmp.Or(g.Account, DefaultAccount)),
		CheckMarkings("markings", g.Markings),
	)
}

func (g Grant) key(id string) *Key {
	return &Key{
		ID:       id,
		Label:    g.Label,
		User:     g.User,
		Account:  cmp.Or(g.Account, DefaultAccount),
		Admin:    g.Admin,
		Scopes:   sortedSet(g.Scopes),
		Markings: sortedSet(g.Markings),
	}
}

// sortedSet copies values without repeats. It is never nil.
func sortedSet(values []string) []string {
	sorted := append([]string{}, values...)
	slices.Sort(sorted)
	return slices.Compact(sorted)
}
