package follow

import (
	"context"
	"errors"
	"slices"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/stream"
)

var errBegunAgain = fault.New(fault.Restarting, "the turn has begun again on another server; repeat the request with the same mid")

// progress is how far a Follower has read its session.
type progress struct {
	// inputSeq is the event to be answered. It is 0 until a command stores one.
	inputSeq int64
	// replays means that an earlier request stored that event.
	replays bool
	// turnID is the turn that answers it, once that has started.
	turnID string
	// window ends with the last event that was followed. state may be ahead of it.
	window []session.Entry
	state  session.State
	ended  bool

	// snapshot is the last one that the Encoder was given any of.
	snapshot []byte
	// textBytes is how much of a plain turn's text the Encoder has been given.
	textBytes int
	// appended is what the Encoder has been given, unless the Delivery is Replacing.
	appended appender
	// openCalls holds the calls that such a client has been shown without their results.
	openCalls map[string]bool
	// decided holds the calls of DecideAll, whose results are awaited even if no turn answers.
	decided []string

	// These are kept for the end.
	report  session.Report
	sources []session.Source
	reviews []*session.ReviewRequest
}

// Pull gives the Encoder all that is due, without waiting for more. It reports done
// once the Encoder has had End. After done or an error, only Close remains to be called.
func (f *Follower) Pull(ctx context.Context) (done bool, err error) {
	if f.ended {
		return true, nil
	}
	revoked := f.revoked.Load()
	if revoked != nil {
		return false, revoked
	}
	if f.inputSeq == 0 {
		return false, nil
	}
	err = f.catchUp(ctx)
	return f.ended, err
}

func (f *Follower) catchUp(ctx context.Context) error {
	for !f.ended {
		events, frame, err := f.next(ctx)
		if err != nil {
			return err
		}
		if frame != nil { // a frame comes only when no event is left
			return f.sendFrame(frame)
		}
		if len(events) == 0 {
			if f.turnID == "" && !f.state.OwesAnswer() && !f.awaitsResults() {
				return f.endTurn() // a review or a person holds the answer back
			}
			return nil
		}
		if f.replays {
			if err := f.countReplay(events); err != nil {
				return err
			}
		}
		if err := f.handleEvents(events); err != nil {
			return err
		}
	}
	return nil
}

// next is the source's Next, with an erasure as an error that a client can read.
func (f *Follower) next(ctx context.Context) ([]*stream.Event, *stream.Frame, error) {
	events, frame, err := f.source.Next(ctx)
	if errors.Is(err, stream.ErrErased) {
		err = fault.New(fault.NotFound, "the session was erased")
	}
	return events, frame, err
}

// handleEvents follows a batch of events. Those after the turn's last one only
// bring the state up to date.
func (f *Follower) handleEvents(events []*stream.Event) error {
	over := false
	for _, event := range events {
		entry, err := f.apply(event)
		if err != nil {
			return err
		}
		if over {
			continue
		}

		f.window = append(f.window, entry)
		if f.turnID == "" {
			over = f.handleBeforeTurn(entry)
			continue
		}
		over, err = f.handleInTurn(entry)
		if err != nil {
			return err
		}
	}
	if over {
		return f.endTurn()
	}
	return nil
}

// apply decodes an event, and adds it to the state unless the state has it already.
func (f *Follower) apply(event *stream.Event) (session.Entry, error) {
	entry, err := session.Decode(event)
	if err == nil && entry.Seq > f.state.Seq {
		f.state.Apply(entry)
	}
	return entry, err
}

// handleBeforeTurn looks for the turn that answers the input. It reports over if none will.
func (f *Follower) handleBeforeTurn(entry session.Entry) (over bool) {
	switch payload := entry.Payload.(type) {
	case *session.TurnStarted:
		if payload.Through >= f.inputSeq {
			f.turnID = payload.TurnID
			f.encoder.Event(TurnStarted{TurnID: f.turnID})
		}
	case *session.ToolResult, *session.Output:
		if f.appends() {
			f.sendDecidedOutcome(payload)
		}
	case *session.Cancel, *session.Takeover:
		return true
	case *session.HumanMessage:
		return takenOver(f.window) // then the person has answered, and no turn will
	}
	return false
}

// handleInTurn tells the Encoder what an event means, and reports whether it ends the turn.
func (f *Follower) handleInTurn(entry session.Entry) (over bool, err error) {
	switch payload := entry.Payload.(type) {
	case *session.TurnStarted:
		// A new attempt replaces snapshots, but it cannot take back appended text.
		if f.textBytes > 0 {
			return true, errBegunAgain
		}
		f.appended.begunAgain = true
	case *session.ToolCall:
		f.sendToolCall(payload)
	case *session.ToolResult:
		f.sendToolResult(payload)
	case *session.Output:
		f.sendCommand(payload)
	case *session.HandoffRequested:
		f.encoder.Event(Handoff{})
	case *session.ReviewRequest:
		f.reviews = append(f.reviews, payload)
	case *session.AgentMessage:
		f.report = payload.Report
		f.sources = payload.Sources
		if err := f.sendStored(payload); err != nil {
			return true, err
		}
		f.sendDiagnostics(payload.Dropped, payload.Notes)
		return payload.Outcome != session.OutcomeFailed, nil // a Failure follows a failed reply
	case *session.TurnEnded:
		f.report = payload.Report
		f.sendDiagnostics(nil, payload.Notes)
		return true, nil
	case *session.Failure:
		if payload.TurnID == f.turnID {
			return true, f.rights.View.Explain(payload)
		}
	case *session.Takeover:
		return true, nil
	}
	return false, nil
}

// takenOver reports whether a person has the chat at the end of a window.
func takenOver(window []session.Entry) bool {
	for _, entry := range slices.Backward(window) {
		switch entry.Payload.(type) {
		case *session.Takeover:
			return true
		case *session.Handback:
			return false
		}
	}
	return false
}
