package turn

import (
	"cmp"
	"context"
	"time"

	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/stream"
)

// An executor runs recorded calls and commits their results. It never runs a write twice.
type executor struct {
	registry  *tools.Registry
	sessions  *session.Store
	telemetry *telemetry.Telemetry
	halted    context.Context
	recorder  *recorder
	toolbox   *toolbox
	writer    *replyWriter
	urls      *groundedURLs
}

type finishedCall struct {
	pendingCall
	result   tools.Result
	duration time.Duration
}

// execute runs calls, and commits each result as it comes. Reads run together. Writes
// follow one by one, in the order in which the model asked for them.
func (x *executor) execute(ctx context.Context, calls []pendingCall) error {
	var reads, writes []pendingCall
	for _, call := range calls {
		if call.tool.Write && !call.refused() {
			writes = append(writes, call)
		} else {
			reads = append(reads, call)
		}
	}

	scope := x.toolbox.scope()
	finished := make(chan finishedCall, len(reads))
	for _, call := range reads {
		go func() { finished <- x.run(ctx, ctx, call, scope) }()
	}
	for range reads {
		if err := x.commitResult(ctx, <-finished); err != nil {
			return err
		}
	}
	for _, call := range writes {
		if err := x.runWrite(ctx, call, scope); err != nil {
			return err
		}
	}

	if len(calls) > 0 && x.recorder.session.Turn.Stop != "" {
		return errStopped
	}
	return context.Cause(ctx)
}

// runWrite commits that the call has started, and only then sends it. If the node dies
// after that commit, the call gets the result `unknown` and is not sent again.
func (x *executor) runWrite(ctx context.Context, call pendingCall, scope tools.Scope) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	err := x.recorder.commit(ctx, func(tx *session.Tx) error {
		open, ok := tx.Call(call.CallID)
		if !ok || tx.Turn.Stop != "" {
			return errStopped
		}
		// If it has started, this run stored that in a commit that seemed to fail.
		if !open.Started {
			tx.Add(&session.ToolStarted{CallID: call.CallID})
		}
		return nil
	})
	if err != nil {
		return err
	}

	// The write has its own context, because it may outlive a stopped turn's.
	writeCtx, cancelWrite := context.WithCancel(x.halted)
	defer cancelWrite()
	head := x.recorder.session.Head
	stopWatching := context.AfterFunc(ctx, func() {
		if !x.mayFinishWrite(head) {
			cancelWrite()
		}
	})
	defer stopWatching()
	return x.commitResult(ctx, x.run(ctx, writeCtx, call, scope))
}

// mayFinishWrite reports whether a stopped turn should still wait for its write. After
// a takeover or an interruption, the real result is worth having.
func (x *executor) mayFinishWrite(head stream.Head) bool {
	s, err := x.sessions.Load(x.halted, head.Key)
	if err != nil {
		return true
	}
	holdsLease := s.Head.ID == head.ID && s.Turn.Token == head.LeaseToken
	return holdsLease && s.Turn.Stop != session.OutcomeCancelled
}

// run runs one call until callCtx ends, and traces it under turnCtx. Several may run at
// once, so it must not use the other parts of the run.
func (x *executor) run(turnCtx, callCtx context.Context, call pendingCall, scope tools.Scope) finishedCall {
	_, span := x.telemetry.Tool(turnCtx, cmp.Or(call.tool.Name, "unknown"))
	began := time.Now()

	var result tools.Result
	switch {
	case call.refused():
		result = call.refusal
	case call.Tool == tools.RequestHandoff:
		result = handoffResult
	default:
		result = x.registry.Run(callCtx, call.tool, call.CallID, call.Args, scope)
	}

	x.telemetry.ToolCalled(callCtx, result.Status)
	if result.Status == tools.StatusOK {
		span.End("")
	} else {
		span.End(result.Status)
	}
	return finishedCall{pendingCall: call, result: result, duration: time.Since(began)}
}

func (x *executor) commitResult(ctx context.Context, call finishedCall) error {
	var urls []string
	if call.result.Status == tools.StatusOK {
		urls = urlsFromTool(stringsIn(call.Args), stringsIn(call.result.Output)+call.result.Say)
	}
	err := x.recorder.commit(ctx, func(tx *session.Tx) error {
		// A call that a cancel has closed gets no late result.
		if _, open := tx.Call(call.CallID); open {
			call.addEvents(tx, urls)
		}
		return nil
	})
	if err != nil {
		return err
	}
	x.urls.add(urls)
	x.writer.say(call.result.Say)
	return nil
}

// addEvents adds the call's result, and what the result asks of the session.
func (c *finishedCall) addEvents(tx *session.Tx, urls []string) {
	result := &session.ToolResult{
		CallID:     c.CallID,
		Tool:       c.Tool,
		Status:     c.result.Status,
		Output:     c.result.Output,
		Simulated:  c.result.Simulated,
		DurationMs: c.duration.Milliseconds(),
		Grounds:    len(urls) > 0,
	}
	tx.Add(result, urlTags(urls)...)

	if c.result.Command != nil {
		tx.Add(&session.Output{Kind: session.OutputCommand, Name: c.Tool, Value: c.result.Command, CallID: c.CallID})
	}
	if c.asksForPerson() && tx.TakenBy == "" {
		tx.Add(&session.HandoffRequested{Reason: handoffReason(c.Args), To: c.result.Handoff})
	}
}

func (c *finishedCall) asksForPerson() bool {
	if c.result.Handoff != "" {
		return true
	}
	return !c.Remote && c.Tool == tools.RequestHandoff && c.result.Status == tools.StatusOK
}
