// Package access decides, for every entrance alike, who a caller is and what
// they may see and do. What a caller may not see is reported as not found.
package access

import (
	"net/netip"
	"slices"

	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/stream"
)

// A Caller is a user with a key, or a visitor of one agent.
type Caller struct {
	// Key is nil for a visitor.
	*keys.Key
	// Subject is a visitor's verified identity, if they have one.
	Subject string

	// What a visitor presented, kept to check it again.
	token   string
	origin  string
	address netip.Addr
}

// Visitor reports whether the caller has no key.
func (c *Caller) Visitor() bool { return c.Key == nil }

// Name is the caller's user name, or "" for a visitor.
func (c *Caller) Name() string {
	if c.Visitor() {
		return ""
	}
	return c.User
}

// Sender is who the caller's turns in a session are counted against. A signed
// visitor is one sender in all their sessions.
func (c *Caller) Sender(key stream.Key) limit.Sender {
	if !c.Visitor() {
		return limit.Sender{Key: c.ID}
	}
	return limit.Sender{Visitor: limit.VisitorName(key.Agent, key.Session, c.Subject), Address: c.address}
}

// A Role is what a caller may do with an agent. Each includes those before it.
type Role int

// The roles.
const (
	None Role = iota
	Viewer
	Editor
	Owner
)

func (r Role) String() string { return [...]string{"none", "viewer", "editor", "owner"}[r] }

// RoleIn returns the caller's role.
func (c *Caller) RoleIn(a *agent.Agent) Role {
	publicRole := None
	if a.Public {
		publicRole = Viewer
	}

	switch {
	case c.Visitor():
		return publicRole
	case c.Account != a.Account:
		return None
	case c.User == a.Owner, a.Owner == "" && c.Admin:
		return Owner
	case slices.Contains(a.Sharing.Editors, c.User):
		return Editor
	case slices.Contains(a.Sharing.Viewers, c.User):
		return Viewer
	}
	return publicRole
}

// Require fails unless the caller has at least this role.
func (c *Caller) Require(a *agent.Agent, need Role) error {
	role := c.RoleIn(a)
	switch {
	case role == None:
		return agent.ErrNotFound(a.ID)
	case role < need && need == Owner:
		return fault.New(fault.Forbidden, "only the agent's owner may do this")
	case role < need:
		return fault.New(fault.Forbidden, "only the agent's editors may do this; ask its owner to make you one")
	}
	return nil
}
