// Package remoterun describes one run of a remote agent, in no protocol's form: the
// request, the history in it, and what comes back.
package remoterun

import (
	"context"
	"encoding/json"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/session"
)

// These headers of a run are also read when it comes to one of Turnway's own routes.
const (
	SessionHeader = "Turnway-Session-Id"
	TurnHeader    = "Turnway-Turn-Id"
	ThreadHeader  = "Turnway-Thread-Id"
)

// A Dialer connects to remote agents. It must be safe for concurrent use.
type Dialer interface {
	// Dial sends no request, so it is safe to repeat.
	Dial(ctx context.Context, to *agent.Remote) (Conn, error)
}

// A Conn carries one run.
type Conn interface {
	// Run sends the request once, and calls emit with each event until the run or ctx ends.
	// Even with an error, the Outcome holds what came before. Nothing in either holds a secret.
	Run(ctx context.Context, r *Request, emit func(Event)) (Outcome, error)
	Close()
}

// A TemporaryError is a failure that another attempt may not have.
type TemporaryError struct{ error }

// Temporary marks an error as a TemporaryError.
func Temporary(err error) error { return &TemporaryError{err} }

func (e *TemporaryError) Unwrap() error { return e.error }

// A Request is all that a run is given.
type Request struct {
	ThreadID string
	RunID    string
	Caller   Caller
	Messages []Message
	// Decisions answer the approvals on which the agent has paused.
	Decisions []Decision
	// Resumes means that Messages end with the run that paused, and hold no later input.
	Resumes bool

	// These are set only for a protocol that takes context.
	Tools   []model.Tool
	Context []Context
	State   json.RawMessage

	// MaxOutputBytes bounds what the agent may write, beside results and state. 0 means no limit.
	MaxOutputBytes int
}

// A Caller says who is asking. Its JSON is a part of the API.
type Caller struct {
	AgentID   string `json:"agentId"`
	SessionID string `json:"sessionId"`
	TurnID    string `json:"turnId"`
	Channel   string `json:"channel"`
	// User is nil unless something about them is verified.
	User *User `json:"user,omitempty"`
	// Inputs come from the client, and nobody has verified them.
	Inputs  map[string]any `json:"inputs"`
	Preview bool           `json:"preview,omitempty"`
	Sandbox bool           `json:"sandbox,omitempty"`
}

// A User holds what is verified of the person who is asking.
type User struct {
	ID string `json:"id"`
}

// A Context is a text for the agent that is not a part of the conversation.
type Context struct {
	Description string `json:"description"`
	Value       string `json:"value"`
}

// A Decision is the answer to an approval.
type Decision struct {
	session.RemoteApproval
	Confirmed bool
	// Reason says why it was not confirmed.
	Reason string
}

// ResultOf returns the result to send with a call. It is nil if the agent is to give that
// itself, as it goes on from its approvals.
func (r *Request) ResultOf(call *Call) *session.ToolResult {
	switch {
	case r.Resumes && call.Remote && (call.Result == nil || r.DecisionOn(call) != nil):
		return nil
	case call.Result == nil:
		return &session.ToolResult{Status: session.ToolStatusUnknown, Output: json.RawMessage(`{"error":"the result is not known"}`)}
	}
	return call.Result
}

// UnfinishedCalls returns the names of the calls that the agent may go on with, by its own ids.
func (r *Request) UnfinishedCalls() map[string]string {
	names := map[string]string{}
	for _, message := range SinceUser(r.Messages) {
		for _, call := range message.Calls() {
			if r.ResultOf(call) == nil {
				names[call.RemoteID] = call.Tool
			}
		}
	}
	return names
}

// DecisionOn returns the decision that the request carries on a call, or nil.
func (r *Request) DecisionOn(call *Call) *Decision {
	for i := range r.Decisions {
		if r.Decisions[i].CallID == call.CallID {
			return &r.Decisions[i]
		}
	}
	return nil
}
