package prompt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/uiengine"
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

// A dialogue is a history in blocks. It is in the order that the bot met it, which
// is not the log's: a message queued during a turn follows that turn, and results
// follow their calls directly.
type dialogue struct {
	earlier []block
	// running is the running turn, with the one that it resumes after a review.
	running []block
	// omitted has been left out, and tentative has not.
	omitted, tentative []session.Omission
	// hasFailed means that the model failed in some turn, and failedInARow counts those that came last.
	hasFailed    bool
	failedInARow int
}

// dialogue returns all of the history that no provider has refused.
func (h History) dialogue() dialogue {
	b := builder{History: h, results: map[string]*session.ToolResult{}, steps: map[string]int{}, running: -1}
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
		messages = append(messages, userSays(continueNote))
	}
	return messages
}

type builder struct {
	History
	built   dialogue
	results map[string]*session.ToolResult
	steps   map[string]int // the block of each step of calls
	blocks  []block
	seq     int64 // of the next block
	// waiting holds inputs that no turn has taken yet.
	waiting []model.Message
	// running is the first block of the running turn, and turnBegan of the latest turn.
	running, turnBegan int
	// resumes means that the next turn goes on from a review, and so with the last one.
	resumes bool
}

func (b *builder) addBlock(message model.Message) {
	b.blocks = append(b.blocks, block{messages: []model.Message{message}, seq: b.seq})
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
		if p.Attempt == 1 && p.Through != 0 {
			b.startTurn(p.TurnID, e.Seq)
		}
	case *session.TurnEnded:
		b.addReport(p.Report)
	case *session.Failure:
		if p.Code == fault.ModelError {
			b.markFailed()
		}
	case *session.ReviewDecision:
		b.resumes = true
	case *session.Cancel:
		b.resumes = false
	case *session.HumanMessage:
		b.resumes = false
		b.seq = e.Seq
		b.takeWaiting()
		b.addBlock(b.botSays([]uiengine.Item{uiengine.TextItem(personPrefix + p.Text)}))
	case *session.AgentMessage:
		b.addReport(p.Report)
		b.addReply(p)
	case *session.ToolCall:
		if p.NodeID == "" {
			b.addCall(p)
		}
	}
}

func (b *builder) startTurn(id string, seq int64) {
	if !b.resumes {
		b.turnBegan = len(b.blocks)
	}
	if id == b.TurnID {
		b.running = b.turnBegan
	}
	b.resumes = false
	b.seq = seq
	b.takeWaiting()
}

func (b *builder) addReport(report session.Report) {
	b.addOmissions(report.Omitted)
	if report.Outcome != session.OutcomeFailed {
		b.built.failedInARow = 0
	}
}

func (b *builder) addOmissions(omissions []session.Omission) {
	for _, o := range omissions {
		if o.Tentative {
			b.built.tentative = append(b.built.tentative, o)
		} else {
			b.built.omitted = append(b.built.omitted, o)
		}
	}
}

func (b *builder) markFailed() {
	b.built.hasFailed = true
	b.built.failedInARow++
	for i := b.turnBegan; i < len(b.blocks); i++ {
		b.blocks[i].failed = true
	}
}

func (b *builder) takeWaiting() {
	for _, message := range b.waiting {
		b.addBlock(message)
	}
	b.waiting = nil
}

func (b *builder) addReply(reply *session.AgentMessage) {
	said := b.botSays(ItemsOf(reply.Props()))
	last := len(b.blocks) - 1
	if reply.Outcome == session.OutcomeReview && last >= 0 && b.blocks[last].hasCalls() {
		b.blocks[last].messages[0].Text = said.Text // the results, which came later, must end the block
		return
	}
	b.addBlock(said)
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
		i = len(b.blocks)
		b.steps[step] = i
		b.addBlock(opening)
	}
	args := "{}"
	if len(call.Args) > 0 && call.Args[0] == '{' {
		args = string(call.Args)
	}
	status := tools.StatusUnknown
	output := "null"
	if result := b.results[call.CallID]; result != nil {
		status = result.Status
		output = strings.ReplaceAll(string(result.Output), "<", `\u003c`)
	}
	calls := &b.blocks[i]
	calls.messages[0].Calls = append(calls.messages[0].Calls, model.Call{ID: call.CallID, Name: call.Tool, Arguments: args, Extra: call.Extra})
	calls.messages = append(calls.messages, model.Message{
		Role: model.RoleTool, CallID: call.CallID, IsError: status == tools.StatusError,
		Text: untrusted(`source="tool"`, "\n"+`{"status":"`+status+`","output":`+output+"}\n"),
	})
	calls.outcomes = append(calls.outcomes, call.Tool+": "+status)
}

// FromTurns converts a history that an editor supplied.
func (h History) FromTurns(turns []uiengine.TurnProps) []model.Message {
	messages := make([]model.Message, len(turns))
	for i, turn := range turns {
		messages[i] = h.botSays(ItemsOf(turn))
		if turn.From != "bot" {
			messages[i] = userSays(Markdown(ItemsOf(turn)))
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

// ItemsOf returns what a turn shows.
func ItemsOf(turn uiengine.TurnProps) []uiengine.Item {
	items := make([]uiengine.Item, len(turn.Messages))
	for i, message := range turn.Messages {
		items[i] = message.Item
	}
	return items
}
