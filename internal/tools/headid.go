package tools

import "context"

type headIDKey struct{}

// WithHeadID returns the context of a call that is made for the session with this stream.Head.ID.
func WithHeadID(ctx context.Context, id int64) context.Context {
	return context.WithValue(ctx, headIDKey{}, id)
}

// HeadID returns what WithHeadID was given, or 0 for a call that has no session.
func HeadID(ctx context.Context) int64 {
	id, _ := ctx.Value(headIDKey{}).(int64)
	return id
}
