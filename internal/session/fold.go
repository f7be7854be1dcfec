package session

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
)

const excerptRunes = 120

// Apply folds the next event into s. It depends on nothing but its arguments.
// Raise checkpointVersion after any change to it.
func (s *State) Apply(e Entry) {
	s.Seq = e.Seq
	// Each of these ignores the others' events.
	s.applyConversation(e)
	s.applyTool(e)
	s.applyRemote(e)
	s.applyHandoff(e)
	s.applyFlow(e)
}

// applyConversation folds inputs, and the starts and ends of turns.
func (s *State) applyConversation(e Entry) {
	switch p := e.Payload.(type) {
	case *Created:
		s.Created = *p
	case *Consent:
		s.OptedOut = p.OptedOut
	case *UserMessage:
		s.takeInput(Input{Seq: e.Seq, Options: p.Options, AnswerAfter: p.AnswerAfter}, p.Inputs, p.Shared)
		s.Excerpt = excerpt(p.Text)
		s.Timers = 0
		if p.Interrupts {
			s.stopTurn(OutcomeInterrupted)
		}
	case *Trigger:
		if p.Name == TriggerTimer {
			s.Flow.Until = time.Time{}
			s.Timers++
		}
		messageWaits := s.Pending && s.Input.Trigger == ""
		if !messageWaits {
			s.takeInput(Input{Seq: e.Seq, Trigger: p.Name, Options: p.Options}, p.Inputs, p.Shared)
		}
	case *TurnStarted:
		s.startTurn(p, e.Seq)
	case *AgentMessage:
		s.Grounds = s.Grounds || slices.ContainsFunc(p.Sources, hasURLs)
		if p.Outcome != OutcomeFailed {
			s.endTurn(p.TurnID)
		}
	case *TurnEnded:
		s.endTurn(p.TurnID)
	case *Failure:
		s.endTurn(p.TurnID)
	case *Cancel:
		s.Ended = Cancelled
		s.Pending = false
		s.Resume = false
		s.Handoff = nil
		s.Flow.Until = time.Time{}
		s.CancelledAt = e.Seq
		s.stopTurn(OutcomeCancelled)
	}
}

// applyTool folds calls and their reviews. It copies Calls to change it, as other States share it.
func (s *State) applyTool(e Entry) {
	switch p := e.Payload.(type) {
	case *ToolCall:
		s.Calls = append(slices.Clip(s.Calls), Call{ID: p.CallID, Tool: p.Tool, Remote: p.Remote, RemoteID: p.RemoteID})
		s.Flow.Acted = s.Flow.Acted || p.NodeID != ""
	case *ReviewRequest:
		s.changeCall(p.CallID, func(c *Call) {
			c.Review = e.Seq
			c.ExpiresAt = p.ExpiresAt
			c.OwnerMayConfirm = p.OwnerMayConfirm
		})
	case *ReviewDecision:
		s.changeCall(p.CallID, func(c *Call) { c.Decision = p.Decision })
		s.Resume = true
	case *ToolStarted:
		s.changeCall(p.CallID, func(c *Call) { c.Started = true })
	case *ToolResult:
		s.Calls = slices.DeleteFunc(slices.Clone(s.Calls), func(c Call) bool { return c.ID == p.CallID })
		s.Grounds = s.Grounds || p.Grounds
		if p.Status == ToolStatusUnknown {
			s.UnknownWrites++
		}
	}
}

func (s *State) applyRemote(e Entry) {
	switch p := e.Payload.(type) {
	case *RemoteStarted:
		s.Turn.OpenRun = *p
		s.Remote.PausedAt = 0
	case *RemoteEnded:
		s.Turn.OpenRun = RemoteStarted{}
		if p.StateSaved {
			s.Remote.StateAt = e.Seq
		}
		if len(p.Approvals) > 0 {
			s.Remote.PausedAt = e.Seq
		}
	}
}

func (s *State) applyHandoff(e Entry) {
	switch p := e.Payload.(type) {
	case *HandoffRequested:
		s.Handoff = p
	case *Takeover:
		s.TakenBy = p.By
		s.Handoff = nil
		s.UnknownWrites = 0
		s.Turn.Muted = s.Turn.ID != ""
		s.stopTurn(OutcomeTakenOver)
	case *Handback:
		s.TakenBy = ""
		s.Handoff = nil
	case *HumanMessage:
		if s.TakenBy != "" {
			s.Pending = false
			// A remote agent's confirmed call can run only in a turn that answers.
			s.Resume = slices.ContainsFunc(s.Calls, Call.AwaitsRemote)
		}
	}
}

func (s *State) applyFlow(e Entry) {
	switch p := e.Payload.(type) {
	case *Output:
		var value any
		if p.Kind == OutputVariable && json.Unmarshal(p.Value, &value) == nil {
			s.Flow.Variables = merged(s.Flow.Variables, map[string]any{p.Name: value})
		}
	case *NodeEntered:
		s.Flow = Flow{Node: p.NodeID, EnteredBy: p.TurnID, Waits: p.Waits, Until: p.Until, Variables: s.Flow.Variables}
	case *Rewind:
		s.Ended = ""
		s.Flow = Flow{Node: p.NodeID, Rewound: true, Variables: s.Flow.Variables}
	case *Completed:
		s.Flow = Flow{Variables: s.Flow.Variables}
		if !s.Pending {
			s.Ended = StateCompleted
		}
	}
}

func hasURLs(source Source) bool { return len(source.URLs) > 0 }

func (s *State) takeInput(input Input, inputs map[string]any, shared []string) {
	s.Input = input
	s.Pending = true
	s.Ended = ""
	s.Inputs = merged(s.Inputs, inputs)
	s.Shared = append(slices.Clip(s.Shared), shared...)
	if input.Options.Origin != "" {
		s.Origin = input.Options.Origin
	}
}

func (s *State) startTurn(p *TurnStarted, seq int64) {
	if p.Attempt == 1 {
		s.Turn = Turn{ID: p.TurnID, Through: p.Through, Input: s.Input, Resumed: s.Resume}
		if p.Through != 0 {
			s.Pending = false
			s.Resume = false
		}
	}
	s.Turn.Token = seq
	s.Turn.Attempt = p.Attempt
}

// stopTurn keeps the first reason, but a cancel replaces the others because it
// alone abandons a write in flight.
func (s *State) stopTurn(outcome string) {
	if s.Turn.ID == "" {
		return
	}
	if s.Turn.Stop == "" || outcome == OutcomeCancelled {
		s.Turn.Stop = outcome
	}
}

func (s *State) endTurn(id string) {
	if s.Turn.ID == id {
		s.Turn = Turn{}
	}
}

func (s *State) changeCall(id string, change func(*Call)) {
	s.Calls = slices.Clone(s.Calls)
	for i := range s.Calls {
		if s.Calls[i].ID == id {
			change(&s.Calls[i])
		}
	}
}

// merged returns base with changes laid over it, and changes neither.
func merged(base, changes map[string]any) map[string]any {
	if len(changes) == 0 {
		return base
	}
	all := make(map[string]any, len(base)+len(changes))
	maps.Copy(all, base)
	maps.Copy(all, changes)
	return all
}

func excerpt(text string) string {
	runes := 0
	for i := range text {
		runes++
		if runes > excerptRunes {
			return strings.TrimSpace(text[:i]) + "…"
		}
	}
	return text
}
