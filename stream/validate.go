package stream

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"
)

// maxNameBytes keeps keys and tags well inside PostgreSQL's limit for an index row.
const maxNameBytes = 512

var errInvalidCommit = errors.New(
	"stream: a commit needs an event, UTF-8 text without NUL, and names of at most 512 bytes")

// check refuses what PostgreSQL would, so that both databases take the same commits.
func (c Commit) check(base Head) error {
	if c.Holder != nil && !c.Holder.matches(base.ID, base.LeaseToken) {
		return ErrLeaseLost
	}
	if len(c.Events) == 0 || !base.valid() || !c.Index.storable() {
		return errInvalidCommit
	}
	for _, draft := range c.Events {
		if !isName(draft.Type) || !isText(draft.Data) {
			return errInvalidCommit
		}
	}
	return nil
}

func (k Key) valid() bool {
	return isName(k.Account) && isName(k.Agent) && isName(k.Session)
}

func (i Index) storable() bool {
	return isName(i.Owner) && isName(i.Status) && isText(i.Checkpoint)
}

func isName(s string) bool {
	return len(s) <= maxNameBytes && utf8.ValidString(s) && !strings.Contains(s, "\x00")
}

func isText(b []byte) bool { return utf8.Valid(b) && bytes.IndexByte(b, 0) < 0 }
