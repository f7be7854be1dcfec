package session

import (
	"context"
	"time"
)

// Reviews counts the sessions of every account that wait for a review, and says
// how long the first of them has waited.
func (st *Store) Reviews(ctx context.Context) (open int, longest time.Duration, err error) {
	// Every review expires, so each of these sessions has a WakeAt.
	open, since, err := st.Log.CountWaiting(ctx, AwaitingReview, "review_request")
	if !since.IsZero() {
		longest = time.Since(since)
	}
	return open, longest, err
}

// OpenReviews returns the reviews that wait for a decision, oldest first and
// without their arguments.
func (s *State) OpenReviews() []ReviewRequest {
	reviews := []ReviewRequest{}
	for _, call := range s.Calls {
		if call.InReview() {
			reviews = append(reviews, ReviewRequest{
				CallID:          call.ID,
				Tool:            call.Tool,
				OwnerMayConfirm: call.OwnerMayConfirm,
				ExpiresAt:       call.ExpiresAt,
				Remote:          call.Remote,
			})
		}
	}
	return reviews
}

// PendingReviews is OpenReviews with the arguments.
func (s *Session) PendingReviews(ctx context.Context) ([]*ReviewRequest, error) {
	reviews := []*ReviewRequest{}
	for _, call := range s.Calls {
		if call.InReview() {
			e, err := s.Entry(ctx, call.Review)
			if err != nil {
				return nil, err
			}
			reviews = append(reviews, e.Payload.(*ReviewRequest))
		}
	}
	return reviews, nil
}
