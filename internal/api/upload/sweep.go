package upload

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/turnway/turnway/internal/base/periodic"
	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/stream"
)

// eventsPerPage bounds one read of a session's log.
const eventsPerPage = 1000

// KeepSweeping deletes the uploads that no message used in time, until ctx ends.
// Every node may run it.
func (s *Service) KeepSweeping(ctx context.Context) {
	periodic.Run(ctx, sweepInterval, func() {
		err := s.sweep(ctx)
		if err != nil && ctx.Err() == nil {
			s.Logger.Warn("unused uploads were not deleted", "error", err)
		}
	})
}

// sweep asks the log which of the uploads that are due were used, so that a
// turn need not know of uploads at all.
func (s *Service) sweep(ctx context.Context) error {
	for ctx.Err() == nil {
		due, err := s.dueBySession(ctx)
		if err != nil || len(due) == 0 {
			return err
		}
		if err := s.keepOrDelete(ctx, due); err != nil {
			return err
		}
	}
	return nil
}

// dueBySession returns the ids of some expired uploads. It takes a few at a time,
// so that turns never wait long for the database's writer.
func (s *Service) dueBySession(ctx context.Context) (map[int64][]string, error) {
	due := map[int64][]string{}
	query := `SELECT session, id FROM uploads WHERE expires_at < ` + s.db.Now() + ` ORDER BY expires_at LIMIT 10`
	err := s.db.Rows(ctx, query, nil, func(rows *sql.Rows) error {
		var sessionID int64
		var id string
		if err := rows.Scan(&sessionID, &id); err != nil {
			return err
		}
		due[sessionID] = append(due[sessionID], id)
		return nil
	})
	return due, err
}

// keepOrDelete keeps for good the uploads that a message used, and deletes the rest.
func (s *Service) keepOrDelete(ctx context.Context, due map[int64][]string) error {
	var all, unused []string
	for sessionID, ids := range due {
		unmentioned, err := s.unmentioned(ctx, sessionID, ids)
		if errors.Is(err, stream.ErrErased) {
			unmentioned = ids
		} else if err != nil {
			return err
		}
		all = append(all, ids...)
		unused = append(unused, unmentioned...)
	}

	// Every node locks rows in this order, so that two sweeps cannot deadlock.
	slices.Sort(all)
	batch := make([]db.Statement, len(all))
	for i, id := range all {
		query := `UPDATE uploads SET expires_at = NULL WHERE id = $1`
		if slices.Contains(unused, id) {
			// Another node may have found a newer message, and kept the upload.
			query = `DELETE FROM uploads WHERE id = $1 AND expires_at IS NOT NULL`
		}
		batch[i] = db.Statement{SQL: query, Args: []any{id}}
	}
	_, err := s.db.Batch(ctx, batch)
	return err
}

// unmentioned returns those of the ids that no user message of the session holds. It
// reads from the end of the log, where a recent upload's message is.
func (s *Service) unmentioned(ctx context.Context, sessionID int64, ids []string) ([]string, error) {
	head, err := s.Sessions.Log.LoadByID(ctx, sessionID)
	if err != nil {
		return nil, err
	}

	unused := slices.Clone(ids)
	before := head.Seq + 1
	for before > 1 && len(unused) > 0 {
		events, err := s.Sessions.Log.ReadBack(ctx, head, before, eventsPerPage)
		if err != nil {
			return nil, err
		}
		for _, event := range events {
			before = event.Seq
			if event.Type == "user_message" {
				unused = slices.DeleteFunc(unused, func(id string) bool {
					return bytes.Contains(event.Data, []byte(id))
				})
			}
		}
	}
	return unused, nil
}
