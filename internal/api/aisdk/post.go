package aisdk

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/frontend"
	"github.com/turnway/turnway/internal/base/fault"
)

// Post decides the approvals that a request answers, or else sends its last user message.
func (s *stream) Post(ctx context.Context, body []byte, open frontend.Opener) error {
	r, err := parseRequest(body)
	if err != nil {
		return err
	}
	follower, err := open(r.ID)
	if err != nil {
		return err
	}
	decisions, messageID, err := r.decisions()
	if err != nil {
		return err
	}
	if len(decisions) == 0 {
		return submitAndDecide(ctx, follower, r)
	}

	s.continues = true
	s.messageID = messageID
	s.unresolved = map[string]bool{}
	for _, decision := range decisions {
		s.unresolved[decision.CallID] = true
	}
	_, err = follower.DecideAll(ctx, decisions)
	return err
}

// submitAndDecide sends the message first. The reviews hold it back, so that one turn answers both.
func submitAndDecide(ctx context.Context, follower *follow.Follower, r *request) error {
	unsent := r.unsentDecisions(follower.DecidableReviews())
	if err := submit(ctx, follower, r); err != nil || len(unsent) == 0 {
		return err
	}
	_, err := follower.DecideAll(ctx, unsent)
	return err
}

func submit(ctx context.Context, follower *follow.Follower, r *request) error {
	in, isLast, err := r.input()
	if err != nil {
		return err
	}
	switch {
	case r.Trigger == regenerateTrigger && in.MID != "":
		in.MID, err = regeneratedMID(ctx, follower, in.MID)
		if err != nil {
			return err
		}
	case !isLast:
		// The client would add the stored reply to the copy that it has.
		in.CheckRepeat = func(string) error {
			return fault.At("messages", "holds no new user message, and answers no approval")
		}
	case r.MessageID == in.MID && in.Answers == nil:
		in.CheckRepeat = frontend.RequireSameText(in.Text, "a stored message cannot be edited; send the text as a new message")
	}
	return follower.Submit(ctx, in)
}

// regeneratedMID returns the mid under which a regenerated message is sent. It is a new one
// only if that is the session's last message and has no answer. Otherwise the stored turn is followed.
func regeneratedMID(ctx context.Context, follower *follow.Follower, mid string) (string, error) {
	latest, err := follower.LatestMessages(ctx)
	if err != nil || len(latest) == 0 {
		return mid, err
	}
	last := latest[0]
	retryPrefix := fmt.Sprintf("retry-%.8x-", sha256.Sum256([]byte(mid)))
	switch {
	case last.MID != mid && !strings.HasPrefix(last.MID, retryPrefix):
		return mid, nil
	case last.Unanswered:
		return fmt.Sprint(retryPrefix, last.Seq), nil
	}
	return last.MID, nil
}
