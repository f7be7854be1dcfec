package access

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/stream"
)

const (
	maxIDBytes = 256
	// minAnonymousID keeps the one secret of an anonymous chat hard to guess.
	minAnonymousID = 16
)

// DraftMarking is on a session that began with no stored agent. Anyone may later
// store one under that id, so the session is for its owner alone, and only while
// they edit the agent: it may hold tools that they gave it.
const DraftMarking = "turnway:draft"

// SessionKey returns where the session that the caller names is stored. A
// visitor's is under a hash, so that a listed id opens nothing for them.
func (c *Caller) SessionKey(a *agent.Agent, id string) (stream.Key, error) {
	key := stream.Key{Account: a.Account, Agent: a.ID, Session: id}
	if id == "" || id == "." || id == ".." || len(id) > maxIDBytes || !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl) {
		return key, fault.New(fault.InvalidRequest, "a session id is 1 to %d bytes of text without control characters", maxIDBytes)
	}
	if !c.Visitor() {
		return key, nil
	}
	if c.Subject == "" && utf8.RuneCountInString(id) < minAnonymousID {
		return key, fault.New(fault.InvalidRequest, "a visitor's convoId (or sessionId) is the only secret of the chat, "+
			"so it needs %d characters or more; use a random UUID", minAnonymousID)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s", a.ID, id, c.Subject))
	key.Session = session.VisitorPrefix + hex.EncodeToString(sum[:16])
	return key, nil
}

// Start returns the first event of a session of the caller's own.
func (c *Caller) Start(a *agent.Agent, key stream.Key, preview bool) (*session.Created, error) {
	if !c.Visitor() && session.Reserved(key.Session) {
		prefix, _, _ := strings.Cut(key.Session, ":")
		return nil, fault.New(fault.InvalidRequest, "session ids that start with %q are reserved; choose another", prefix+":")
	}
	created := &session.Created{Owner: c.Name(), Subject: c.Subject, Kind: session.KindLive, Markings: a.Markings}
	if preview && !c.Visitor() {
		created.Kind = session.KindPreview
	}
	return created, nil
}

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
	switch {
	case !s.Exists() || role == None || s.Head.Account != a.Account:
	case slices.Contains(s.Markings, DraftMarking) && (role < Editor || s.Owner != c.User):
	case c.Visitor():
		if strings.HasPrefix(s.Head.Session, session.VisitorPrefix) {
			return Rights{View: session.VisitorView, Owns: true}, nil
		}
	case role >= Editor && (s.Owner == c.User || c.holds(s.Markings)):
		return Rights{View: session.EditorView, Owns: s.Owner == c.User, Edits: true}, nil
	case s.Owner == c.User:
		return Rights{View: session.UserView, Owns: true}, nil
	}
	return Rights{}, session.ErrNotFound()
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

func (c *Caller) holds(markings []string) bool {
	return !slices.ContainsFunc(markings, func(m string) bool { return !slices.Contains(c.Markings, m) })
}

// MayWrite fails unless the caller may add user messages.
func (r Rights) MayWrite() error {
	if !r.Owns {
		return fault.New(fault.Forbidden, "only a session's owner adds user messages to it; to answer as a person, take it over and reply")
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
