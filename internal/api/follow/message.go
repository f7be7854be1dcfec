package follow

import "github.com/turnway/turnway/internal/session"

// An Author is who wrote a Message.
type Author int

// The authors.
const (
	ByUser Author = iota
	ByAgent
	// ByPerson is someone who replied in the agent's place.
	ByPerson
)

// A Message is one side's contribution to a conversation, as a caller may see it.
//
// The agent's is one turn, whose id it has. The turns that go on from its reviews are
// part of it too, unless another message has come in between.
type Message struct {
	ID     string
	Author Author
	Parts  []Part
}

// A Part is a TextPart, ImagePart, UIMessage, *Step, Sources or NextTurn.
type Part interface{ isPart() }

// A TextPart is a whole text. It is sanitized Markdown, unless a user wrote it.
type TextPart struct {
	MID  string
	Text string
}

// An ImagePart is an image that a user sent.
type ImagePart struct {
	URL string
}

// A Step is a tool call, and what has come of it.
type Step struct {
	ToolCall
	// MayDecide means that the call has had a review which this caller may decide.
	MayDecide bool
	// Decision is empty unless a review has been decided.
	Decision string
	// Result is nil until the call has one.
	Result *ToolResult
}

// Sources are those of one turn.
type Sources []session.Source

// NextTurn separates the turns of one Message.
type NextTurn struct{}

func (TextPart) isPart()  {}
func (ImagePart) isPart() {}
func (UIMessage) isPart() {}
func (*Step) isPart()     {}
func (Sources) isPart()   {}
func (NextTurn) isPart()  {}
