// Package tools defines an agent's tools, and does what is the same for every call: it checks
// the arguments, enforces the timeout and the output's size, and says what an error means.
//
// Every call ends in a [tool.Func]. It is either a native action, registered by name, or is
// made from the definition by one of the types in the packages below this one.
//
// The package decides nothing about review: the caller runs a write only once that is
// allowed. What it promises is that one Run sends a write at most once.
package tools

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/turnway/turnway/gateway/tool"
	"github.com/turnway/turnway/internal/base/jsonx"
)

// The values of Definition.Type.
const (
	TypeObjectQuery = "object_query"
	TypeFunction    = "function"
	TypeConnectors  = "user_connectors"
	TypeAction      = "action"
	TypeCommand     = "command"
)

// The values of Definition.Mode.
const (
	ModeAuto    = "auto"
	ModeConfirm = "confirm"
)

// RequestHandoff is the tool with which a model asks for a person. No definition may take its name.
const RequestHandoff = "request_handoff"

// DefaultTimeout bounds a call whose definition sets no timeout.
const DefaultTimeout = 30 * time.Second

// A Definition is one entry of an agent's `tools`. It is stored, and is part of the REST
// API, so it holds the fields of every type.
type Definition struct {
	ID                string            `json:"id,omitempty"` // for toolsIds; the name serves too
	Name              string            `json:"name"`
	Type              string            `json:"type"`
	Description       string            `json:"description,omitempty"`
	Mode              string            `json:"mode,omitempty"`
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

// NewTool returns the tool that def defines, with the definition's own description and schema.
func NewTool(def Definition, write bool) Tool {
	return Tool{
		Name:            def.Name,
		Description:     def.Description,
		Parameters:      ObjectSchema(def.Parameters),
		Write:           write,
		Confirm:         write || def.Mode == ModeConfirm,
		OwnerMayConfirm: def.VisitorMayConfirm,
		Definition:      def,
		Trusted:         def.Trusted,
	}
}

// Objects holds an agent's collections of rows, by name.
type Objects = map[string][]map[string]any

// A Scope is what a call takes from its session, never from the model. Its other
// fields are those of tool.Session.
type Scope struct {
	Account   string
	AgentID   string
	SessionID string
	Owner     string
	ContactID string
	Sandbox   bool
	Documents []string
	// Objects holds the agent's collections. Those with nil rows are withheld from this session.
	Objects Objects
	// HeadID tells the session from an erased or a later one with the same SessionID.
	HeadID int64
}

// Session is the part of the scope that a tool.Func sees.
func (s Scope) Session() tool.Session {
	return tool.Session{
		Account:   s.Account,
		AgentID:   s.AgentID,
		ID:        s.SessionID,
		Owner:     s.Owner,
		ContactID: s.ContactID,
		Sandbox:   s.Sandbox,
		Documents: slices.Clone(s.Documents),
	}
}

// ScopeOf is the inverse of Scope.Session, without the objects.
func ScopeOf(s tool.Session) Scope {
	return Scope{
		Account:   s.Account,
		AgentID:   s.AgentID,
		SessionID: s.ID,
		Owner:     s.Owner,
		ContactID: s.ContactID,
		Sandbox:   s.Sandbox,
		Documents: s.Documents,
	}
}
