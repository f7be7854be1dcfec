package stream

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/db"
)

const (
	maxWaitingCommits = 1 << 14
	maxGroup          = 256
	// maxGroupBytes ends a group early, which bounds the room that one transaction needs.
	maxGroupBytes = 2 << 20
	// maxCommitWait fails commits that queued behind a hung database.
	maxCommitWait = 5 * time.Second
)

// A commitQueue gathers the commits that arrive while the disk syncs, so that
// they share the next sync.
type commitQueue struct {
	// mu is held for reading to send on waiting, and for writing to close it.
	mu      sync.RWMutex
	closed  bool
	waiting chan *pendingCommit
}

type pendingCommit struct {
	key Key
	// The first statement changes one row, or else the commit is in conflict.
	statements []db.Statement
	queued     time.Time
	done       chan error
}

// submit queues a commit and waits for its outcome.
func (q *commitQueue) submit(key Key, statements []db.Statement) error {
	p := &pendingCommit{key: key, statements: statements, queued: time.Now(), done: make(chan error, 1)}
	if err := q.add(p); err != nil {
		return err
	}
	return <-p.done
}

func (q *commitQueue) add(p *pendingCommit) error {
	q.mu.RLock()
	defer q.mu.RUnlock()
	if q.closed {
		return fault.New(fault.Restarting, "the server is shutting down; try again")
	}
	select {
	case q.waiting <- p:
		return nil
	default:
		return fault.New(fault.Unavailable, "the database is not keeping up; try again shortly")
	}
}

func (q *commitQueue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.closed {
		q.closed = true
		close(q.waiting)
	}
}

// take waits for a commit and returns it with those behind it; nil once closed.
func (q *commitQueue) take() (group []*pendingCommit) {
	p := <-q.waiting
	size := 0
	for p != nil {
		group = append(group, p)
		size += db.Size(p.statements)
		if len(group) == maxGroup || size >= maxGroupBytes {
			break
		}
		select {
		case p = <-q.waiting:
		default:
			p = nil
		}
	}
	return group
}

func (l *Log) startCommitters() {
	committers := 1
	if l.db.Postgres() {
		committers = 2 // one group travels while the other syncs
	}
	for range committers {
		l.workers.Go(func() {
			for group := l.commits.take(); group != nil; group = l.commits.take() {
				l.commitGroup(group)
			}
		})
	}
}

// commitGroup stores commits in one transaction, and tells each of its outcome.
func (l *Log) commitGroup(group []*pendingCommit) {
	group = failOverdue(group)
	// Every node locks rows in this order, so groups cannot deadlock.
	slices.SortStableFunc(group, func(a, b *pendingCommit) int {
		return cmp.Or(
			cmp.Compare(a.key.Session, b.key.Session),
			cmp.Compare(a.key.Agent, b.key.Agent),
			cmp.Compare(a.key.Account, b.key.Account),
		)
	})
	l.store(group)
}

// store runs one transaction. If the database rejects it, nothing was stored, and each half
// of the group is tried by itself, until only the commits that are at fault have failed.
func (l *Log) store(group []*pendingCommit) {
	var statements []db.Statement
	for _, p := range group {
		statements = append(statements, p.statements...)
	}
	changed, err := l.db.Batch(context.Background(), statements)
	if len(group) > 1 && db.IsRejected(err) {
		half := len(group) / 2
		l.store(group[:half])
		l.store(group[half:])
		return
	}

	first := 0 // the index of p's first statement
	for _, p := range group {
		if err == nil && changed[first] == 0 {
			p.done <- ErrConflict
		} else {
			p.done <- err
		}
		first += len(p.statements)
	}
}

// failOverdue fails the commits that have waited past maxCommitWait, and returns the rest.
func failOverdue(group []*pendingCommit) []*pendingCommit {
	rest := group[:0]
	for _, p := range group {
		if time.Since(p.queued) > maxCommitWait {
			p.done <- fault.New(fault.Unavailable, "the database is not answering; try again shortly")
		} else {
			rest = append(rest, p)
		}
	}
	return rest
}
