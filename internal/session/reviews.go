package session

import (
	"context"
	"database/sql"
	"time"
)

// Reviews counts the sessions of every account that wait for a review, and says
// how long the first of them has waited.
func (s *Store) Reviews(ctx context.Context) (open int, longest time.Duration, err error) {
	// Every review expires, so wake_at narrows the search to a small index.
	const query = `SELECT count(*), min((SELECT ts FROM events WHERE session = sessions.id AND type = 'review_request' ORDER BY seq DESC LIMIT 1))
		FROM sessions WHERE wake_at IS NOT NULL AND status = $1`
	var since sql.NullInt64
	if _, err = s.Log.DB().Row(ctx, query, []any{AwaitingReview}, &open, &since); since.Valid {
		longest = time.Since(time.UnixMilli(since.Int64))
	}
	return open, longest, err
}
