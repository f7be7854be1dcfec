package interact

import (
	"cmp"
	"context"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/stream"
)

func (x *exchange) submit(ctx context.Context, r *request, in turn.Input) (err error) {
	if err := x.rights.MayWrite(); err != nil {
		return err
	}
	in.Agent = x.agent
	in.Overrides = x.editor.turnOverrides()
	in.Sender = x.caller.Sender(x.session.Head.Key)
	in.Message.Options.TraceParent = telemetry.TraceParent(cmp.Or(r.TraceParent, x.credentials.TraceParent))
	if test := x.editor.overrides.ToolTest; test != nil {
		if _, err := test.Find(x.agent); err != nil {
			return err
		}
	}
	if !x.session.Exists() {
		in.Start.Created, err = x.caller.Start(x.agent, x.session.Head.Key, r.IsTest || r.IsLLMStudio)
		if err != nil {
			return err
		}
		if x.editor.overrides.Whole {
			in.Start.Created.Markings = []string{access.DraftMarking}
		}
		in.Start.Seed, err = x.editor.init.seed(x.agent)
		if err != nil {
			return err
		}
	}
	if x.editor.unrecorded {
		receipt, unrecorded, err := x.Engine.SubmitUnrecorded(ctx, x.session, in, x.peer.Wake)
		if err != nil {
			return err
		}
		x.source.Close()
		x.source = unrecorded
		return x.acknowledge(ctx, receipt)
	}
	receipt, err := x.Engine.Submit(ctx, x.session, in)
	if err != nil {
		return err
	}
	if receipt.Input.Seq == 0 {
		return x.tellState(ctx, receipt.Session)
	}
	return x.acknowledge(ctx, receipt)
}

func (x *exchange) decide(ctx context.Context, d *session.ReviewDecision) error {
	if d.CallID == "" {
		return fault.At("reviewDecision.callId", "is required")
	}
	if !x.session.Exists() {
		return session.ErrNotFound()
	}
	d.By = x.caller.Name()
	receipt, err := x.Engine.Decide(ctx, x.session, *d, x.rights.MayDecide)
	if err != nil {
		return err
	}
	return x.acknowledge(ctx, receipt)
}

func (x *exchange) cancel(ctx context.Context, reason string) error {
	if !x.session.Exists() {
		return nil
	}
	current, err := x.Sessions.Load(ctx, x.session.Head.Key)
	if err != nil || current.Head.ID != x.session.Head.ID {
		return err
	}
	_, err = x.Engine.Cancel(ctx, current, reason, x.caller.Name())
	return err
}

func (x *exchange) rewind(ctx context.Context, nodeID string) error {
	if err := x.rights.MayEdit(); err != nil {
		return err
	}
	if !x.session.Exists() {
		return session.ErrNotFound()
	}
	s, err := x.Engine.Rewind(ctx, x.session, x.agent, nodeID, x.caller.Name())
	if err != nil {
		return err
	}
	return x.tellState(ctx, s)
}

// tellState answers a request that no turn will: history, metadata, and the close.
func (x *exchange) tellState(ctx context.Context, s *session.Session) (err error) {
	x.session = s
	x.state = s.State
	x.window, err = s.Window(ctx)
	if err != nil {
		return err
	}
	x.sendHistory()
	x.finish()
	return nil
}

// acknowledge sends the history up to an input, and starts to follow what came after it.
func (x *exchange) acknowledge(ctx context.Context, receipt turn.Receipt) (err error) {
	s := receipt.Session
	x.session = s
	x.state = s.State
	x.input = receipt.Input.Seq
	if receipt.Repeated {
		x.window, err = s.WindowThrough(ctx, x.input)
	} else if x.window, err = s.Window(ctx); err == nil {
		kept := len(x.window) - int(s.Seq-x.input)
		x.window = x.window[:kept:kept]
	}
	if err != nil {
		return err
	}
	x.sendHistory()
	if follower, stored := x.source.(*stream.Follower); stored {
		follower.Start(s.Head, x.input)
	}
	return nil
}
