package stream

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/turnway/turnway/internal/store/db"
)

// maxNameBytes keeps keys and tags well inside PostgreSQL's limit for an index row.
const maxNameBytes = 512

// A session's ID is the millisecond of its creation, then this many bits of a
// count that each process starts at random.
const idCountBits = 20

var (
	idStart = rand.Int64N(1 << idCountBits)
	idCount atomic.Int64
)

// A Draft is an event that is not yet in the log.
type Draft struct {
	Type string
	// Data is UTF-8 text.
	Data []byte
	// Private is stored with the event, and only Log.Private returns it.
	Private []byte
	// Tags let Log.Find locate the event.
	Tags []string
	// Outgoing also lists the event in the outbox table, in the same commit. It is
	// for Turnway's channels: nothing in this package empties that table.
	Outgoing bool
}

// A Commit is appended whole or not at all.
type Commit struct {
	// Events holds at least one.
	Events []Draft
	// Time is theirs; it defaults to now.
	Time time.Time
	// Index replaces the session's.
	Index Index
	// Holder, if set, fences the commit: it fails unless that lease is current.
	Holder *Lease
}

// Append adds events to the session as it was at base, creating it if base.Seq
// is 0, and returns once they are on disk. It fails with ErrConflict if the
// session has changed since. After any other error the outcome is unknown.
//
// If the commit takes the lease, Append returns it, and the caller must release it.
func (l *Log) Append(base Head, c Commit) (Head, *Lease, error) {
	if err := c.check(base); err != nil {
		return base, nil, err
	}
	head := base.after(c)
	var lease *Lease
	if head.LeaseToken == 0 {
		head.leaseNode = ""
	} else if head.LeaseToken != base.LeaseToken {
		// Taken first, so that no news of the session can slip in between.
		head.leaseNode, lease = l.node, l.hub.hold(head)
	}
	if err := l.commits.submit(head.Key, c.statements(base, head)); err != nil {
		lease.Release()
		return base, nil, err
	}
	events := make([]*Event, len(c.Events))
	for i, draft := range c.Events {
		events[i] = &Event{Seq: base.Seq + int64(i) + 1, Time: head.UpdatedAt, Type: draft.Type, Data: draft.Data}
	}
	l.hub.advance(head, events)
	l.hub.relay.sendCommit(head, events)
	return head, lease, nil
}

// check refuses what the database would, since its refusal would fail every
// commit of the same group.
func (c Commit) check(base Head) error {
	if c.Holder != nil && (c.Holder.id != base.ID || c.Holder.token != base.LeaseToken) {
		return ErrLeaseLost
	}
	valid := len(c.Events) > 0 && base.valid() && isName(c.Index.Owner) && isName(c.Index.Status) && isText(c.Index.Checkpoint)
	for _, draft := range c.Events {
		valid = valid && isName(draft.Type) && isText(draft.Data)
	}
	if !valid {
		return errors.New("stream: a commit needs an event, UTF-8 text without NUL, and names of at most 512 bytes")
	}
	return nil
}

func (k Key) valid() bool { return isName(k.Account) && isName(k.Agent) && isName(k.Session) }

func isName(s string) bool {
	return len(s) <= maxNameBytes && utf8.ValidString(s) && !strings.Contains(s, "\x00")
}

func isText(b []byte) bool { return utf8.Valid(b) && bytes.IndexByte(b, 0) < 0 }

func storedTag(tag string) string {
	if len(tag) <= 64 && isName(tag) {
		return "=" + tag
	}
	sum := sha256.Sum256([]byte(tag))
	return "#" + base64.RawStdEncoding.EncodeToString(sum[:])
}

// after returns the head that c makes of h.
func (h Head) after(c Commit) Head {
	if c.Time.IsZero() {
		c.Time = time.Now()
	}
	now := c.Time.UnixMilli()
	if h.Seq == 0 {
		// Ordered by time, so that new rows land together. A clash of two nodes is a conflict.
		h.ID = now<<idCountBits | (idStart+idCount.Add(1))%(1<<idCountBits)
		h.CreatedAt = timeOf(now)
	}
	h.Index = c.Index
	h.UpdatedAt = timeOf(now)
	h.stamp = rand.Int64()
	h.Seq += int64(len(c.Events))
	return h
}

// statements swaps the session's row, if it is still as base saw it. The rest
// insert only where they find the new stamp, so no step waits for an answer.
func (c Commit) statements(base, h Head) []db.Statement {
	now := h.UpdatedAt.UnixMilli()
	row := []any{h.ID, h.Seq, h.stamp, h.Status, string(h.Checkpoint), h.leaseNode, h.LeaseToken, h.liveToken(), millisOf(h.WakeAt), now}
	statements := make([]db.Statement, 1, 2+len(c.Events))
	if base.Seq == 0 {
		statements[0] = db.Statement{Args: append(row, h.Account, h.Agent, h.Session, h.Owner), SQL: `
			INSERT INTO sessions (id, seq, stamp, status, checkpoint, lease_node, lease_token, live, wake_at,
				updated_at, created_at, account, agent, name, owner)
			VALUES ($1, $2, $3, $4, $5, NULLIF($6, ''), $7, $8, NULLIF(CAST($9 AS BIGINT), 0), $10, $10, $11, $12, $13, $14)
			ON CONFLICT DO NOTHING`}
	} else {
		statements[0] = db.Statement{Args: append(row, base.stamp), SQL: `
			UPDATE sessions SET seq = $2, stamp = $3, status = $4, checkpoint = $5, lease_node = NULLIF($6, ''),
				lease_token = $7, live = $8, wake_at = NULLIF(CAST($9 AS BIGINT), 0), updated_at = $10
			WHERE id = $1 AND stamp = $11`}
	}
	for i, draft := range c.Events {
		seq := base.Seq + int64(i) + 1
		statements = append(statements, db.Statement{
			Args: []any{h.ID, h.stamp, seq, now, draft.Type, string(draft.Data), draft.Private},
			SQL: `INSERT INTO events (session, seq, ts, type, data, private)
				SELECT id, $3, $4, $5, $6, $7 FROM sessions WHERE id = $1 AND stamp = $2`,
		})
		if draft.Outgoing {
			statements = append(statements, db.Statement{
				Args: []any{h.ID, h.stamp, seq},
				SQL:  `INSERT INTO outbox (session, seq) SELECT id, $3 FROM sessions WHERE id = $1 AND stamp = $2`,
			})
		}
		for _, tag := range draft.Tags {
			statements = append(statements, db.Statement{
				Args: []any{h.ID, h.stamp, storedTag(tag), seq},
				SQL: `INSERT INTO event_tags (session, tag, seq)
					SELECT id, $3, $4 FROM sessions WHERE id = $1 AND stamp = $2 ON CONFLICT DO NOTHING`,
			})
		}
	}
	return statements
}
