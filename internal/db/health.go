package db

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
)

// A full database counts as working again once it has room for the largest write that
// failed, within these bounds. A small write proves nothing, as it may fit in a page that exists.
const (
	minRoom = 1 << 20
	maxRoom = 8 << 20
)

var errCheckHangs = unavailable(errors.New("a trial write has not returned"))

// health is what is known of the database's ability to take writes.
type health struct {
	mu sync.Mutex
	// trouble is why writes fail, or nil.
	trouble error
	// roomWanted is how many bytes must be shown to fit, or 0 if there is no doubt of that.
	roomWanted int
	// failures counts the writes that have set trouble.
	failures int
	// checkBegan is zero unless a Check is running.
	checkBegan time.Time
}

// Trouble returns why the database takes no writes, or nil. It does no I/O. A write that finds the
// database full or read-only sets it at once, and only Check clears it.
func (d *DB) Trouble() error {
	h := &d.health
	h.mu.Lock()
	defer h.mu.Unlock()
	hangs := !h.checkBegan.IsZero() && time.Since(h.checkBegan) > callTimeout
	if h.trouble == nil && hangs {
		return errCheckHangs
	}
	return h.trouble
}

// Check tries a write, and updates Trouble. It uses no reader. A server calls it every few
// seconds from one goroutine, which also maintains SQLite's reserve.
func (d *DB) Check(ctx context.Context) {
	h := &d.health
	h.mu.Lock()
	h.checkBegan = time.Now()
	roomWanted := h.roomWanted
	failures := h.failures
	h.mu.Unlock()

	err := d.tryWriting(ctx, roomWanted)

	h.mu.Lock()
	defer h.mu.Unlock()
	h.checkBegan = time.Time{}
	switch {
	case ctx.Err() != nil: // the server is stopping
	case IsFull(err):
		h.trouble = err
		h.roomWanted = max(h.roomWanted, minRoom)
	case err != nil:
		h.trouble = err
	case h.failures == failures: // no write has failed meanwhile
		h.trouble = nil
		h.roomWanted = 0
	}
}

func (d *DB) tryWriting(ctx context.Context, roomWanted int) error {
	if !d.postgres {
		return classify(d.checkSQLite(roomWanted))
	}

	ctx, cancel := d.withDeadline(ctx)
	defer cancel()
	_, err := d.batchPostgres(ctx, []Statement{{SQL: touchSetting}})
	if IsReadOnly(err) || err != nil && isConnectionFailure(err) {
		d.dropConnections() // the others lead to the same server
	}
	if err == nil && roomWanted > 0 {
		err = d.tryRoomPostgres(ctx, roomWanted)
	}
	return classify(err)
}

// touchSetting is a write that changes nothing.
const touchSetting = `UPDATE settings SET value = value WHERE name = 'database_id'`

// tryRoomPostgres fills a new table and drops it, in one transaction. A table that exists could
// have free pages on a full disk. It returns nil if this user may make no kind of table.
func (d *DB) tryRoomPostgres(ctx context.Context, bytes int) error {
	// Rows this short are not compressed.
	const trial = `CREATE %[1]s TABLE %[2]s AS SELECT repeat('x', 1000) FROM generate_series(1, %[3]d); DROP TABLE %[2]s`
	name := "turnway_trial_" + strings.ToLower(rand.Text())
	for _, kind := range []string{"UNLOGGED", "TEMPORARY"} {
		_, err := d.writer.ExecContext(ctx, fmt.Sprintf(trial, kind, name, bytes/1000))
		if !IsRejected(classify(err)) {
			return err
		}
	}
	return nil
}

// writeFailed classifies a write's error, and notes what it shows of the database.
func (d *DB) writeFailed(err error, statements []Statement) error {
	err = classify(err)
	full := IsFull(err)
	if !full && !IsReadOnly(err) {
		return err
	}
	if d.postgres && postgresCode(err) == "25006" {
		d.dropConnections()
	}

	h := &d.health
	h.mu.Lock()
	defer h.mu.Unlock()
	h.trouble = err
	h.failures++
	if full {
		h.roomWanted = max(h.roomWanted, minRoom, min(Size(statements), maxRoom))
	}
	return err
}

// Size is about how many bytes the statements store.
func Size(statements []Statement) (bytes int) {
	for _, s := range statements {
		for _, arg := range s.Args {
			switch value := arg.(type) {
			case string:
				bytes += len(value)
			case []byte:
				bytes += len(value)
			}
		}
	}
	return bytes
}
