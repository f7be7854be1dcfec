package session

import "time"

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
