package session

import (
	"context"
	"time"
)

// Reviews counts the sessions of every account that wait for a review, and says
// how long the first of them has waited.
func (s *Store) Reviews(ctx context.Context) (open int, longest time.Duration, err error) {
	// Every review expires, so each of these sessions has a WakeAt.
	open, since, err := s.Log.CountWaiting(ctx, AwaitingReview, "review_request")
	if !since.IsZero() {
		longest = time.Since(since)
	}
	return open, longest, err
}
