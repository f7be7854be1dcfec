package follow

import (
	"encoding/json"
	"time"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/session"
)

// An Encoder writes a turn in one protocol. A Follower calls Begin, then any number of
// Snapshot, Text and Event, then End. If the request or the turn fails, the calls stop
// and the Follower returns the error.
//
// No two calls run at once. Their byte slices are shared with other readers: an
// Encoder may keep them, but must not change them.
type Encoder interface {
	// Begin gives the conversation up to the input, which is stored by then.
	Begin(History)
	// Snapshot gives all that a turn of UI messages has said so far.
	Snapshot(Snapshot)
	// Text gives more of a plain Markdown turn, or of the open text if the Delivery is not Replacing.
	Text(Text)
	// Event gives anything else that happens in the turn. An Encoder ignores the
	// kinds that its protocol lacks.
	Event(Event)
	// End gives the outcome, and the session's state after it.
	End(Result)
}

// A History is the latest turns of a conversation.
type History struct {
	// Seq is the event after which a client that has these turns can resume on /watch.
	Seq int64

	// entries stay private, as they hold more than the turns.
	entries []session.Entry
	rights  access.Rights
}

// AppendJSON appends the turns as a JSON array of uiengine.TurnProps. Stored turns
// are copied as they are, not encoded again.
func (h History) AppendJSON(dst []byte) []byte {
	return session.AppendHistory(dst, h.entries)
}

// A Snapshot replaces the one before it, and always differs from it. A client that
// reads slowly is given only the newest. The last is the turn as it is stored.
type Snapshot struct {
	TurnID string
	// JSON is a uiengine.TurnProps, sanitized for the session's channel.
	JSON []byte
	// Previous is the JSON of the last Snapshot that this Encoder was given, or nil.
	Previous []byte
}

// A Text is sanitized Markdown to append. The Deltas of a turn add up to its stored text.
type Text struct {
	TurnID string
	// MID names the text's message. It is empty if the Delivery is Replacing.
	MID   string
	Delta string
}

// An Event is a TurnStarted, TextStart, TextEnd, UIMessage, ToolCall, ToolResult, Command,
// Handoff, Review, Dropped or Note.
type Event interface{ isEvent() }

// TurnStarted names the turn that answers the input. It comes once, before the turn's
// output, and not at all if a review or a person holds the answer back.
type TurnStarted struct {
	TurnID string
}

// TextStart opens a text message. Only one is open at a time.
type TextStart struct {
	MID string
}

// TextEnd closes the open text message.
type TextEnd struct {
	MID string
}

// A UIMessage is a finished message of any type but text. It replaces an earlier one with its
// MID, as when another attempt at the turn has written it differently.
type UIMessage struct {
	MID string
	// Item is its {type, payload}.
	Item json.RawMessage
}

// A ToolCall is a call that is about to run or to wait for review. Visitors get none, but
// for a call that they may decide if the Delivery is not Replacing. Its Args are then {}.
type ToolCall struct {
	CallID string
	Tool   string
	Args   json.RawMessage
}

// A ToolResult is the end of a call. For a visitor it has only CallID, Tool and Declined.
type ToolResult struct {
	CallID string
	Tool   string
	// Declined means that the call's review rejected it.
	Declined bool
	Status   string
	Args     json.RawMessage
	Output   json.RawMessage
}

// A Command is for the user's application to carry out.
type Command struct {
	CallID string
	Name   string
	Args   json.RawMessage
}

// A Handoff says that the agent has asked for a person.
type Handoff struct{}

// A Review is a call that waits for a decision. Reviews come after the turn's last output.
// Unless the Delivery is Replacing, only those come that are still open and that the caller may decide.
type Review struct {
	CallID string
	Tool   string
	// Args is nil for a visitor.
	Args            json.RawMessage
	OwnerMayConfirm bool
	ExpiresAt       time.Time
	// MayDecide means that this caller may confirm or reject the call.
	MayDecide bool
}

// Dropped tells an editor of something that the sanitizers removed. Nobody else gets one.
type Dropped struct {
	Rule string
	Path string
}

// A Note tells an editor of a problem that did not fail the turn. Nobody else gets one.
type Note struct {
	Message string
}

func (TurnStarted) isEvent() {}
func (TextStart) isEvent()   {}
func (TextEnd) isEvent()     {}
func (UIMessage) isEvent()   {}
func (ToolCall) isEvent()    {}
func (ToolResult) isEvent()  {}
func (Command) isEvent()     {}
func (Handoff) isEvent()     {}
func (Review) isEvent()      {}
func (Dropped) isEvent()     {}
func (Note) isEvent()        {}

// A Result is how a request ended.
type Result struct {
	// History includes the reply.
	History History

	// TurnID and Outcome are empty if no turn answered the request.
	TurnID  string
	Outcome string
	Usage   Usage
	// Sources are the passages of knowledge that the model was given. It is never nil.
	Sources []session.Source
	// Nodes are the flow's nodes that ran. It is nil for a visitor.
	Nodes []string

	// SessionID is the id under which the session is stored.
	SessionID      string
	State          string
	HandledBy      string
	PendingReviews []session.ReviewRequest
	// Decidable holds those of them that the caller may decide, unless the Delivery is Replacing.
	Decidable []session.ReviewRequest
	Preview   bool
}

// Usage is what a turn used of its model.
type Usage struct {
	Model        string
	InputTokens  int
	OutputTokens int
	// CachedTokens is the part of InputTokens that the provider read from its cache.
	CachedTokens int
}

// A NopEncoder writes nothing. An Encoder embeds it for the calls that it has no use for.
type NopEncoder struct{}

func (NopEncoder) Begin(History)     {}
func (NopEncoder) Snapshot(Snapshot) {}
func (NopEncoder) Text(Text)         {}
func (NopEncoder) Event(Event)       {}
func (NopEncoder) End(Result)        {}
