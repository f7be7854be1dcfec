package db

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// This file keeps SQLite working as its disk fills. A commit goes to the write-ahead log, and a
// checkpoint later copies it to the database's file, after which the log is reused. If that file
// cannot grow, checkpoints fail, the log reaches the end of the disk, and even a deletion fails.

const (
	// maxPageCount is SQLite's own limit on a file.
	maxPageCount = 1<<32 - 2
	// checkpointPages is SQLite's default length of the log.
	checkpointPages = 1000
	// deletionPages is how far a deletion may grow the file, for the records that it adds.
	deletionPages = 32
)

// batchSQLite runs a batch and, if that finds no room, makes what room it can and tries again.
func (d *DB) batchSQLite(ctx context.Context, statements []Statement) ([]int64, error) {
	d.writing.Lock()
	defer d.writing.Unlock()

	changed, err := d.runStatements(ctx, statements)
	if IsFull(err) && d.checkpoint("PASSIVE") == nil {
		changed, err = d.runStatements(ctx, statements)
	}
	if IsFull(err) && isDeletion(statements) {
		return d.runInReserve(ctx, statements)
	}
	return changed, err
}

// isDeletion reports whether a batch deletes before it inserts anything.
func isDeletion(statements []Statement) bool {
	for _, s := range statements {
		query := strings.TrimSpace(s.SQL)
		if !strings.HasPrefix(query, "UPDATE") {
			return strings.HasPrefix(query, "DELETE")
		}
	}
	return false
}

// runInReserve lends a deletion the reserve's space. The caller holds d.writing.
func (d *DB) runInReserve(ctx context.Context, statements []Statement) ([]int64, error) {
	lent := d.reserve.size()
	formerLimit, err := d.pragma("max_page_count")
	if err != nil {
		return nil, err
	}
	// What fails here, the next Check does again.
	defer func() {
		_ = d.checkpoint("RESTART")
		_ = d.setPragma("max_page_count", formerLimit)
		_ = d.reserve.grow(lent)
	}()

	if err := errors.Join(d.reserve.shrink(0), d.limitGrowth(deletionPages)); err != nil {
		return nil, err
	}
	_ = d.checkpoint("RESTART") // a small deletion may fit without it
	return d.runStatements(ctx, statements)
}

// RoomWasMade follows the erasure of a session. If the database is full, it then needs only the
// least room to count as working, and SQLite lets it have half of the reserve. So turns can go on
// at once, however small the session was.
func (d *DB) RoomWasMade() {
	h := &d.health
	h.mu.Lock()
	full := h.roomWanted > 0
	h.roomWanted = min(h.roomWanted, minRoom)
	h.mu.Unlock()
	if d.postgres {
		return
	}
	if !full && d.reserve.freeSpace() >= minRoom {
		return
	}

	d.writing.Lock()
	defer d.writing.Unlock()
	half := d.reserve.fullSize() / 2
	if d.reserve.size() >= half && d.reserve.shrink(half) == nil {
		_ = d.limitGrowth(maxPageCount) // or else the next Check does it
	}
}

// checkSQLite maintains the reserve, and tries a write. While the database is full or the reserve
// is short, the file may not grow. Writes then use its free pages, and checkpoints need no room.
func (d *DB) checkSQLite(roomWanted int) error {
	d.writing.Lock()
	defer d.writing.Unlock()

	growth := int64(maxPageCount)
	if !d.reserve.maintain() {
		growth = 0
	}
	if growth == 0 || d.reserve.freeSpace() < minRoom {
		roomWanted = max(roomWanted, minRoom)
	}
	if err := errors.Join(d.limitGrowth(growth), d.limitLog()); err != nil {
		return err
	}

	if roomWanted == 0 {
		_, err := d.runStatements(context.Background(), []Statement{{SQL: touchSetting}})
		return err
	}
	err := d.tryRoomSQLite(roomWanted)
	if IsFull(err) {
		return errors.Join(err, d.limitGrowth(0))
	}
	return err
}

// tryRoomSQLite stores and deletes a value of this size, which leaves as many free pages in the file.
func (d *DB) tryRoomSQLite(bytes int) error {
	if err := d.checkpoint("PASSIVE"); err != nil {
		return err
	}
	_, err := d.runStatements(context.Background(), []Statement{
		{SQL: `INSERT INTO settings (name, value) VALUES ('trial', zeroblob($1))`, Args: []any{bytes}},
		{SQL: `DELETE FROM settings WHERE name = 'trial'`},
	})
	if err != nil {
		return err
	}
	return d.checkpoint("PASSIVE")
}

// limitGrowth lets the file grow by this many pages, but never past the limit on the size of
// files. A page beyond that limit would fail every checkpoint.
func (d *DB) limitGrowth(pages int64) error {
	count, countErr := d.pragma("page_count")
	pageSize, sizeErr := d.pragma("page_size")
	if err := errors.Join(countErr, sizeErr); err != nil {
		return err
	}
	return d.setPragma("max_page_count", min(count+pages, fileSizeLimit()/pageSize, maxPageCount))
}

// limitLog keeps the log short enough for the reserve to hold its checkpoint.
func (d *DB) limitLog() error {
	pageSize, err := d.pragma("page_size")
	if err != nil {
		return err
	}
	half := d.reserve.fullSize() / 2
	logBytes := max(d.reserve.size(), half) / 4
	return errors.Join(
		d.setPragma("wal_autocheckpoint", max(1, min(checkpointPages, logBytes/pageSize))),
		d.setPragma("journal_size_limit", max(walRoom, half)),
	)
}

// checkpoint copies the log to the database's file. RESTART waits for readers, and PASSIVE does not.
func (d *DB) checkpoint(mode string) error {
	_, err := d.writer.Exec(`PRAGMA wal_checkpoint(` + mode + `)`)
	return err
}

func (d *DB) pragma(name string) (value int64, err error) {
	err = d.writer.QueryRow(`PRAGMA ` + name).Scan(&value)
	return value, err
}

func (d *DB) setPragma(name string, value int64) error {
	_, err := d.writer.Exec(fmt.Sprintf(`PRAGMA %s = %d`, name, value))
	return err
}
