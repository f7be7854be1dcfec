package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/turnway/turnway/internal/base/fault"
)

// classify turns a driver's error into a fault.Error. It is UNAVAILABLE if the same call may
// succeed later, and INTERNAL if the call itself is at fault.
func classify(err error) error {
	_, known := errors.AsType[*fault.Error](err)
	switch {
	case err == nil || known:
		return err
	case IsFull(err):
		return fault.New(fault.Unavailable, "the database's disk is full; try again once there is room").Because(err)
	case IsReadOnly(err):
		return fault.New(fault.Unavailable, "the database is read-only; try again shortly").Because(err)
	case isOutage(err):
		return unavailable(err)
	}
	return fault.From(rejection{err})
}

func unavailable(err error) error {
	return fault.New(fault.Unavailable, "the database is unavailable; try again shortly").Because(err)
}

// A rejection is the failure of one call on a database that works.
type rejection struct{ error }

func (r rejection) Unwrap() error { return r.error }

// IsRejected reports whether a call failed by its own fault, such as a broken constraint, a bad
// value or a bad query. It wrote nothing, and would fail again.
func IsRejected(err error) bool {
	_, ok := errors.AsType[rejection](err)
	return ok
}

// IsFull reports whether a write failed for want of room: on the disk, in a quota, or under a
// limit on the size of files.
func IsFull(err error) bool {
	switch sqliteCode(err) {
	// SQLite reports a quota or a limit on file size only as a failed write.
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE, sqlite3.SQLITE_IOERR_SHMOPEN:
		return true
	}
	return postgresCode(err) == "53100" || isNoSpace(err) // disk_full
}

// IsReadOnly reports whether a call failed because the database takes no writes.
func IsReadOnly(err error) bool {
	return postgresCode(err) == "25006" || // read_only_sql_transaction
		errors.Is(err, pgconn.ErrReadOnlyConnection) ||
		sqliteCode(err)&primaryCode == sqlite3.SQLITE_READONLY
}

// IsMissingParent reports whether a write failed because a foreign key refers to
// a row that does not exist.
func IsMissingParent(err error) bool {
	return postgresCode(err) == "23503" || sqliteCode(err) == sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY
}

// isOutage reports whether err is about the database's state or the way to it, and not about the call.
func isOutage(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok {
		return isPostgresOutage(answer)
	}
	if code := sqliteCode(err); code != 0 {
		return isSQLiteOutage(code)
	}
	return isConnectionFailure(err)
}

func isPostgresOutage(answer *pgconn.PgError) bool {
	if answer.SeverityUnlocalized == "FATAL" || answer.SeverityUnlocalized == "PANIC" {
		return true
	}
	switch answer.Code[:min(2, len(answer.Code))] {
	case "08", // connection exception
		"40", // transaction rollback, as for a deadlock
		"53", // insufficient resources
		"57", // operator intervention, or a timeout
		"58": // system error
		return true
	}
	return answer.Code == "55P03" // lock_not_available
}

func isSQLiteOutage(code int) bool {
	switch code & primaryCode {
	case sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_MISMATCH, sqlite3.SQLITE_RANGE, sqlite3.SQLITE_TOOBIG:
		return false
	}
	return true
}

var connectionFailures = []error{
	context.Canceled,
	context.DeadlineExceeded,
	driver.ErrBadConn,
	io.EOF,
	io.ErrUnexpectedEOF,
	pgconn.ErrConnClosed,
	sql.ErrConnDone,
	sql.ErrTxDone, // the transaction's deadline has passed
}

func isConnectionFailure(err error) bool {
	for _, failure := range connectionFailures {
		if errors.Is(err, failure) {
			return true
		}
	}
	_, network := errors.AsType[net.Error](err)
	return network || pgconn.SafeToRetry(err)
}

// primaryCode masks the bits of a SQLite result code that only add detail.
const primaryCode = 0xff

// sqliteCode is 0 for an error that is not SQLite's.
func sqliteCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code()
	}
	return 0
}

// postgresCode is the SQLSTATE that the server answered with, or "".
func postgresCode(err error) string {
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok {
		return answer.Code
	}
	return ""
}
