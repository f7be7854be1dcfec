package prompt

import (
	"cmp"
	"strings"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/uiengine"
)

// A builder turns a session's events into a dialogue.
type builder struct {
	History
	built   dialogue
	results map[string]*session.ToolResult
	steps   map[string]int // the block of each step of calls
	blocks  []block
	seq     int64 // of the next block
	// waiting holds inputs that no turn has taken yet.
	waiting []model.Message
	// running is the index of the running turn's first block, or -1 until it is found.
	running int
	// latestTurn is the index of the latest turn's first block.
	latestTurn int
	// resumes means that the next turn goes on from a review, and so with the last one.
	resumes bool
}

func (b *builder) addBlock(message model.Message) {
	b.blocks = append(b.blocks, block{messages: []model.Message{message}, seq: b.seq})
}

func (b *builder) add(e session.Entry) {
	switch p := e.Payload.(type) {
	case *session.UserMessage:
		b.waiting = append(b.waiting, model.Message{Role: model.RoleUser, Text: b.UserText(p), Images: p.Images})
	case *session.Trigger:
		b.waiting = append(b.waiting, userMessage(TriggerNote(p.Name)))
	case *session.Handback:
		b.waiting = append(b.waiting, userMessage(handbackNote))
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
		b.addBlock(b.assistantMessage([]uiengine.Item{uiengine.TextItem(PersonPrefix + p.Text)}))
	case *session.AgentMessage:
		b.addReport(p.Report)
		b.addReply(p)
	case *session.ToolCall:
		if p.NodeID == "" && !p.Remote {
			b.addCall(p)
		}
	}
}

func (b *builder) startTurn(id string, seq int64) {
	if !b.resumes {
		b.latestTurn = len(b.blocks)
	}
	if id == b.TurnID {
		b.running = b.latestTurn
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
	for i := b.latestTurn; i < len(b.blocks); i++ {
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
	message := b.assistantMessage(ItemsOf(reply.Props()))
	last := len(b.blocks) - 1
	followsCalls := last >= 0 && b.blocks[last].hasCalls()
	if reply.Outcome == session.OutcomeReview && followsCalls {
		b.blocks[last].messages[0].Text = message.Text // the results, which came later, must end the block
		return
	}
	b.addBlock(message)
}

func (b *builder) addCall(call *session.ToolCall) {
	step := cmp.Or(call.Step, call.CallID)
	i, begun := b.steps[step]
	if !begun {
		if step != call.CallID {
			return // the window starts within this step
		}
		opening := model.Message{Role: model.RoleAssistant, Extra: call.StepExtra}
		last := len(call.Said) - 1
		modelSpokeLast := last >= 0 && !call.Said[last].Fixed
		if call.TurnID == b.TurnID && modelSpokeLast {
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
	calls.messages[0].Calls = append(calls.messages[0].Calls, model.Call{
		ID:        call.CallID,
		Name:      call.Tool,
		Arguments: args,
		Extra:     call.Extra,
	})
	calls.messages = append(calls.messages, model.Message{
		Role:    model.RoleTool,
		CallID:  call.CallID,
		IsError: status == tools.StatusError,
		Text:    untrusted(`source="tool"`, "\n"+`{"status":"`+status+`","output":`+output+"}\n"),
	})
	calls.outcomes = append(calls.outcomes, call.Tool+": "+status)
}
