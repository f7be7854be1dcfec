package turn

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/stream"
)

type finishedCall struct {
	pendingCall
	result tools.Result
	took   time.Duration
}

// execute runs calls and commits each result as it comes. Reads run together;
// writes run one by one, in the order in which they were asked for.
func (r *run) execute(calls []pendingCall) error {
	var reads, writes []pendingCall
	for _, call := range calls {
		if call.tool.Write && call.refusal.Status == "" {
			writes = append(writes, call)
		} else {
			reads = append(reads, call)
		}
	}
	finished := make(chan finishedCall, len(reads))
	scope := r.scope()
	for _, call := range reads {
		go func() { finished <- r.call(r.ctx, call, scope) }()
	}
	for range reads {
		if err := r.commitResult(<-finished); err != nil {
			return err
		}
	}
	for _, call := range writes {
		if err := r.write(call, scope); err != nil {
			return err
		}
	}
	if len(calls) > 0 && r.session.Turn.Stop != "" {
		return errStopped
	}
	return context.Cause(r.ctx)
}

// write commits that the call has started, and only then sends it. From that
// commit on, the worst that can happen is a result of `unknown`.
func (r *run) write(call pendingCall, scope tools.Scope) error {
	if err := context.Cause(r.ctx); err != nil {
		return err
	}
	err := r.commit(func(tx *session.Tx) error {
		open, ok := tx.Call(call.CallID)
		if !ok || tx.Turn.Stop != "" {
			return errStopped
		}
		if !open.Started { // else it was this run's own commit, which seemed to fail
			tx.Add(&session.ToolStarted{CallID: call.CallID})
		}
		return nil
	})
	if err != nil {
		return err
	}
	ctx, abandon := context.WithCancel(r.halted)
	defer abandon()
	head := r.session.Head
	defer context.AfterFunc(r.ctx, func() {
		if !r.mayFinishWrite(head) {
			abandon()
		}
	})()
	return r.commitResult(r.call(ctx, call, scope))
}

// mayFinishWrite reports whether a stopped turn should still wait for its write.
// After a takeover or an interruption, its real result is worth having.
func (e *Engine) mayFinishWrite(head stream.Head) bool {
	s, err := e.Sessions.Load(e.halted, head.Key)
	return err != nil || s.Head.ID == head.ID && s.Turn.Token == head.LeaseToken && s.Turn.Stop != session.OutcomeCancelled
}

// call may run beside others, so it reads nothing of the run that changes.
func (r *run) call(ctx context.Context, call pendingCall, scope tools.Scope) finishedCall {
	_, span := r.Telemetry.Tool(r.ctx, cmp.Or(call.tool.Name, "unknown"))
	began := time.Now()
	result := call.refusal
	switch {
	case result.Status != "":
	case call.Tool == tools.RequestHandoff:
		result = tools.Result{Status: tools.StatusOK, Output: json.RawMessage(`{"note":"A person has been asked for, and will join when they can."}`)}
	default:
		result = r.Tools.Run(ctx, call.tool, call.CallID, call.Args, scope)
	}
	r.Telemetry.ToolCalled(ctx, result.Status)
	if result.Status == tools.StatusOK {
		span.End("")
	} else {
		span.End(result.Status)
	}
	return finishedCall{call, result, time.Since(began)}
}

func (r *run) commitResult(call finishedCall) error {
	var urls []string
	ok := call.result.Status == tools.StatusOK
	if ok {
		urls = groundedBy(stringsIn(call.Args), stringsIn(call.result.Output)+call.result.Say)
	}
	err := r.commit(func(tx *session.Tx) error {
		if _, open := tx.Call(call.CallID); !open {
			return nil // a cancel has closed it, and a late result adds nothing
		}
		tx.Add(&session.ToolResult{
			CallID: call.CallID, Tool: call.Tool, Status: call.result.Status, Output: call.result.Output,
			Simulated: call.result.Simulated, DurationMs: call.took.Milliseconds(), Grounds: len(urls) > 0,
		}, urlTags(urls)...)
		if call.result.Command != nil {
			tx.Add(&session.Output{Kind: session.OutputCommand, Name: call.Tool, Value: call.result.Command, CallID: call.CallID})
		}
		if asks := ok && call.Tool == tools.RequestHandoff || call.result.Handoff != ""; asks && tx.TakenBy == "" {
			request := handoffOf(call.Args)
			request.To = call.result.Handoff
			tx.Add(&request)
		}
		return nil
	})
	if err == nil {
		r.grounds.add(urls)
		r.say(call.result.Say)
	}
	return err
}
