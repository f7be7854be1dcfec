package follow

import (
	"context"
	"reflect"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/uiengine"
)

// Submit stores an input, and follows the turn that answers it. An empty Input
// starts no turn: the Encoder gets only the history and the session's state.
func (f *Follower) Submit(ctx context.Context, in Input) error {
	toolTest := f.editor.Overrides.ToolTest
	if in.IsEmpty() {
		if toolTest == nil {
			return f.endWithoutTurn(ctx, f.session)
		}
		in.Trigger = session.TriggerToolTest
	}

	if err := f.rights.MayWrite(); err != nil {
		return err
	}
	if toolTest != nil {
		if _, err := toolTest.Find(f.agent); err != nil {
			return err
		}
	}
	start, err := f.sessionStart(in.Earlier)
	if err != nil {
		return err
	}

	if err := f.admitHistory(ctx); err != nil {
		return err
	}

	input := f.turnInput(&in)
	input.Start = start
	if f.editor.Unrecorded {
		return f.submitUnrecorded(ctx, input)
	}
	receipt, err := f.service.Engine.Submit(ctx, f.session, input)
	if err != nil {
		return err
	}
	dropped := receipt.Input.Seq == 0
	if dropped {
		return f.endWithoutTurn(ctx, receipt.Session)
	}
	stored, isMessage := receipt.Input.Payload.(*session.UserMessage)
	if receipt.Repeated && isMessage && in.CheckRepeat != nil {
		if err := in.CheckRepeat(stored.Text); err != nil {
			return err
		}
	}
	return f.followFrom(ctx, receipt)
}

func (f *Follower) submitUnrecorded(ctx context.Context, input turn.Input) error {
	receipt, unrecorded, err := f.service.Engine.SubmitUnrecorded(ctx, f.session, input, f.wake)
	if err != nil {
		return err
	}
	f.source.Close()
	f.source = unrecorded
	return f.followFrom(ctx, receipt)
}

// sessionStart returns what the session begins with. It is zero if the session exists.
func (f *Follower) sessionStart(earlier []uiengine.TurnProps) (start turn.Start, err error) {
	if f.session.Exists() {
		return start, nil
	}
	start.Created, err = f.caller.Start(f.agent, f.session.Head.Key, f.preview)
	if err != nil {
		return start, err
	}
	if f.isDraft() {
		start.Created.Markings = []string{access.DraftMarking}
	}
	if len(earlier) > 0 && !f.caller.Visitor() {
		start.Seed = &turn.Seed{History: earlier}
	}
	if f.editor.Seed != nil {
		start.Seed, err = f.editor.Seed(f.agent, f.service.Agents)
	}
	return start, err
}

// turnOverrides is nil if the request changes nothing of its turn.
func (f *Follower) turnOverrides() *turn.Overrides {
	overrides := &f.editor.Overrides
	if reflect.ValueOf(overrides).Elem().IsZero() {
		return nil
	}
	return overrides
}

// Resume follows the turn that is running or is owed, from its start. If there is none,
// it reports false, and the Follower takes another command.
func (f *Follower) Resume(ctx context.Context) (found bool, err error) {
	running := f.session.Turn
	answering := running.Through != 0 && !running.Muted
	// A turn that has been told to stop matters less than the one that will follow it.
	owed := f.session.OwesAnswer() && (!answering || running.Stop != "")

	var from session.Entry
	switch {
	case owed:
		from.Seq = f.session.Seq
	case answering:
		from.Seq = running.Through
	default:
		return false, nil
	}
	if err := f.followFrom(ctx, turn.Receipt{Session: f.session, Input: from, Repeated: true}); err != nil {
		return false, err
	}
	f.openContinuedCalls()
	return true, nil
}

// Cancel stops the session's turn. The Encoder gets the history and the state once it has stopped.
func (f *Follower) Cancel(ctx context.Context, reason string) error {
	if err := f.cancelStoredTurn(ctx, reason); err != nil {
		return err
	}
	return f.endWithoutTurn(ctx, f.service.Engine.AwaitStop(ctx, f.session))
}

// Interrupt stops the turn that an earlier command began to follow. Pull goes on
// to give that turn's end.
func (f *Follower) Interrupt(ctx context.Context, reason string) error {
	if f.editor.Unrecorded {
		f.source.Close()
		return nil
	}
	return f.cancelStoredTurn(ctx, reason)
}

func (f *Follower) cancelStoredTurn(ctx context.Context, reason string) error {
	if !f.session.Exists() {
		return nil
	}
	current, err := f.service.Sessions.Load(ctx, f.session.Head.Key)
	if err != nil {
		return err
	}
	if current.Head.ID != f.session.Head.ID {
		return nil // the session was erased, and another may have its id
	}
	_, err = f.service.Engine.Cancel(ctx, current, reason, f.caller.Name())
	return err
}

// Rewind makes a flow go on from a node at the next input. It is for editors.
func (f *Follower) Rewind(ctx context.Context, nodeID string) error {
	if err := f.rights.MayEdit(); err != nil {
		return err
	}
	if !f.session.Exists() {
		return session.ErrNotFound()
	}
	rewound, err := f.service.Engine.Rewind(ctx, f.session, f.agent, nodeID, f.caller.Name())
	if err != nil {
		return err
	}
	return f.endWithoutTurn(ctx, rewound)
}
