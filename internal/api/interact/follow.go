package interact

import (
	"context"
	"errors"
	"slices"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/stream"
)

// progress is how far an exchange has followed its session.
type progress struct {
	// input is the seq of the event to be answered, and turnID the turn that
	// answers it, once that has started.
	input  int64
	turnID string
	// window ends with the last event followed. state may be ahead of it.
	window []session.Entry
	state  session.State
	ended  bool

	report  session.Report
	sources []session.Source
	// reviews are announced after the turn's last chunk.
	reviews []*session.ReviewRequest
}

func (x *exchange) Pull(ctx context.Context) {
	if err := x.revoked.Load(); err != nil {
		x.peer.Finish(err)
	} else if err := x.pull(ctx); errors.Is(err, stream.ErrErased) {
		x.peer.Finish(fault.New(fault.NotFound, "the session was erased"))
	} else if err != nil {
		x.peer.Finish(err)
	}
}

func (x *exchange) pull(ctx context.Context) error {
	for x.input != 0 && !x.ended {
		events, frame, err := x.source.Next(ctx)
		if err != nil {
			return err
		}
		if frame != nil {
			if id, plain := turn.Describe(frame); id == x.turnID {
				x.chunks.send(id, frame.Data, plain)
			}
			return nil
		}
		if len(events) == 0 {
			if x.turnID == "" && !x.state.OwesAnswer() {
				x.finish() // a review or a person holds the answer back
			}
			return nil
		}
		if err := x.take(events); err != nil {
			return err
		}
	}
	return nil
}

func (x *exchange) take(events []*stream.Event) error {
	over := false
	for _, event := range events {
		e, err := session.Decode(event)
		if err != nil {
			return err
		}
		if e.Seq > x.state.Seq {
			x.state.Apply(e)
		}
		if !over {
			x.window = append(x.window, e)
			over, err = x.show(e)
			if err != nil {
				return err
			}
		}
	}
	if over {
		x.finish()
	}
	return nil
}

// show sends what an event means to this socket, and reports whether it ends the exchange.
func (x *exchange) show(e session.Entry) (over bool, err error) {
	if x.turnID == "" {
		switch p := e.Payload.(type) {
		case *session.TurnStarted:
			if p.Through >= x.input {
				x.turnID = p.TurnID
			}
		case *session.Cancel, *session.Takeover:
			return true, nil
		case *session.HumanMessage:
			return takenOver(x.window), nil // then the person has answered, and no turn will
		}
		return false, nil
	}
	switch p := e.Payload.(type) {
	case *session.TurnStarted:
		if x.chunks.appended > 0 {
			return true, fault.New(fault.Restarting, "the turn has begun again on another server; repeat the request with the same mid")
		}
	case *session.ToolResult:
		x.sendToolCall(p)
	case *session.Output:
		if p.Kind == session.OutputCommand {
			x.sendAction(action{Type: "command", CallID: p.CallID, Name: p.Name, Args: p.Value})
		}
	case *session.HandoffRequested:
		x.sendAction(action{Type: "request_handoff"})
	case *session.ReviewRequest:
		x.reviews = append(x.reviews, p)
	case *session.AgentMessage:
		x.report = p.Report
		x.sources = p.Sources
		x.chunks.send(x.turnID, p.Turn, !p.UIEngine)
		x.sendDebug(p.Dropped, p.Notes)
		return p.Outcome != session.OutcomeFailed, nil
	case *session.TurnEnded:
		x.report = p.Report
		x.sendDebug(nil, p.Notes)
		return true, nil
	case *session.Failure:
		if p.TurnID == x.turnID {
			return true, x.rights.View.Explain(p)
		}
	case *session.Takeover:
		return true, nil
	}
	return false, nil
}

// takenOver reports whether a person has the chat at the end of a window.
func takenOver(window []session.Entry) bool {
	for _, e := range slices.Backward(window) {
		switch e.Payload.(type) {
		case *session.Takeover:
			return true
		case *session.Handback:
			return false
		}
	}
	return false
}
