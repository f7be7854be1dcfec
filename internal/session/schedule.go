package session

import (
	"slices"
	"time"
)

// BotMaySpeak reports whether neither a review nor a person holds the bot back.
func (s *State) BotMaySpeak() bool { return s.TakenBy == "" && !s.InReview() }

// OwesAnswer reports whether the next turn will answer something.
func (s *State) OwesAnswer() bool { return (s.Pending || s.Resume) && s.BotMaySpeak() }

// WantsTurn reports whether a turn should start now.
func (s *State) WantsTurn(now time.Time) bool {
	if s.Turn.ID != "" {
		return false
	}
	answerDue := s.OwesAnswer() && !s.Input.AnswerAfter.After(now)
	return answerDue || slices.ContainsFunc(s.Calls, Call.Runnable)
}

// maxTimers ends a loop of timers whose user has gone.
const maxTimers = 100

// TimerRuns reports whether a flow's timer may fire; it waits while anything else goes on.
func (s *State) TimerRuns() bool {
	set := !s.Flow.Until.IsZero() && s.Timers < maxTimers
	idle := s.Turn.ID == "" && s.BotMaySpeak() && !s.OwesAnswer()
	return set && idle
}

// WakeAt is when the session next needs a node though nobody writes to it, or zero.
func (s *State) WakeAt(now time.Time) (at time.Time) {
	consider := func(t time.Time) {
		if at.IsZero() || t.Before(at) {
			at = t
		}
	}
	switch {
	case s.WantsTurn(now):
		consider(now)
	case s.Turn.ID == "" && s.OwesAnswer():
		consider(s.Input.AnswerAfter)
	case s.TimerRuns():
		consider(s.Flow.Until)
	}

	for _, call := range s.Calls {
		if call.InReview() {
			consider(call.ExpiresAt)
		}
	}
	return at
}
