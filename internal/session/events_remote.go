package session

import "encoding/json"

// RemoteStarted is committed once a remote agent is connected, and before it is sent a
// request. After it, nothing sends that run again unless the agent's definition allows it.
type RemoteStarted struct {
	TurnID string `json:"turnId"`
	RunID  string `json:"runId"`
	// Resumes means that the run gives the agent the decisions on its approvals, and no new input.
	Resumes bool `json:"resumes,omitempty"`
}

// RemoteEnded ends a run, whether or not it succeeded.
type RemoteEnded struct {
	TurnID string `json:"turnId"`
	RunID  string `json:"runId"`
	// StateSaved means that the agent's new state is sealed with this event.
	StateSaved bool `json:"stateSaved,omitempty"`

	// Parts and Approvals are for the agent's later runs. No reader is shown them.
	Parts     []RemotePart     `json:"parts,omitempty"`
	Approvals []RemoteApproval `json:"approvals,omitempty"`
}

// The kinds of RemotePart.
const (
	PartText      = "text"
	PartReasoning = "reasoning"
	PartUI        = "ui"
	PartCall      = "call"
	PartResult    = "result"
	PartStep      = "step" // the start of a model's reply within a message
)

// A RemotePart is a piece of a remote agent's output, unsanitized and under the agent's own
// ids. An agent that stores its threads knows its messages again by those.
type RemotePart struct {
	Kind      string `json:"kind"`
	MessageID string `json:"messageId"`
	// ID is the RemoteID of a call or a result, or the id of a UI message.
	ID   string `json:"id,omitempty"`
	Text string `json:"text,omitempty"`
	// Data is a UI message, or what the protocol says of a call beside its name and arguments.
	Data json.RawMessage `json:"data,omitempty"`
	// Provider is the state of the agent's model provider, which goes with reasoning.
	Provider json.RawMessage `json:"provider,omitempty"`
}

// A RemoteApproval is a question on which a remote agent has paused.
type RemoteApproval struct {
	// ID is the agent's own.
	ID string `json:"id"`
	// CallID is the call whose review answers it.
	CallID string `json:"callId"`
	// Data is what the protocol needs for the answer.
	Data json.RawMessage `json:"data,omitempty"`
}
