package crm

import (
	"context"
	"database/sql"
	"errors"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/tools"
)

// A querier answers queries: the database, or a transaction on it.
type querier interface {
	Rows(ctx context.Context, query string, args []any, scan func(*sql.Rows) error) error
}

type transaction struct{ *sql.Tx }

func (tx transaction) Rows(ctx context.Context, query string, args []any, scan func(*sql.Rows) error) error {
	rows, err := tx.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (tx transaction) exec(ctx context.Context, query string, args ...any) error {
	_, err := tx.ExecContext(ctx, query, args...)
	return err
}

var errRolledBack = fault.New(fault.Internal, "rolled back")

// write runs change in a transaction. One that is simulated goes through every
// check and is then rolled back.
//
// If ctx has a tools.HeadID, change runs only while that session exists. So it is either
// refused, or done before the erasure, whose Forgetting then sees it.
func (s *Service) write(ctx context.Context, simulated bool, change func(context.Context, transaction) error) error {
	headID := tools.HeadID(ctx)
	err := s.DB.Tx(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if err := s.keepSession(ctx, tx, headID); err != nil {
			return err
		}
		if err := change(ctx, transaction{tx}); err != nil || !simulated {
			return err
		}
		return errRolledBack
	})
	if errors.Is(err, errRolledBack) {
		return nil
	}
	return err
}

// queryRecords reads a query whose one column holds a T as JSON.
func queryRecords[T any](ctx context.Context, from querier, query string, args ...any) ([]T, error) {
	all := []T{}
	err := from.Rows(ctx, query, args, func(rows *sql.Rows) error {
		var data []byte
		if err := rows.Scan(&data); err != nil {
			return err
		}
		all = append(all, *new(T))
		return jsonx.Unmarshal(data, &all[len(all)-1])
	})
	return all, err
}

// queryString reads a query that gives at most one string.
func queryString(ctx context.Context, from querier, query string, args ...any) (value string, err error) {
	err = from.Rows(ctx, query, args, func(rows *sql.Rows) error { return rows.Scan(&value) })
	return value, err
}

func encode(v any) string { return string(jsonx.Must(v)) }

// joinKey joins parts so that no two lists give the same text.
func joinKey(parts ...string) string { return encode(parts) }
