package session

import (
	"encoding/json"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/sanitize"
)

// TurnStarted takes the session's lease: its seq is the fencing token.
type TurnStarted struct {
	TurnID  string `json:"turnId"`
	Attempt int    `json:"attempt"`
	// Handovers counts the earlier attempts that ended because their node was shut down.
	Handovers int `json:"handovers,omitempty"`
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
