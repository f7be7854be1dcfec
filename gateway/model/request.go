package model

import (
	"encoding/json"
	"time"
)

// A Request asks for one reply.
type Request struct {
	// System holds the instructions. It is the same on every turn, so it can be cached.
	System string

	// Context holds what changes with each turn, such as the time and the passages that a
	// search found. Send it at the start of the newest user message.
	Context string

	// Messages is the history, oldest first.
	Messages []Message

	// Tools are the functions that the model is offered.
	Tools []Tool

	// NoCalls means that the reply must not call any of Tools.
	NoCalls bool

	// ForceTool names a tool that the reply must call, where the provider can enforce that.
	ForceTool string

	// UITypes lists the types of UI message that System asks for. Nil means Markdown.
	UITypes []string

	// ReadDelay lets a provider read its connection less often. It may be nil, and a
	// provider may ignore it.
	//
	// Call it, from any goroutine, when all the text so far has been delivered. It returns
	// how long the gateway has no use for more. A provider that has called it once must call
	// it again before each wait for the model, or text may reach clients late.
	ReadDelay func() time.Duration `json:"-"`
}

// The values of Message.Role.
const (
	RoleUser      = "user"
	RoleAssistant = "assistant"
	RoleTool      = "tool"
)

// A Message is one step of the history. Each of an assistant message's Calls is answered
// by exactly one tool message, and these follow it directly.
type Message struct {
	// Role is RoleUser, RoleAssistant or RoleTool.
	Role string

	// Text may be empty. In a tool message it is the tool's result, as one line of JSON
	// between two lines that mark it as untrusted.
	Text string

	// Images are the http, https or data URLs of a user message.
	Images []string

	// Calls are the tool calls of an assistant message.
	Calls []Call

	// Extra is the Reply.Extra of an assistant message with Calls. After a fallback or a
	// change of config it may be another provider's.
	Extra json.RawMessage

	// CallID is the ID of the Call that a tool message answers.
	CallID string

	// IsError marks a tool message whose tool failed.
	IsError bool
}

// A Tool is a function that the model may call.
type Tool struct {
	Name        string
	Description string

	// Parameters is the JSON Schema of the arguments. It may be empty.
	Parameters json.RawMessage
}

// A Call is the model's request to run a tool.
type Call struct {
	// ID ties a call in a Request to its result. The gateway gives each call an id of its
	// own, so in a Reply it may be empty or repeated.
	ID string

	// Name is the tool's name. If no such tool was offered, the model is told so.
	Name string

	// Arguments is the text as the model wrote it, which should be a JSON object. If it does
	// not fit the tool's schema, the tool does not run, and the model is told why.
	Arguments string

	// Extra is JSON, such as a signature, that is stored and comes back with the call.
	Extra json.RawMessage
}

// A Reply is what remains of a stream once its text has been delivered.
type Reply struct {
	// Model is the id of the model that answered. Empty means the Provider's Name.
	Model string

	// Calls are the tools to run. Their results come in the next Request.
	Calls []Call

	// Extra is JSON, such as reasoning, that is stored with Calls and comes back as Message.Extra.
	Extra json.RawMessage

	// Truncated means that the model was stopped at a length limit.
	Truncated bool

	// InputTokens and OutputTokens are the provider's counts. Budgets use an estimate in place of 0.
	InputTokens  int
	OutputTokens int

	// CachedTokens is the part of InputTokens that the provider read from its cache.
	CachedTokens int
}
