package tools

import "encoding/json"

// The statuses that a call can end with, as the session's log and the APIs show them.
const (
	StatusOK      = "ok"
	StatusError   = "error"   // the call failed, and changed nothing
	StatusUnknown = "unknown" // a write that may or may not have been done

	StatusRejected  = "rejected"  // a reviewer declined the call
	StatusSkipped   = "skipped"   // a write in a preview or a test, which did not run
	StatusCancelled = "cancelled" // the turn was stopped first
)

// A Result is the outcome of one call. It holds no secret.
type Result struct {
	Status    string
	Output    json.RawMessage // always valid JSON
	Simulated bool

	// What the call asks of its session, applied with the result.
	Command json.RawMessage // a command's arguments, for the session's clients
	Say     string          // Markdown to add to the agent's reply
	Handoff string          // the sector or user who should take the chat
}
