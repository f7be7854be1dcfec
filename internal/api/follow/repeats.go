package follow

import (
	"context"
	"slices"
	"time"

	"github.com/turnway/turnway/internal/session"
)

// The methods here let a protocol tell a repeated request from a new one. They may come
// before the Follower's command.

// Knows reports whether the session holds an input with this mid.
func (f *Follower) Knows(ctx context.Context, mid string) (bool, error) {
	if !f.session.Exists() || mid == "" {
		return false, nil
	}
	entry, err := f.session.Find(ctx, session.InputTag(mid))
	return entry.Seq != 0, err
}

// A StoredMessage is a user's message in the log.
type StoredMessage struct {
	MID  string
	Seq  int64
	Time time.Time
	// Unanswered means that the turn for it failed or was cancelled.
	Unanswered bool
	// PersonReplied means that a person has written since.
	PersonReplied bool
}

// LatestMessages returns the user's last message, and then those before it that were sent
// with no end of a turn in between. Whoever sent an earlier one has since moved on.
func (f *Follower) LatestMessages(ctx context.Context) ([]StoredMessage, error) {
	window, err := f.readHistory(ctx, f.session, f.session.Head.Seq)
	if err != nil {
		return nil, err
	}

	var messages []StoredMessage
	var next StoredMessage
	for _, entry := range slices.Backward(window) {
		switch payload := entry.Payload.(type) {
		case *session.UserMessage:
			next.MID = payload.MID
			next.Seq = entry.Seq
			next.Time = entry.Time
			messages = append(messages, next)
		case *session.AgentMessage, *session.TurnEnded, *session.Failure, *session.HumanMessage:
			if len(messages) > 0 {
				return messages, nil
			}
			_, byPerson := payload.(*session.HumanMessage)
			next.PersonReplied = next.PersonReplied || byPerson
			next.Unanswered = next.Unanswered || endsWithoutAnswer(payload)
		}
	}
	return messages, nil
}

func endsWithoutAnswer(payload session.Payload) bool {
	switch payload := payload.(type) {
	case *session.AgentMessage:
		return payload.Outcome == session.OutcomeCancelled
	case *session.TurnEnded:
		return payload.Outcome == session.OutcomeCancelled
	case *session.Failure:
		return payload.TurnID != ""
	}
	return false
}

// Repeated reports whether the command follows a turn that an earlier request asked for.
// The Encoder may call it from Begin on.
func (f *Follower) Repeated() bool { return f.replays }
