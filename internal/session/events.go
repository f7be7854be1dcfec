// Package session gives meaning to a session's log: its events, the one pure
// fold that derives its state, and what each kind of reader sees of it.
package session

import (
	"encoding/json"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

// The kinds of session, fixed for its life.
const (
	KindLive    = "live"
	KindPreview = "preview" // writes are validated and skipped
	KindSandbox = "sandbox" // writes run without review, on throwaway records
)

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

// TurnStarted takes the session's lease: its seq is the fencing token.
type TurnStarted struct {
	TurnID  string `json:"turnId"`
	Attempt int    `json:"attempt"`
	// Through is the seq up to which the turn answers. It is 0 for a turn that
	// only runs confirmed calls.
	Through int64 `json:"through,omitempty"`
}

// How a turn ended.
const (
	OutcomeAnswered    = "answered"
	OutcomeReview      = "review"
	OutcomeCancelled   = "cancelled"
	OutcomeInterrupted = "interrupted"
	OutcomeTakenOver   = "taken_over"
	OutcomeBlocked     = "blocked" // a flow's start filter refused the input
	OutcomeFailed      = "failed"
)

// A Report says how a turn went.
type Report struct {
	TurnID       string `json:"turnId"`
	Outcome      string `json:"outcome"`
	Model        string `json:"model,omitempty"`
	InputTokens  int    `json:"inputTokens,omitempty"`
	OutputTokens int    `json:"outputTokens,omitempty"`
	// CachedTokens is the part of InputTokens that the provider read from its cache.
	CachedTokens int      `json:"cachedTokens,omitempty"`
	FirstFrameMs int64    `json:"firstFrameMs,omitempty"`
	DurationMs   int64    `json:"durationMs,omitempty"`
	Nodes        []string `json:"nodes,omitempty"`
	// Notes tell editors of what went wrong without failing the turn.
	Notes []string `json:"notes,omitempty"`
	// Omitted lists what the provider refused in this turn. Later turns leave it out too.
	Omitted []Omission `json:"omitted,omitempty"`
}

// What an Omission leaves out.
const (
	OmitImageLinks = "image_links"
	OmitImages     = "images"
	OmitCalls      = "calls"    // their arguments and results
	OmitMessages   = "messages" // all that was said, and the calls' details
)

// An Omission is a part of the history that models are no longer given. It covers
// the turns that started, and the people's replies that were sent, from one seq through another.
type Omission struct {
	What    string `json:"what"`
	From    int64  `json:"from"`
	Through int64  `json:"through"`
	// Tentative means that an outage may have been the real cause. Later turns then leave
	// the part out only once they are refused too.
	Tentative bool `json:"tentative,omitempty"`
}

// AgentMessage is the bot's sanitized turn. It ends the turn, unless the
// outcome is failed: then the Failure that follows it does.
type AgentMessage struct {
	Report
	Turn       json.RawMessage `json:"turn"`
	UIEngine   bool            `json:"uiEngine"`
	Incomplete bool            `json:"incomplete,omitempty"`
	Dropped    []sanitize.Drop `json:"dropped,omitzero"`
	Sources    []Source        `json:"sources,omitempty"`
}

// A Source is a passage of knowledge that the model was given.
type Source struct {
	DocumentID string  `json:"documentId"`
	Document   string  `json:"document"`
	Library    string  `json:"library,omitempty"`
	Title      string  `json:"title,omitempty"`
	URL        string  `json:"url,omitempty"`
	Score      float64 `json:"score"`
	// URLs are those in the passage, which stay grounded for the session.
	URLs []string `json:"urls,omitempty"`
}

// TurnEnded ends a turn that has nothing to show.
type TurnEnded struct {
	Report
	Reason string `json:"reason,omitempty"`
}

// Failure is the `error` event. With a TurnID it ends that turn. Its message
// may quote a provider, and is for editors.
type Failure struct {
	Code    fault.Code `json:"code"`
	Message string     `json:"message"`
	TurnID  string     `json:"turnId,omitempty"`
}

// Cancel stops the running turn and drops what was queued for the next.
type Cancel struct {
	Reason string `json:"reason"`
	By     string `json:"by,omitempty"`
}

// ToolCall is one call by the model, or by a flow's action node.
type ToolCall struct {
	CallID string `json:"callId"`
	Tool   string `json:"tool"`
	// Args is a JSON object, or a string holding what the model wrote instead.
	Args   json.RawMessage `json:"args"`
	TurnID string          `json:"turnId"`
	// Step is the CallID of the first call that the model made with this one.
	Step   string `json:"step,omitempty"`
	NodeID string `json:"nodeId,omitempty"`
	Write  bool   `json:"write,omitempty"`
	// Said is the turn's unsanitized output since its last call, for the model and
	// for a node that must take the turn over.
	Said []Utterance `json:"said,omitempty"`
	// Extra and StepExtra are provider state, sent back with the call.
	Extra     json.RawMessage `json:"extra,omitempty"`
	StepExtra json.RawMessage `json:"stepExtra,omitempty"`
}

// An Utterance is one output of the model, or a text fixed by the agent's author.
type Utterance struct {
	Text  string `json:"text"`
	Fixed bool   `json:"fixed,omitempty"`
}

// ReviewRequest holds a call for a person. The tool, as it was then, is sealed
// with it.
type ReviewRequest struct {
	CallID          string          `json:"callId"`
	Tool            string          `json:"tool"`
	Args            json.RawMessage `json:"args,omitempty"`
	OwnerMayConfirm bool            `json:"ownerMayConfirm"`
	ExpiresAt       time.Time       `json:"expiresAt"`
}

// The decisions of a review.
const (
	Confirm = "confirm"
	Reject  = "reject"
)

// ReviewDecision is the one decision of a review.
type ReviewDecision struct {
	CallID   string `json:"callId"`
	Decision string `json:"decision"`
	By       string `json:"by,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// ToolStarted is committed before a write is sent. After it, nothing sends that
// write again.
type ToolStarted struct {
	CallID string `json:"callId"`
}

// ToolResult is the one result of a call.
type ToolResult struct {
	CallID     string          `json:"callId"`
	Tool       string          `json:"tool"`
	Status     string          `json:"status"`
	Output     json.RawMessage `json:"output"`
	Simulated  bool            `json:"simulated,omitempty"`
	DurationMs int64           `json:"durationMs,omitempty"`
	// Grounds means that the output's URLs are grounded for the session.
	Grounds bool `json:"grounds,omitempty"`
}

// ToolStatusUnknown is the ToolResult.Status of a write that may or may not have been done.
const ToolStatusUnknown = "unknown"

// The kinds of Output.
const (
	OutputCommand  = "command"
	OutputVariable = "variable"
)

// Output is a command for the user's application, or a variable that a flow captured.
type Output struct {
	Kind   string          `json:"kind"`
	Name   string          `json:"name"`
	Value  json.RawMessage `json:"value"`
	CallID string          `json:"callId,omitempty"`
}

// HandoffRequested asks for a person. The bot goes on until one takes over.
type HandoffRequested struct {
	Reason string `json:"reason,omitempty"`
	To     string `json:"to,omitempty"`
}

// Takeover gives the chat to a person.
type Takeover struct {
	By string `json:"by,omitempty"`
}

// Handback returns the chat to the bot.
type Handback struct {
	By string `json:"by,omitempty"`
}

// HumanMessage is a person's reply, with the turn that clients show for it.
type HumanMessage struct {
	Text string          `json:"text"`
	MID  string          `json:"mid"`
	By   string          `json:"by,omitempty"`
	Turn json.RawMessage `json:"turn"`
}

// NodeEntered moves a flow to a node. A wait node's timer fires at Until.
type NodeEntered struct {
	NodeID string    `json:"nodeId"`
	TurnID string    `json:"turnId"`
	Waits  bool      `json:"waits,omitempty"`
	Until  time.Time `json:"until,omitzero"`
}

// Rewind makes the flow enter a node at the next input.
type Rewind struct {
	NodeID string `json:"nodeId"`
	By     string `json:"by,omitempty"`
}

// Completed says that the flow reached its end.
type Completed struct{}
