package remoterun

import (
	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/session"
)

// A runIndex holds what a window says of a remote agent's runs.
type runIndex struct {
	// runningSince is the seq at which the running turn started.
	runningSince int64
	// turns holds the turns that had a run, and shown those whose reply the user saw.
	turns map[string]bool
	shown map[string]bool
	// These are by run.
	parts map[string][]session.RemotePart
	calls map[string][]*Call
	// latest holds calls by the agent's own ids, which later runs may use again.
	latest map[string]*Call
}

func indexRuns(window []session.Entry, runningTurn string) runIndex {
	x := runIndex{
		turns:  map[string]bool{},
		shown:  map[string]bool{runningTurn: true},
		parts:  map[string][]session.RemotePart{},
		calls:  map[string][]*Call{},
		latest: map[string]*Call{},
	}
	byCallID := map[string]*Call{}
	for _, e := range window {
		switch p := e.Payload.(type) {
		case *session.TurnStarted:
			if p.TurnID == runningTurn && p.Attempt == 1 {
				x.runningSince = e.Seq
			}
		case *session.RemoteStarted:
			x.turns[p.TurnID] = true
		case *session.AgentMessage:
			x.shown[p.TurnID] = true
		case *session.ToolCall:
			if p.RemoteID != "" {
				call := &Call{ToolCall: p, ResultID: ownID(p.CallID)}
				byCallID[p.CallID] = call
				x.calls[p.RunID] = append(x.calls[p.RunID], call)
			}
		case *session.ToolResult:
			if call := byCallID[p.CallID]; call != nil {
				call.Result = p
			}
		case *session.RemoteEnded:
			x.parts[p.RunID] = p.Parts
			for i, approval := range p.Approvals {
				if call := byCallID[approval.CallID]; call != nil {
					call.Approval = &p.Approvals[i]
				}
			}
		}
	}
	return x
}

// appendMessages adds what one run wrote. It must be called for each run in order.
func (x *runIndex) appendMessages(messages []Message, run *session.RemoteStarted) []Message {
	unplaced := map[string]*Call{}
	for _, call := range x.calls[run.RunID] {
		unplaced[call.RemoteID] = call
		x.latest[call.RemoteID] = call
	}
	positions := map[string]int{}
	if last := len(messages) - 1; run.Resumes && last >= 0 && messages[last].Role == model.RoleAssistant {
		positions[messages[last].ID] = last // the run may go on with the message that it paused in
	}
	add := func(part Part) {
		at, begun := positions[part.MessageID]
		if !begun {
			at = len(messages)
			positions[part.MessageID] = at
			messages = append(messages, Message{ID: part.MessageID, Role: model.RoleAssistant})
		}
		messages[at].Parts = append(messages[at].Parts, part)
	}

	for _, stored := range x.parts[run.RunID] {
		switch stored.Kind {
		case session.PartCall:
			if call := unplaced[stored.ID]; call != nil {
				delete(unplaced, stored.ID)
				add(Part{RemotePart: stored, Call: call})
			}
		case session.PartResult:
			if call := x.latest[stored.ID]; call != nil {
				call.ResultID = stored.MessageID
			}
		case session.PartText, session.PartUI:
			if x.shown[run.TurnID] {
				add(Part{RemotePart: stored})
			}
		default:
			add(Part{RemotePart: stored})
		}
	}

	// A run whose node stopped has left its calls, and no parts.
	for _, call := range x.calls[run.RunID] {
		if unplaced[call.RemoteID] == call {
			part := session.RemotePart{Kind: session.PartCall, MessageID: ownID(run.RunID), ID: call.RemoteID}
			add(Part{RemotePart: part, Call: call})
		}
	}
	return messages
}
