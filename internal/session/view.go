package session

import (
	"strconv"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/stream"
)

// A View is how much of a session a reader sees.
type View int

// From least to most.
const (
	// VisitorView has messages, state and commands.
	VisitorView View = iota
	// UserView adds tool calls and their results.
	UserView
	// EditorView adds what the sanitizers removed, notes and providers' errors.
	EditorView
)

// timeLayout is how clients are given times.
const timeLayout = "2006-01-02T15:04:05.000Z"

// Encode returns the event as JSON, or nil if the view hides it. All readers
// with one view share the result.
func (v View) Encode(e *stream.Event) []byte {
	return e.Encoded(v, func() []byte {
		if v == EditorView && e.Type != "remote_ended" {
			return envelope(e, e.Data)
		}
		entry, err := Decode(e)
		if err != nil {
			return nil
		}
		visible := v.redact(entry.Payload)
		if visible == nil {
			return nil
		}
		return envelope(e, encode(visible))
	})
}

// envelope returns an event's JSON, with data as its payload.
func envelope(e *stream.Event, data []byte) []byte {
	out := make([]byte, 0, len(data)+96)
	out = append(out, `{"seq":`...)
	out = strconv.AppendInt(out, e.Seq, 10)
	out = append(out, `,"ts":"`...)
	out = e.Time.UTC().AppendFormat(out, timeLayout)
	out = append(out, `","type":"`...)
	out = append(out, e.Type...)
	out = append(out, `","data":`...)
	out = append(out, data...)
	return append(out, '}')
}

// redact returns what a reader sees of a payload, or nil for nothing. It may change the
// payload. For an editor it takes only a RemoteEnded, which may hold reasoning.
func (v View) redact(payload Payload) Payload {
	switch p := payload.(type) {
	case *RemoteEnded:
		p.Parts = nil
		p.Approvals = nil
	case *AgentMessage:
		p.Dropped = nil
		p.Notes = nil
		p.Omitted = nil
	case *TurnEnded:
		p.Notes = nil
		p.Omitted = nil
	case *ToolCall:
		p.Said = nil
		p.Extra = nil
		p.StepExtra = nil
	case *Failure:
		p.Message = v.Explain(p).Message
	}

	if v != VisitorView {
		return payload
	}
	return forVisitor(payload)
}

// forVisitor lists all that a visitor sees, so a new event type is hidden until it is added here.
func forVisitor(payload Payload) Payload {
	switch p := payload.(type) {
	case *UserMessage:
		return &UserMessage{Text: p.Text, MID: p.MID, Images: p.Images, ReplyTo: p.ReplyTo, Submission: p.Submission}
	case *AgentMessage:
		return &AgentMessage{
			Report:     Report{TurnID: p.TurnID, Outcome: p.Outcome},
			Turn:       p.Turn,
			UIEngine:   p.UIEngine,
			Incomplete: p.Incomplete,
		}
	case *HumanMessage:
		return &HumanMessage{Text: p.Text, MID: p.MID, Turn: p.Turn}
	case *TurnEnded:
		return &TurnEnded{Report: Report{TurnID: p.TurnID, Outcome: p.Outcome}}
	case *ReviewRequest:
		p.Args = nil
		p.Message = ""
		return p
	case *ReviewDecision:
		return &ReviewDecision{CallID: p.CallID, Decision: p.Decision}
	case *Output:
		if p.Kind == OutputCommand {
			return p
		}
	case *Cancel:
		if p.By != "" {
			return &Cancel{} // an editor's reason is a note
		}
		return p
	case *HandoffRequested, *Takeover, *Handback:
		return &struct{}{}
	case *TurnStarted, *Failure, *Completed:
		return p
	}
	return nil
}

// Explain returns a turn's failure in the words that this view may read.
func (v View) Explain(f *Failure) *fault.Error {
	switch {
	case v == EditorView || f.Code == fault.RateLimited:
		return fault.New(f.Code, "%s", f.Message)
	case f.Code == fault.Timeout:
		return fault.New(f.Code, "the agent's model took too long to answer; send the message again")
	case f.Code == fault.ModelError:
		return fault.New(f.Code, "the agent's model failed; send the message again, and the agent's editors can see why")
	}
	return fault.New(f.Code, "the agent could not answer; send the message again, and the agent's editors can see why")
}
