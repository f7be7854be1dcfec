package stream

import (
	"context"
	"database/sql"
	"maps"
	"time"
)

// pollErasures adds to pending the erasures of which no news came, up to maxPendingChanges of
// them. Once they are reported, the next poll may begin at the time that it returns.
func (f *Feed) pollErasures(ctx context.Context, pending map[int64]Change) (next time.Time, err error) {
	const query = `SELECT session, erased_at FROM erasure_notices
		WHERE node = $1 AND account = $2 AND agent = $3 AND erased_at >= $4 ORDER BY erased_at`
	args := []any{f.log.node, f.agent.Account, f.agent.Agent, f.erasuresFrom.UnixMilli()}

	next = time.Now().Add(-pollOverlap)
	var missed []int64
	var lastErased int64
	err = f.log.db.Rows(ctx, query, args, func(rows *sql.Rows) error {
		var id int64
		if err := rows.Scan(&id, &lastErased); err != nil {
			return err
		}
		if f.erased[id].IsZero() && !pending[id].Erased {
			missed = append(missed, id)
		}
		if len(missed) == maxPendingChanges {
			return rows.Close()
		}
		return nil
	})
	if err != nil {
		return time.Time{}, err
	}

	for _, id := range missed {
		head, found, err := f.log.readNotice(ctx, id)
		if err != nil {
			return time.Time{}, err
		}
		if found {
			merge(pending, Change{Head: head, Erased: true})
		}
	}

	if len(missed) == maxPendingChanges {
		f.markStale() // there may be more
		next = time.UnixMilli(min(lastErased, next.UnixMilli()))
	}
	return next, nil
}

// forgetErasures moves f.erasuresFrom up to a time, and drops the erasures that no later poll will find.
func (f *Feed) forgetErasures(before time.Time) {
	if !before.After(f.erasuresFrom) {
		return
	}
	f.erasuresFrom = before
	maps.DeleteFunc(f.erased, func(_ int64, reported time.Time) bool {
		return reported.Before(before.Add(-pollOverlap))
	})
}
