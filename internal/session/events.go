package session

import (
	"time"

	"github.com/turnway/turnway/uiengine"
)

// The kinds of session, fixed for its life.
const (
	KindLive    = "live"
	KindPreview = "preview" // writes are validated and skipped
	KindSandbox = "sandbox" // writes run without review, on throwaway records
)

// WebOrigin is the channel of a session that names none.
const WebOrigin = "web-chat"

// Created is a session's first event.
type Created struct {
	// Owner is the user who owns the session; empty for a visitor or a channel.
	Owner string `json:"owner,omitempty"`
	// Subject is a visitor's verified identity.
	Subject   string         `json:"subject,omitempty"`
	Kind      string         `json:"kind"`
	Origin    string         `json:"origin,omitempty"`
	Markings  []string       `json:"markings,omitempty"`
	Inputs    map[string]any `json:"inputs,omitempty"`
	Retrieval Retrieval      `json:"retrievalContext,omitzero"`
	ContactID string         `json:"contactId,omitempty"`
	// Seeded means that an editor's start-up options are sealed with this event.
	Seeded bool `json:"seeded,omitempty"`
}

// Retrieval narrows what a session may draw on. A nil list does not narrow.
type Retrieval struct {
	Documents []string `json:"documents,omitzero"`
	Objects   []string `json:"objects,omitzero"`
}

// TurnOptions come with an input and shape the turn that answers it.
type TurnOptions struct {
	Origin string `json:"origin,omitempty"`
	Plain  bool   `json:"plain,omitempty"`
	AsFlow bool   `json:"asFlow,omitempty"`
	// Overridden means that an editor's overrides are sealed with the input.
	Overridden bool `json:"overridden,omitempty"`
	// TraceParent is the caller's trace, which the turn continues on any node.
	TraceParent string `json:"traceparent,omitempty"`
	// AddressDigest lets the turns of a flow's timers count against a visitor's address.
	AddressDigest string `json:"addressDigest,omitempty"`
}

// Lasting returns the options that carry over to a turn which a timer starts.
func (o TurnOptions) Lasting() TurnOptions {
	o.Overridden = false
	o.TraceParent = ""
	return o
}

// UserMessage is what the session's owner said.
type UserMessage struct {
	Text       string      `json:"text"`
	MID        string      `json:"mid"`
	Images     []string    `json:"images,omitempty"`
	ReplyTo    *ReplyTo    `json:"replyTo,omitempty"`
	Submission *Submission `json:"submission,omitempty"`
	// Inputs holds the session inputs that this message changed.
	Inputs map[string]any `json:"inputs,omitempty"`
	// Shared names the inputs that it added to State.Shared.
	Shared  []string    `json:"shared,omitempty"`
	Options TurnOptions `json:"options,omitzero"`
	// Interrupts stops the running turn.
	Interrupts bool `json:"interrupts,omitempty"`
	// AnswerAfter holds the turn back, so that a burst of messages gets one answer.
	AnswerAfter time.Time `json:"answerAfter,omitzero"`
}

// ReplyTo is the message that a user quoted, as their client described it.
type ReplyTo struct {
	MessageID      string `json:"messageId,omitempty"`
	MessageContent string `json:"messageContent,omitempty"`
	MessageFrom    string `json:"messageFrom,omitempty"`
	MessageIndex   *int   `json:"messageIndex,omitempty"`
	TurnIndex      *int   `json:"turnIndex,omitempty"`
}

// A Submission is the checked answer to the form or input with this mid.
type Submission struct {
	MID    string                `json:"mid"`
	Values []uiengine.FieldValue `json:"submittedData"`
	// Summary gives the answers by label, as the model reads them.
	Summary string `json:"summary"`
}

// The names of a Trigger that Turnway itself gives. Flows may listen for others.
const (
	TriggerStart    = "start"
	TriggerTimer    = "timer"
	TriggerToolTest = "tool_test"
)

// Trigger starts a turn without a user message.
type Trigger struct {
	Name    string         `json:"name"`
	Inputs  map[string]any `json:"inputs,omitempty"`
	Shared  []string       `json:"shared,omitempty"`
	Options TurnOptions    `json:"options,omitzero"`
}
