// Package tool is the interface between Turnway and a Go function that agents may call.
//
// To add a tool, register a [Func] under a name in gateway.Extensions.Tools. An agent
// then refers to it by that name:
//
//	tools:
//	  - {name: check_stock, type: function, native: stock} # a read
//	  - {name: reserve, type: action, native: reserve}     # a write
//
// A Func does its own work and nothing else. The gateway checks the arguments against the
// schema, holds each write for a person's review, runs it at most once, keeps it from
// running in previews and sandboxes, enforces the timeout and the size of the output,
// recovers from a panic, and logs the call with its result.
//
// The structs of this package may gain fields, so write them with field names.
package tool

import (
	"context"
	"encoding/json"
)

// A Func is a function that agents may call.
type Func struct {
	// Description tells the model when to call it. An agent's definition may replace it.
	Description string

	// Parameters is the JSON Schema of the arguments, which are an object. Empty means any
	// object. An agent's definition may offer the model another schema, and arguments
	// must then fit both.
	Parameters json.RawMessage

	// ReadOnly promises that Run changes nothing. Without it the Func is a write: agents
	// must give it the type `action`, and a model's call waits for review. A flow's action
	// node runs a write without review, because the flow's author chose the call.
	ReadOnly bool

	// Simulates says that Run itself handles Session.Sandbox. Without it, a write in a
	// sandbox gets a made-up result, and Run is not called.
	Simulates bool

	// Run makes one call, and returns soon after ctx ends. It must be safe for concurrent use.
	// A read may be run again after a crash, and a write never is.
	//
	// The model is told an error's text, so that must hold no secret. An error from a write
	// means that it may or may not have been done, unless the error is a [*Failure].
	Run func(ctx context.Context, call Call) (Result, error)
}

// A Call is one use of a Func.
type Call struct {
	// ID is unique. Pass it on as an idempotency key.
	ID string

	// Arguments is a JSON object that fits the schema. The model wrote it, so a user can
	// influence every value. For a reviewed call, it is what the reviewer saw.
	Arguments json.RawMessage

	// Session comes from the gateway, and never from the model.
	Session Session
}

// A Session is the chat in which a call is made.
type Session struct {
	// Account and AgentID say whose agent is calling. Every account's editors may give a
	// Func to their agents, so check these if it is meant for only some.
	Account string
	AgentID string

	// ID is the session's id, which is unique for its agent.
	ID string

	// Owner is the user who owns the session. It is empty for a visitor or a channel.
	Owner string

	// ContactID names the contact in the built-in CRM, if the session was started with one.
	ContactID string

	// Sandbox marks a test chat, in which nothing real may change.
	Sandbox bool

	// Documents lists the only knowledge documents that the session may draw on. Nil means all.
	Documents []string
}

// A Result is the outcome of a call that succeeded.
type Result struct {
	// Output is encoded as JSON, in at most 64 KiB, for the model and the session's log.
	// A reply may link to the URLs in it.
	Output any

	// Simulated says that a write only pretended, because the session is a sandbox.
	Simulated bool

	// Say is Markdown to add to the agent's reply. It is sanitized, but as with Output,
	// its URLs are trusted unless they came from the arguments.
	Say string

	// Handoff asks for a person to take the chat, and names the user or sector who should.
	Handoff string

	// Command is JSON that the session's clients get as a command with the tool's name.
	Command json.RawMessage
}

// A Failure is the error of a call whose outcome the Func can state.
type Failure struct {
	// Message tells the model what went wrong.
	Message string

	// Output, if it is not nil, is what the model gets in place of {"error": Message}.
	Output any

	// Unknown says that a write may have been done. Otherwise it certainly was not, and
	// the model may ask for it again.
	Unknown bool
}

func (f *Failure) Error() string { return f.Message }
