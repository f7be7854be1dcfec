package session

import (
	"slices"
	"time"
)

// The states of a session.
const (
	Running        = "running"
	AwaitingInput  = "awaiting_input"
	AwaitingReview = "awaiting_review"
	StateCompleted = "completed"
	Cancelled      = "cancelled"
)

// States lists them all.
var States = []string{Running, AwaitingInput, AwaitingReview, StateCompleted, Cancelled}

// State is the fold of a session's events. Its size does not grow with their
// number. Apply never changes what a copy of a State refers to.
type State struct {
	// Created holds the first event, with Inputs and Origin kept up to date.
	Created
	Seq int64 `json:"-"`
	// Shared names the Inputs that the model is given even without a placeholder.
	Shared []string `json:"shared,omitempty"`

	// Turn is the running turn; its ID is empty between turns.
	Turn Turn `json:"turn,omitzero"`
	// Input is the newest user message or trigger, and Pending says that no turn
	// has taken it yet.
	Input   Input `json:"input,omitzero"`
	Pending bool  `json:"pending,omitempty"`
	// Resume says that the model has yet to hear how a review went.
	Resume bool `json:"resume,omitempty"`
	// Calls holds those without a result.
	Calls []Call `json:"calls,omitempty"`
	// Ended is StateCompleted or Cancelled, until an input reopens the session.
	Ended string `json:"ended,omitempty"`
	// CancelledAt is the seq of the last cancel.
	CancelledAt int64 `json:"cancelledAt,omitempty"`

	// TakenBy is the person who has the chat.
	TakenBy string            `json:"takenBy,omitempty"`
	Handoff *HandoffRequested `json:"handoff,omitempty"`
	// UnknownWrites counts writes of unknown outcome since a person last took over.
	UnknownWrites int `json:"unknownWrites,omitempty"`

	Remote Remote `json:"remote,omitzero"`

	Flow Flow `json:"flow,omitzero"`
	// Timers counts those that have fired since the user's last message.
	Timers int `json:"timers,omitempty"`
	// Grounds says that some event carries grounded URLs.
	Grounds bool `json:"grounds,omitempty"`
	// OptedOut is the last consent event's. Sending goes by the sender's own record.
	OptedOut bool `json:"optedOut,omitempty"`
	// Excerpt is the start of the user's last message, for lists.
	Excerpt string `json:"excerpt,omitempty"`
}

// An Input is what a turn answers.
type Input struct {
	Seq int64 `json:"seq"`
	// Trigger is empty for a user message.
	Trigger     string      `json:"trigger,omitempty"`
	Options     TurnOptions `json:"options,omitzero"`
	AnswerAfter time.Time   `json:"answerAfter,omitzero"`
}

// A Turn is the one piece of work that a session runs at a time.
type Turn struct {
	ID string `json:"id"`
	// Token is the lease's: the seq of this attempt's TurnStarted.
	Token int64 `json:"token"`
	// Attempt counts from 1, and rises when another node takes the turn over.
	Attempt int `json:"attempt"`
	// Through is the seq up to which the turn answers.
	Through int64 `json:"through,omitempty"`
	Input   Input `json:"input,omitzero"`
	// Resumed marks a turn that goes on from a review.
	Resumed bool `json:"resumed,omitempty"`
	// Stop is the outcome that the turn has been told to end with.
	Stop string `json:"stop,omitempty"`
	// Muted means that a person took over, so nothing of the turn may be shown.
	Muted bool `json:"muted,omitempty"`
	// OpenRun is the remote agent's run that has started and not ended.
	OpenRun RemoteStarted `json:"openRun,omitzero"`
}

// Remote is what a session keeps of its remote agent.
type Remote struct {
	// StateAt is the seq of the event with which the agent's state is sealed, or 0.
	StateAt int64 `json:"stateAt,omitempty"`
	// PausedAt is the seq of a RemoteEnded whose approvals the agent has had no answer to, or 0.
	PausedAt int64 `json:"pausedAt,omitempty"`
}

// A Call is a tool call without a result.
type Call struct {
	ID   string `json:"id"`
	Tool string `json:"tool"`
	// Review is the seq of its review request, if it has one.
	Review          int64     `json:"review,omitempty"`
	ExpiresAt       time.Time `json:"expiresAt,omitzero"`
	OwnerMayConfirm bool      `json:"ownerMayConfirm,omitempty"`
	Decision        string    `json:"decision,omitempty"`
	Started         bool      `json:"started,omitempty"`
	// Remote and RemoteID are the ToolCall's.
	Remote   bool   `json:"remote,omitempty"`
	RemoteID string `json:"remoteId,omitempty"`
}

// InReview reports whether the call waits for a decision.
func (c Call) InReview() bool { return c.Review != 0 && c.Decision == "" }

// Runnable reports whether the call is Turnway's to run, was confirmed and has not been sent.
func (c Call) Runnable() bool { return !c.Remote && c.Decision == Confirm && !c.Started }

// AwaitsRemote reports whether the call was confirmed, and its remote agent has yet to be told.
func (c Call) AwaitsRemote() bool { return c.Remote && c.Decision == Confirm && !c.Started }

// Flow is a session's place in its agent's graph.
type Flow struct {
	Node string `json:"node,omitempty"`
	// Rewound means that Node has yet to be entered.
	Rewound bool `json:"rewound,omitempty"`
	// EnteredBy is the turn that entered Node.
	EnteredBy string `json:"enteredBy,omitempty"`
	// Acted means that Node's action has been called.
	Acted     bool           `json:"acted,omitempty"`
	Waits     bool           `json:"waits,omitempty"`
	Until     time.Time      `json:"until,omitzero"`
	Variables map[string]any `json:"variables,omitempty"`
}

// Status is one of States.
func (s *State) Status() string {
	switch {
	case s.InReview():
		return AwaitingReview
	case s.Ended != "":
		return s.Ended
	case s.turnGoesOn(), s.OwesAnswer():
		return Running
	}
	return AwaitingInput
}

// HandledBy is "bot" or "human".
func (s *State) HandledBy() string {
	if s.TakenBy != "" {
		return "human"
	}
	return "bot"
}

// InReview reports whether a call waits for a decision.
func (s *State) InReview() bool { return slices.ContainsFunc(s.Calls, Call.InReview) }

// Call returns the call with this id, if it still lacks a result.
func (s *State) Call(id string) (Call, bool) {
	for _, call := range s.Calls {
		if call.ID == id {
			return call, true
		}
	}
	return Call{}, false
}

// turnGoesOn reports whether a turn is running and has not been told to stop.
func (s *State) turnGoesOn() bool { return s.Turn.ID != "" && s.Turn.Stop == "" }
