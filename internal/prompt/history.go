package prompt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/jsonx"
	"github.com/turnway/turnway/internal/model"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tool"
	"github.com/turnway/turnway/uiengine"
)

// Budgets are estimated, since providers' tokenizers differ.
const (
	bytesPerToken  = 4
	tokensPerImage = 1000
)

// What the model is told of things that nobody said.
const (
	greetNote    = "(The user has opened the chat. Greet them.)"
	continueNote = "(Continue the conversation.)"
	handbackNote = "(A person from the team handled the chat and has handed it back to you. " +
		"Any earlier request for a person is settled: do not ask for one again for the same reason.)"
	personPrefix = "[A person from the team wrote:] "
)

// A History describes the messages of a model request.
type History struct {
	// Earlier comes before the window.
	Earlier []model.Message
	Window  []session.Entry
	// TurnID is the running turn. What it answers, and has done, is never trimmed.
	TurnID string
	// UIEngine shows the bot's turns as the JSON that the model is to write.
	UIEngine bool
	Tokens   int
}

// A block is kept or trimmed whole: one message, or calls with their results.
type block []model.Message

// Messages returns the history in the order that the bot met it, which is not the
// log's: a message queued during a turn follows that turn, and results follow
// their calls directly.
func (h History) Messages() []model.Message {
	b := builder{History: h, results: map[string]*session.ToolResult{}, steps: map[string]int{}, kept: -1}
	for _, message := range h.Earlier {
		b.blocks = append(b.blocks, block{message})
	}
	for _, e := range h.Window {
		if result, ok := e.Payload.(*session.ToolResult); ok {
			b.results[result.CallID] = result
		}
	}
	for _, e := range h.Window {
		b.add(e)
	}
	if b.kept < 0 {
		b.kept = len(b.blocks)
		b.takeWaiting()
	}
	messages := slices.Concat(b.blocks[b.firstWithinBudget():]...)
	if len(messages) == 0 || messages[len(messages)-1].Role == model.RoleAssistant {
		messages = append(messages, userSays(continueNote))
	}
	return messages
}

type builder struct {
	History
	results map[string]*session.ToolResult
	steps   map[string]int // the block of each step of calls
	blocks  []block
	// waiting holds inputs that no turn has taken yet.
	waiting []model.Message
	// kept is the first block of the running turn, and turnBegan of the latest turn.
	kept, turnBegan int
	// resumes means that the next turn goes on from a review, and so with the last one.
	resumes bool
}

func (b *builder) add(e session.Entry) {
	switch p := e.Payload.(type) {
	case *session.UserMessage:
		b.waiting = append(b.waiting, model.Message{Role: model.RoleUser, Text: b.userText(p), Images: p.Images})
	case *session.Trigger:
		b.waiting = append(b.waiting, userSays(triggerNote(p.Name)))
	case *session.Handback:
		b.waiting = append(b.waiting, userSays(handbackNote))
	case *session.TurnStarted:
		if p.Attempt > 1 || p.Through == 0 {
			return
		}
		if !b.resumes {
			b.turnBegan = len(b.blocks)
		}
		if b.resumes = false; p.TurnID == b.TurnID {
			b.kept = b.turnBegan
		}
		b.takeWaiting()
	case *session.ReviewDecision:
		b.resumes = true
	case *session.Cancel:
		b.resumes = false
	case *session.HumanMessage:
		b.resumes = false
		b.takeWaiting()
		b.blocks = append(b.blocks, block{b.botSays([]uiengine.Item{uiengine.TextItem(personPrefix + p.Text)})})
	case *session.AgentMessage:
		said := b.botSays(itemsOf(p.Props()))
		if last := len(b.blocks) - 1; p.Outcome == session.OutcomeReview && last >= 0 && len(b.blocks[last][0].Calls) > 0 {
			b.blocks[last][0].Text = said.Text // the results, which came later, must end the block
		} else {
			b.blocks = append(b.blocks, block{said})
		}
	case *session.ToolCall:
		if p.NodeID == "" {
			b.addCall(p)
		}
	}
}

func (b *builder) takeWaiting() {
	for _, message := range b.waiting {
		b.blocks = append(b.blocks, block{message})
	}
	b.waiting = nil
}

func (b *builder) addCall(call *session.ToolCall) {
	step := cmp.Or(call.Step, call.CallID)
	i, begun := b.steps[step]
	if !begun {
		if step != call.CallID {
			return // the window starts within this step
		}
		opening := model.Message{Role: model.RoleAssistant, Extra: call.StepExtra}
		if last := len(call.Said) - 1; call.TurnID == b.TurnID && last >= 0 && !call.Said[last].Fixed {
			opening.Text = call.Said[last].Text
		}
		i, b.blocks = len(b.blocks), append(b.blocks, block{opening})
		b.steps[step] = i
	}
	args := "{}"
	if len(call.Args) > 0 && call.Args[0] == '{' {
		args = string(call.Args)
	}
	status, output := tool.StatusUnknown, "null"
	if result := b.results[call.CallID]; result != nil {
		status, output = result.Status, strings.ReplaceAll(string(result.Output), "<", `\u003c`)
	}
	b.blocks[i][0].Calls = append(b.blocks[i][0].Calls, model.Call{ID: call.CallID, Name: call.Tool, Arguments: args, Extra: call.Extra})
	b.blocks[i] = append(b.blocks[i], model.Message{
		Role: model.RoleTool, CallID: call.CallID, IsError: status == tool.StatusError,
		Text: untrusted(`source="tool"`, "\n"+`{"status":"`+status+`","output":`+output+"}\n"),
	})
}

func (b *builder) firstWithinBudget() int {
	left, first := b.Tokens, len(b.blocks)
	for ; first > 0; first-- {
		if left -= b.blocks[first-1].tokens(); left < 0 && first <= b.kept {
			break
		}
	}
	// A trimmed history still starts with the user.
	for first > 0 && first < b.kept && b.blocks[first][0].Role != model.RoleUser {
		first++
	}
	return first
}

func (b block) tokens() (n int) {
	for _, message := range b {
		n += 4 + len(message.Text)/bytesPerToken + len(message.Images)*tokensPerImage
		for _, call := range message.Calls {
			n += (len(call.Name) + len(call.Arguments)) / bytesPerToken
		}
	}
	return n
}

// FromTurns converts a history that an editor supplied.
func (h History) FromTurns(turns []uiengine.TurnProps) []model.Message {
	messages := make([]model.Message, len(turns))
	for i, turn := range turns {
		if messages[i] = h.botSays(itemsOf(turn)); turn.From != "bot" {
			messages[i] = userSays(Markdown(itemsOf(turn)))
		}
	}
	return messages
}

func (h History) botSays(items []uiengine.Item) model.Message {
	if h.UIEngine {
		return model.Message{Role: model.RoleAssistant, Text: string(jsonx.Must(items))}
	}
	return model.Message{Role: model.RoleAssistant, Text: Markdown(items)}
}

func userSays(text string) model.Message { return model.Message{Role: model.RoleUser, Text: text} }

func itemsOf(turn uiengine.TurnProps) []uiengine.Item {
	items := make([]uiengine.Item, len(turn.Messages))
	for i, message := range turn.Messages {
		items[i] = message.Item
	}
	return items
}
