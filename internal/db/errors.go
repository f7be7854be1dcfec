package db

import (
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/turnway/turnway/internal/base/fault"
)

func unavailable(err error) error {
	_, known := errors.AsType[*fault.Error](err)
	if err == nil || known {
		return err
	}
	return fault.New(fault.Unavailable, "the database is unavailable; try again shortly").Because(err)
}

// IsMissingParent reports whether a write failed because a foreign key refers to
// a row that does not exist.
func IsMissingParent(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code == "23503" // foreign_key_violation
	}
	refusal, ok := errors.AsType[*sqlite.Error](err)
	return ok && refusal.Code() == sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY
}
