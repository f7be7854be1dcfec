package follow

import (
	"slices"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/session"
)

// Messages returns the conversation, oldest first. It leaves out a turn that is still running.
func (h History) Messages() []Message {
	var messages []Message
	for _, message := range h.transcript().messages {
		if len(message.Parts) > 0 {
			messages = append(messages, *message)
		}
	}
	return messages
}

// Continued returns the message that the next turn will add to, if it will start none of its own.
func (h History) Continued() (Message, bool) {
	message := h.transcript().continued()
	if message == nil {
		return Message{}, false
	}
	return *message, true
}

// A transcript folds events into Messages.
type transcript struct {
	rights access.Rights
	turnOf func(*session.AgentMessage) []byte

	messages []*Message
	steps    map[string]*Step
	// decided means that a review has been decided since the agent last began to answer.
	decided bool

	// reply is the running turn's message. At the turn's end it gets the steps in calls,
	// then what was said, then the steps that are shown only for their reviews.
	reply   *Message
	calls   []Part
	reviews []Part
}

func (h History) transcript() *transcript {
	t := &transcript{rights: h.rights, turnOf: session.AnsweredTurns(h.entries), steps: map[string]*Step{}}
	for _, entry := range h.entries {
		t.addMessage(entry.Payload)
		t.addStep(entry.Payload)
	}
	return t
}

func (t *transcript) continued() *Message {
	if !t.decided || len(t.messages) == 0 {
		return nil
	}
	last := t.messages[len(t.messages)-1]
	if last.Author != ByAgent {
		return nil
	}
	return last
}

func (t *transcript) addMessage(payload session.Payload) {
	switch p := payload.(type) {
	case *session.UserMessage:
		t.messages = append(t.messages, &Message{ID: p.MID, Author: ByUser, Parts: userParts(p)})
	case *session.HumanMessage:
		t.messages = append(t.messages, &Message{ID: p.MID, Author: ByPerson, Parts: turnParts(p.Turn)})
	case *session.TurnStarted:
		if p.Attempt == 1 && p.Through != 0 {
			t.startTurn(p.TurnID)
		}
	case *session.AgentMessage:
		t.endTurn(p.TurnID, turnParts(t.turnOf(p)), p.Sources)
	case *session.TurnEnded:
		t.endTurn(p.TurnID, nil, nil)
	case *session.Failure:
		if p.TurnID != "" {
			t.endTurn(p.TurnID, nil, nil)
		}
	}
}

func (t *transcript) startTurn(turnID string) {
	t.reply = t.continued()
	t.decided = false
	if t.reply == nil {
		t.reply = &Message{ID: turnID, Author: ByAgent}
		t.messages = append(t.messages, t.reply)
	}
}

func (t *transcript) endTurn(turnID string, said []Part, sources []session.Source) {
	parts := slices.Concat(t.calls, said, t.reviews)
	if len(sources) > 0 {
		parts = append(parts, Sources(withoutURLs(sources)))
	}
	if len(parts) > 0 {
		if t.reply == nil { // it began before the window, or only ran confirmed calls
			t.reply = &Message{ID: turnID, Author: ByAgent}
			t.messages = append(t.messages, t.reply)
		}
		if len(t.reply.Parts) > 0 {
			t.reply.Parts = append(t.reply.Parts, NextTurn{})
		}
		t.reply.Parts = append(t.reply.Parts, parts...)
	}
	t.reply = nil
	t.calls = nil
	t.reviews = nil
}

func (t *transcript) addStep(payload session.Payload) {
	switch p := payload.(type) {
	case *session.ToolCall:
		if t.rights.View != session.VisitorView {
			t.calls = append(t.calls, t.newStep(ToolCall{CallID: p.CallID, Tool: p.Tool, Args: p.Args}))
		}
	case *session.ReviewRequest:
		if t.rights.MayDecide(p) != nil {
			return
		}
		if t.steps[p.CallID] == nil {
			t.reviews = append(t.reviews, t.newStep(ToolCall{CallID: p.CallID, Tool: p.Tool, Args: hiddenArgs}))
		}
		t.steps[p.CallID].MayDecide = true
	case *session.ReviewDecision:
		t.decided = true
		step := t.steps[p.CallID]
		if step != nil {
			step.Decision = p.Decision
		}
	case *session.ToolResult:
		t.endStep(p)
	}
}

func (t *transcript) endStep(result *session.ToolResult) {
	step := t.steps[result.CallID]
	if step == nil {
		return
	}
	step.Result = new(visibleResult(result, t.rights))
	if step.MayDecide && step.Decision == "" {
		step.Result.Status = result.Status // even a visitor knows that a cancel closed the review
	}
}

func (t *transcript) newStep(call ToolCall) *Step {
	step := &Step{ToolCall: call}
	t.steps[call.CallID] = step
	return step
}

func userParts(message *session.UserMessage) (parts []Part) {
	for _, url := range message.Images {
		parts = append(parts, ImagePart{URL: url})
	}
	if message.Text != "" {
		parts = append(parts, TextPart{MID: message.MID, Text: message.Text})
	}
	return parts
}

func turnParts(turn []byte) (parts []Part) {
	for _, message := range messagesOf(turn) {
		if message.isText() {
			parts = append(parts, TextPart{MID: message.mid, Text: unescape(message.content)})
		} else {
			parts = append(parts, message.asUI())
		}
	}
	return parts
}
