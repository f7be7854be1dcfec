package agent

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/base/strictjson"
)

// Orphaned reports whether the agent's owner is none of the account's users.
func (a *Agent) Orphaned(users keys.Users) bool { return a.Owner != "" && !users.Has(a.Owner) }

// CheckNewOwner refuses a change of owner after which nobody could act as the owner.
func CheckNewOwner(before, after *Agent, users keys.Users) error {
	switch {
	case before.Owner == after.Owner:
		return nil
	case after.Orphaned(users):
		return fault.At("owner", "no user named %.140q has a key in this account; "+
			"check the spelling, or have an admin make their key first", after.Owner)
	case after.Owner == "" && !users.HasAdmin():
		return fault.At("owner", "an agent with no owner belongs to the account's admins, and this account has none; name a user")
	}
	return nil
}

// Reassign is Update for a caller who sees only `shown` of the agent, and may change only
// its owner. It neither checks nor compares the rest, so no answer tells anything of it.
func (r *Registry) Reassign(
	ctx context.Context, shown *Agent, mergePatch json.RawMessage, allow func(before, after *Agent) error,
) (*Agent, error) {
	owner, err := requestedOwner(shown, mergePatch)
	if err != nil {
		return nil, err
	}
	return r.replace(ctx, shown.ID, func(before *Agent) (*Agent, error) {
		after := *before
		after.Owner = owner
		return &after, allow(before, &after)
	})
}

// requestedOwner refuses a patch that changes anything else. The patch may repeat what was shown.
func requestedOwner(shown *Agent, mergePatch json.RawMessage) (string, error) {
	p, err := parseRequest(mergePatch)
	if err != nil {
		return "", err
	}
	asked, err := p.applyTo(shown, strictjson.Decode)
	if err != nil {
		return "", err
	}

	expected := *shown
	expected.Owner = asked.Owner
	if !p.has("owner") || string(jsonx.Must(asked)) != string(jsonx.Must(&expected)) {
		return "", fault.New(fault.Forbidden, "an admin can change only the owner of this agent; send owner and nothing else")
	}
	return asked.Owner, nil
}

// OwnerOnlyChange names a key that differs between two versions of an agent and
// that only its owner may change, or gives "".
func OwnerOnlyChange(before, after *Agent) string {
	switch {
	case before.Owner != after.Owner:
		return "owner"
	case !before.Sharing.equal(after.Sharing):
		return "sharing"
	case !slices.Equal(before.Markings, after.Markings):
		return "markings"
	case before.Public != after.Public:
		return "public"
	case before.VisitorSecret != after.VisitorSecret:
		// Whoever sets it can open any signed visitor's chat, markings or not.
		return "visitorSecret"
	}
	return ""
}
