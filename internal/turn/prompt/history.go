package prompt

import (
	"slices"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/uiengine"
)

// What the model is told of things that nobody said.
const (
	greetNote    = "(The user has opened the chat. Greet them.)"
	ContinueNote = "(Continue the conversation.)"
	handbackNote = "(A person from the team handled the chat and has handed it back to you. " +
		"Any earlier request for a person is settled: do not ask for one again for the same reason.)"
	PersonPrefix = "[A person from the team wrote:] "
)

// A History describes the messages of a model request.
type History struct {
	// Earlier comes before the window.
	Earlier []model.Message
	Window  []session.Entry
	// Partial means that the session has events before the window.
	Partial bool
	// TurnID is the running turn. What it answers, and has done, is never dropped.
	TurnID string
	// UIEngine shows the bot's turns as the JSON that the model is to write.
	UIEngine bool
	Tokens   int
	// Omitted is left out, beside what the window's own turns record.
	Omitted []session.Omission
}

// A dialogue is a history in blocks. It is in the order in which the model saw it, which
// is not the log's: a message queued during a turn follows that turn, and results
// follow their calls directly.
type dialogue struct {
	earlier []block
	// running is the running turn, with the one that it resumes after a review.
	running []block
	// omitted has been left out.
	omitted []session.Omission
	// tentative has not been left out, though leaving it out once seemed to help.
	tentative []session.Omission
	// hasFailed means that the model failed in some turn.
	hasFailed bool
	// failedInARow counts the failed turns at the end.
	failedInARow int
}

// dialogue returns all of the history that no provider has refused.
func (h History) dialogue() dialogue {
	b := builder{
		History: h,
		results: map[string]*session.ToolResult{},
		steps:   map[string]int{},
		running: -1,
	}
	b.addOmissions(h.Omitted)
	for _, message := range h.Earlier {
		b.addBlock(message)
	}

	for _, e := range h.Window {
		if result, ok := e.Payload.(*session.ToolResult); ok {
			b.results[result.CallID] = result
		}
	}
	for i, e := range h.Window {
		if i == 0 {
			b.seq = e.Seq
		}
		b.add(e)
	}

	if b.running < 0 {
		b.running = len(b.blocks)
		b.takeWaiting()
	}
	b.built.earlier = omit(b.blocks[:b.running], b.built.omitted)
	b.built.running = omit(b.blocks[b.running:], b.built.omitted)
	return b.built
}

func (d dialogue) messages() (messages []model.Message) {
	for _, b := range slices.Concat(d.earlier, d.running) {
		messages = append(messages, b.messages...)
	}
	if len(messages) == 0 || messages[len(messages)-1].Role == model.RoleAssistant {
		messages = append(messages, userMessage(ContinueNote))
	}
	return messages
}

// FromTurns converts a history that an editor supplied.
func (h History) FromTurns(turns []uiengine.TurnProps) []model.Message {
	messages := make([]model.Message, len(turns))
	for i, turn := range turns {
		messages[i] = h.assistantMessage(ItemsOf(turn))
		if turn.From != "bot" {
			messages[i] = userMessage(Markdown(ItemsOf(turn)))
		}
	}
	return messages
}

func (h History) assistantMessage(items []uiengine.Item) model.Message {
	if h.UIEngine {
		return model.Message{Role: model.RoleAssistant, Text: string(jsonx.Must(items))}
	}
	return model.Message{Role: model.RoleAssistant, Text: Markdown(items)}
}

func userMessage(text string) model.Message { return model.Message{Role: model.RoleUser, Text: text} }

// ItemsOf returns what a turn shows.
func ItemsOf(turn uiengine.TurnProps) []uiengine.Item {
	items := make([]uiengine.Item, len(turn.Messages))
	for i, message := range turn.Messages {
		items[i] = message.Item
	}
	return items
}
