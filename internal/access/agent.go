package access

import (
	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
)

// MayReassign reports whether the caller is an admin and the agent's owner has no key. They
// may then see its name and give it a new owner, but have no role in it for that reason.
// users are those of the caller's account.
func (c *Caller) MayReassign(a *agent.Agent, users keys.Users) bool {
	return !c.Visitor() && c.Admin && c.Account == a.Account && a.Orphaned(users)
}

// Sees reports whether the agent is in the caller's list of agents.
func (c *Caller) Sees(a *agent.Agent, users keys.Users) bool {
	return c.RoleIn(a) != None || c.MayReassign(a, users)
}

// MayChange fails unless the caller, as its editor or owner, may make this change to an agent.
func (c *Caller) MayChange(before, after *agent.Agent, users keys.Users) error {
	if err := c.Require(before, Editor); err != nil {
		return err
	}
	if c.RoleIn(before) == Owner {
		return nil
	}

	allowed := *before
	if c.MayReassign(before, users) {
		allowed.Owner = after.Owner
	}
	if key := agent.OwnerOnlyChange(&allowed, after); key != "" {
		return fault.New(fault.Forbidden, "only the agent's owner can change %s", key).With("path", key)
	}
	return nil
}
