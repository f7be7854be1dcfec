// Package flow defines the graph of an agent with nodes, checks it and
// evaluates its filters and conditions. It does no I/O.
package flow

import (
	"encoding/json"

	"github.com/turnway/turnway/internal/base/jsonx"
)

// The types of a Node.
const (
	TypeStart     = "start"
	TypeDefault   = "default"
	TypeCondition = "condition"
	TypeAction    = "action"
	TypeWait      = "wait"
	TypeHandoff   = "handoff"
	TypeEnd       = "end"
)

// A Node is one step of a flow.
type Node struct {
	ID           string   `json:"id"`
	Type         string   `json:"type,omitempty"`
	Name         string   `json:"name,omitempty"`
	Instructions string   `json:"instructions,omitempty"`
	ToolsIDs     []string `json:"toolsIds,omitzero"`
	Model        string   `json:"model,omitempty"`
	IsGlobal     bool     `json:"isGlobal,omitempty"`
	// Condition says in plain words when a global node is entered.
	Condition string `json:"condition,omitempty"`
	Children  []Edge `json:"childrenNodes,omitempty"`

	Events  []string  `json:"events,omitempty"`  // start: the channel events it accepts
	Tags    []string  `json:"tags,omitempty"`    // start: the contact needs one of these
	Capture []Capture `json:"capture,omitempty"` // default
	Message string    `json:"message,omitempty"` // fixed text, said on entering the node

	Native string          `json:"native,omitempty"` // action
	Args   json.RawMessage `json:"args,omitempty"`   // action; {name} in strings is filled in

	// Timeout is a wait node's timer. Without one it waits for a reply alone.
	Timeout jsonx.Duration `json:"timeout,omitempty"`
}

// An Edge leads to a child node. Its condition is plain words from a default
// node, an expression from a condition node, and "reply" or "timeout" from a
// wait node.
type Edge struct {
	NodeID    string `json:"nodeId"`
	Condition string `json:"condition,omitempty"`
}

// A Capture names a variable for the model to fill from the conversation.
type Capture struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Type        string `json:"type,omitempty"` // string (the default), number or boolean
}
