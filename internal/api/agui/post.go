package agui

import (
	"cmp"
	"context"

	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/frontend"
	"github.com/turnway/turnway/internal/session"
)

// Post sends a request's last user message, and decides the interrupts that it answers.
// A request with neither catches up with the session.
func (s *stream) Post(ctx context.Context, body []byte, open frontend.Opener) error {
	r, err := parseRequest(body)
	if err != nil {
		return err
	}
	s.threadID = r.ThreadID
	s.runID = cmp.Or(r.RunID, session.NewID("run_"))
	s.follower, err = open(r.ThreadID)
	if err != nil {
		return err
	}
	decisions, err := r.decisions()
	if err != nil {
		return err
	}
	message, err := s.messageToSend(ctx, r)
	if err != nil {
		return err
	}

	// The message goes first. The reviews hold it back, so that one turn answers both.
	if message != nil {
		if err := s.submit(ctx, message, r.ForwardedProps.Turnway); err != nil {
			return err
		}
	}
	switch {
	case len(decisions) > 0:
		return s.decide(ctx, decisions)
	case message != nil:
		return nil
	case !s.follower.Session().Exists():
		return frontend.ErrNoUserMessage()
	}
	return s.catchUp(ctx)
}

// messageToSend returns the last user message, or nil if the request is not about it.
func (s *stream) messageToSend(ctx context.Context, r *request) (*requestMessage, error) {
	message, err := r.lastUserMessage()
	if err != nil || message == nil {
		return nil, err
	}
	resumes := len(r.Resume) > 0
	if resumes && (!message.isLast || !s.follower.Session().Exists()) {
		return nil, nil
	}
	known, err := s.follower.Knows(ctx, message.ID)
	if err != nil || !known {
		return message, err
	}
	if resumes || !message.isLast {
		return nil, nil
	}

	// A repeat follows the stored turn, but only catching up gives a person's reply.
	latest, err := s.follower.LatestMessages(ctx)
	if err != nil || len(latest) > 0 && latest[0].MID == message.ID && latest[0].PersonReplied {
		return nil, err
	}
	return message, nil
}

func (s *stream) submit(ctx context.Context, message *requestMessage, options frontend.Options) error {
	in, err := message.input(options)
	if err != nil {
		return err
	}
	return s.follower.Submit(ctx, in)
}

func (s *stream) decide(ctx context.Context, decisions []follow.Decision) error {
	s.decides = true
	following, err := s.follower.DecideAll(ctx, decisions)
	if err != nil || following {
		return err
	}
	return s.catchUp(ctx)
}

// catchUp sends the history, and then the running turn if there is one.
func (s *stream) catchUp(ctx context.Context) error {
	s.sendsHistory = true
	found, err := s.follower.Resume(ctx)
	if err != nil || found {
		return err
	}
	return s.follower.Submit(ctx, follow.Input{})
}
