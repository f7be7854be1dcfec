package access

import (
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
)

// Rights are what a caller may do in a session that they see.
type Rights struct {
	View session.View
	// Owns lets the caller add user messages.
	Owns bool
	// Edits lets the caller take over, reply, rewind and decide reviews.
	Edits bool
}

// RightsIn fails with NOT_FOUND unless the caller sees the session, which a
// visitor must have named through SessionKey. Whoever sees a session may cancel it.
func (c *Caller) RightsIn(a *agent.Agent, s *session.Session) (Rights, error) {
	role := c.RoleIn(a)
	if !s.Exists() || role == None || s.Head.Account != a.Account {
		return Rights{}, session.ErrNotFound()
	}

	owns := !c.Visitor() && s.Owner == c.User
	edits := role >= Editor
	if slices.Contains(s.Markings, DraftMarking) && (!owns || !edits) {
		return Rights{}, session.ErrNotFound()
	}

	switch {
	case c.Visitor() && strings.HasPrefix(s.Head.Session, session.VisitorPrefix):
		return Rights{View: session.VisitorView, Owns: true}, nil
	case edits && (owns || c.hasMarkings(s.Markings)):
		return Rights{View: session.EditorView, Owns: owns, Edits: true}, nil
	case owns:
		return Rights{View: session.UserView, Owns: true}, nil
	}
	return Rights{}, session.ErrNotFound()
}

// hasMarkings reports whether the caller's key has every one of these.
func (c *Caller) hasMarkings(markings []string) bool {
	for _, marking := range markings {
		if !slices.Contains(c.Markings, marking) {
			return false
		}
	}
	return true
}

// RightsInNew are the caller's rights in a session that they are about to start.
func (c *Caller) RightsInNew(a *agent.Agent) Rights {
	switch {
	case c.Visitor():
		return Rights{View: session.VisitorView, Owns: true}
	case c.RoleIn(a) >= Editor:
		return Rights{View: session.EditorView, Owns: true, Edits: true}
	}
	return Rights{View: session.UserView, Owns: true}
}

// MayWrite fails unless the caller may add user messages.
func (r Rights) MayWrite() error {
	if !r.Owns {
		return fault.New(fault.Forbidden,
			"only a session's owner adds user messages to it; to answer as a person, take it over and reply")
	}
	return nil
}

// MayEdit fails unless the caller may act as the agent's editor.
func (r Rights) MayEdit() error {
	if !r.Edits {
		return fault.New(fault.Forbidden, "only the agent's editors may do this")
	}
	return nil
}

// MayDecide fails unless the caller may confirm or reject this review.
func (r Rights) MayDecide(review *session.ReviewRequest) error {
	if r.Edits || r.Owns && review.OwnerMayConfirm {
		return nil
	}
	return fault.New(fault.Forbidden, "only the agent's editors may decide this review")
}
