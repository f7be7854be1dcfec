package session

import (
	"encoding/json"
	"slices"
	"time"
)

// ToolCall is one call by the model, by a remote agent, or by a flow's action node.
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
	// Remote marks a remote agent's call of its own tool, which Turnway never runs.
	Remote bool `json:"remote,omitempty"`
	// RunID is the remote agent's run that made the call, and RemoteID is that agent's id for it.
	RunID    string `json:"runId,omitempty"`
	RemoteID string `json:"remoteId,omitempty"`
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
	// Remote means that it is a remote agent's approval, and Message is what that agent says about the call.
	Remote  bool   `json:"remote,omitempty"`
	Message string `json:"message,omitempty"`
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

// FindCall returns a call's event, or nil if the window does not hold it.
func FindCall(window []Entry, callID string) *ToolCall {
	for _, entry := range slices.Backward(window) {
		call, ok := entry.Payload.(*ToolCall)
		if ok && call.CallID == callID {
			return call
		}
	}
	return nil
}
