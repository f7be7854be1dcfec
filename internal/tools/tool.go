// Package tools defines an agent's tools and runs their calls.
//
// It decides nothing about review: the caller runs a write only once that is
// allowed. What it promises is that one Run sends a write at most once.
package tools

import (
	"encoding/json"

	"github.com/turnway/turnway/internal/base/jsonx"
)

// The types of a Definition.
const (
	TypeObjectQuery = "object_query"
	TypeFunction    = "function"
	TypeConnectors  = "user_connectors"
	TypeAction      = "action"
	TypeCommand     = "command"
)

// A Definition is one entry of an agent's `tools`.
type Definition struct {
	ID                string            `json:"id,omitempty"` // for toolsIds; the name serves too
	Name              string            `json:"name"`
	Type              string            `json:"type"`
	Description       string            `json:"description,omitempty"`
	Mode              string            `json:"mode,omitempty"` // auto or confirm
	VisitorMayConfirm bool              `json:"visitorMayConfirm,omitempty"`
	Parameters        json.RawMessage   `json:"parameters,omitempty"`
	Timeout           jsonx.Duration    `json:"timeout,omitempty"`
	URL               string            `json:"url,omitempty"`
	Method            string            `json:"method,omitempty"`
	Headers           map[string]string `json:"headers,omitempty"` // secret
	Native            string            `json:"native,omitempty"`
	Collection        string            `json:"collection,omitempty"`
	Read              []string          `json:"read,omitempty"` // a connector's read-only actions

	// Trusted marks a definition from the operator's own file, whose URL the
	// egress guard lets through. No JSON can set it.
	Trusted bool `json:"-"`
}

// A Tool is one function offered to the model. It survives a JSON round trip
// whole, secrets included, so that a review can keep it as it was.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	Write       bool            `json:"write"`
	// Confirm means that a call waits for review. It is set for every write.
	Confirm bool `json:"confirm"`
	// OwnerMayConfirm lets the session's owner decide that review.
	OwnerMayConfirm bool `json:"ownerMayConfirm"`

	Definition Definition `json:"definition"`
	Trusted    bool       `json:"trusted"`
	Action     string     `json:"action,omitempty"` // a connector's own name for it
}

// A Scope is what a call takes from its session, never from the model.
type Scope struct {
	Account, AgentID, SessionID string
	// Owner is the user who owns the session; empty for a visitor or a channel.
	Owner     string
	ContactID string
	// Sandbox makes anything external simulated.
	Sandbox bool
	// Objects holds the agent's collections that this session may draw on.
	Objects map[string][]map[string]any
	// Documents narrows knowledge searches; nil means all.
	Documents []string
}
