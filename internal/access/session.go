package access

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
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
	if !validSessionID(id) {
		return key, fault.New(fault.InvalidRequest,
			"a session id is 1 to %d bytes of text without control characters", maxIDBytes)
	}
	if !c.Visitor() {
		return key, nil
	}

	if c.Subject == "" && utf8.RuneCountInString(id) < minAnonymousID {
		return key, fault.New(fault.InvalidRequest, "a visitor's convoId (or sessionId) is the only secret of the "+
			"chat, so it needs %d characters or more; use a random UUID", minAnonymousID)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s", a.ID, id, c.Subject))
	key.Session = session.VisitorPrefix + hex.EncodeToString(sum[:16])
	return key, nil
}

func validSessionID(id string) bool {
	if id == "" || id == "." || id == ".." { // none of these can be a segment of a URL's path
		return false
	}
	return len(id) <= maxIDBytes && utf8.ValidString(id) && !strings.ContainsFunc(id, unicode.IsControl)
}

// Start returns the first event of a session of the caller's own.
func (c *Caller) Start(a *agent.Agent, key stream.Key, preview bool) (*session.Created, error) {
	if !c.Visitor() && session.Reserved(key.Session) {
		prefix, _, _ := strings.Cut(key.Session, ":")
		return nil, fault.New(fault.InvalidRequest,
			"session ids that start with %q are reserved; choose another", prefix+":")
	}
	created := &session.Created{Owner: c.Name(), Subject: c.Subject, Kind: session.KindLive, Markings: a.Markings}
	if preview && !c.Visitor() {
		created.Kind = session.KindPreview
	}
	return created, nil
}
