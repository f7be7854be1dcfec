package remoterun

import (
	"encoding/json"
	"time"

	"github.com/turnway/turnway/internal/session"
)

// An Event is a Text, TextEnd, UI, ToolCall, ToolResult or Source.
type Event interface{ isEvent() }

// A Text is more Markdown.
type Text struct {
	// Part tells the run's texts apart.
	Part  int
	Delta string
}

// A TextEnd says that no more follows in a text.
type TextEnd struct{ Part int }

// A UI is a whole UI message, unchecked. It replaces an earlier one of the same Part.
type UI struct {
	Part    int
	Message json.RawMessage
	// Replaceable means that the agent has given it an id, and so may replace it.
	Replaceable bool
}

// A ToolCall is a call whose arguments are whole.
type ToolCall struct {
	ID   string
	Name string
	// Arguments should be a JSON object.
	Arguments string
}

// A ToolResult is the end of a call that the agent ran itself.
type ToolResult struct {
	ID string
	// Status is one of package tools'.
	Status string
	Output json.RawMessage
}

// A Source is a page or a document that the agent drew on.
type Source struct {
	URL   string
	Title string
}

func (Text) isEvent()       {}
func (TextEnd) isEvent()    {}
func (UI) isEvent()         {}
func (ToolCall) isEvent()   {}
func (ToolResult) isEvent() {}
func (Source) isEvent()     {}

// An Outcome is what a run leaves.
type Outcome struct {
	Parts []session.RemotePart
	// OutputBytes is what the run used of Request.MaxOutputBytes.
	OutputBytes int
	Approvals   []Approval
	// State is nil if the run did not change it.
	State json.RawMessage
	Usage Usage
	// Notes tell editors of what went wrong without failing the run.
	Notes []error
}

// An Approval is a question on which the agent has paused.
type Approval struct {
	ID string
	// Call is what it is about. Its ID is empty if the agent named none of its calls. Its
	// Name and Arguments describe the question, for when there is no such call to review.
	Call ToolCall
	// Message is what the agent says to the reviewer, if anything.
	Message string
	// ExpiresAt is zero unless the agent set a time.
	ExpiresAt time.Time
	// Data comes back with the Decision.
	Data json.RawMessage
}

// Usage holds the tokens that the agent reported, if it did.
type Usage struct {
	InputTokens  int
	OutputTokens int
	CachedTokens int
}
