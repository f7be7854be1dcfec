package turn

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
)

// maxCallsPerStep bounds the calls that run at once.
const maxCallsPerStep = 32

// validToolName matches the names that providers accept, which they also check in a history.
var validToolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// skippedWrite is the result of a valid write in a preview or a test.
var skippedWrite = tools.Result{
	Status: tools.StatusSkipped,
	Output: json.RawMessage(`{"note":"The arguments are valid. This is a test, so the call did not run."}`),
}

// A pendingCall is a call that has no result yet, with the tool that it runs.
type pendingCall struct {
	session.ToolCall
	tool tools.Tool
	// refusal, if it has a status, is the result of a call that must not run.
	refusal tools.Result
	// expiresAt, if set, is when a remote agent stops waiting for the call's review.
	expiresAt time.Time
	// message is what a remote agent says to the reviewer.
	message string
}

func (c *pendingCall) refused() bool { return c.refusal.Status != "" }

// A toolCaller checks and records tool calls. It holds back those that need review,
// and gives the rest to its executor.
type toolCaller struct {
	sealer   sealer
	halted   context.Context
	setup    *setup
	recorder *recorder
	writer   *replyWriter
	executor executor

	// toReview holds the calls for which the turn's last commit requests a review.
	toReview []pendingCall
}

// awaitsReview reports whether the turn must end, to wait for a reviewer.
func (c *toolCaller) awaitsReview() bool { return len(c.toReview) > 0 }

// runModelCalls is runStep for the calls of a model's reply.
func (c *toolCaller) runModelCalls(ctx context.Context, reply model.Reply, offered []tools.Tool) error {
	calls := make([]pendingCall, len(reply.Calls))
	for i, asked := range reply.Calls {
		calls[i] = c.newCall(asked, offered)
	}
	calls[0].StepExtra = reply.Extra
	return c.runStep(ctx, calls)
}

// runStep records calls that were made together, and runs those that need no review.
func (c *toolCaller) runStep(ctx context.Context, calls []pendingCall) error {
	for i := range calls {
		calls[i].Step = calls[0].CallID
		if i >= maxCallsPerStep {
			calls[i].refusal = tools.Failure(tools.StatusError, "at most %d calls run in one step", maxCallsPerStep)
		}
	}
	if err := c.record(ctx, calls); err != nil {
		return err
	}

	var toRun []pendingCall
	for _, call := range calls {
		if c.needsReview(&call) {
			c.toReview = append(c.toReview, call)
		} else {
			toRun = append(toRun, call)
		}
	}
	return c.executor.execute(ctx, toRun)
}

// runAction records and runs the call of a flow's action node. The flow's author chose
// the call, so it needs no review.
func (c *toolCaller) runAction(ctx context.Context, nodeID string, action model.Call, offered []tools.Tool) error {
	call := c.newCall(action, offered)
	call.NodeID = nodeID
	calls := []pendingCall{call}
	if err := c.record(ctx, calls); err != nil {
		return err
	}
	return c.executor.execute(ctx, calls)
}

// runConfirmed runs the calls that a reviewer has confirmed.
func (c *toolCaller) runConfirmed(ctx context.Context) error {
	var calls []pendingCall
	for _, open := range c.recorder.session.Calls {
		if !open.Runnable() {
			continue
		}
		call := pendingCall{ToolCall: session.ToolCall{CallID: open.ID, Tool: open.Tool}}
		err := retryDuringOutage(c.halted, func() error { return c.loadReviewed(open.Review, &call) })
		if err != nil {
			return err
		}
		calls = append(calls, call)
	}
	return c.executor.execute(ctx, calls)
}

// loadReviewed reads a call's arguments and its tool from the review request at seq.
// What runs is thus what was reviewed, even if the agent has changed since.
func (c *toolCaller) loadReviewed(seq int64, into *pendingCall) error {
	s := c.recorder.session
	request, err := s.Entry(c.halted, seq)
	if err != nil {
		return err
	}
	into.Args = request.Payload.(*session.ReviewRequest).Args
	return c.sealer.unseal(c.halted, s, seq, &into.tool)
}

// addReviewRequests adds a request for each call that was held back, with its tool sealed beside it.
func (c *toolCaller) addReviewRequests(tx *session.Tx) {
	for _, call := range c.toReview {
		request := &session.ReviewRequest{
			CallID:          call.CallID,
			Tool:            call.Tool,
			Args:            call.Args,
			OwnerMayConfirm: call.tool.OwnerMayConfirm,
			ExpiresAt:       tx.Now.Add(time.Duration(c.setup.agent.ReviewTimeout)),
			Remote:          call.Remote,
			Message:         call.message,
		}
		if call.expiresAt.After(tx.Now) && call.expiresAt.Before(request.ExpiresAt) {
			request.ExpiresAt = call.expiresAt.UTC()
		}
		tx.AddSealed(request, seal(c.sealer, tx.Base, &call.tool), session.ReviewTag(call.CallID))
	}
}

func (c *toolCaller) needsReview(call *pendingCall) bool {
	return !call.refused() && call.tool.Confirm && c.holdsReviews()
}

// holdsReviews is false in a preview, a sandbox or a test, where nobody would decide.
func (c *toolCaller) holdsReviews() bool {
	return c.recorder.session.Kind == session.KindLive && !c.skipsWrites()
}

func (c *toolCaller) skipsWrites() bool {
	return c.recorder.session.Kind == session.KindPreview || c.setup.unrecorded || c.setup.overrides.ToolTest != nil
}

// newCall finds a call's tool and checks its arguments. A call that must not run gets a refusal.
func (c *toolCaller) newCall(asked model.Call, offered []tools.Tool) pendingCall {
	args := []byte(cmp.Or(strings.TrimSpace(strings.ToValidUTF8(asked.Arguments, "\uFFFD")), "{}"))
	call := pendingCall{ToolCall: session.ToolCall{
		CallID: session.NewID("call_"),
		Tool:   asked.Name,
		Args:   argsToStore(args),
		TurnID: c.setup.turn.ID,
		Extra:  asked.Extra,
	}}

	i := slices.IndexFunc(offered, func(t tools.Tool) bool { return t.Name == asked.Name })
	if i < 0 || asked.Name == "" {
		call.refusal = tools.Failure(tools.StatusError, "there is no tool %.100q", asked.Name)
		if !validToolName.MatchString(call.Tool) {
			call.Tool = "unknown_tool"
		}
		return call
	}

	call.tool = offered[i]
	call.Write = offered[i].Write
	if err := c.executor.registry.Check(call.tool, args); err != nil {
		call.refusal = tools.Failure(tools.StatusError, "%v", err)
	} else if call.Write && c.skipsWrites() {
		call.refusal = skippedWrite
	}
	return call
}

// argsToStore compacts a JSON object. Anything else is stored as a JSON string, and is never repaired.
func argsToStore(args []byte) json.RawMessage {
	var compact bytes.Buffer
	if args[0] == '{' && json.Compact(&compact, args) == nil {
		return compact.Bytes()
	}
	return jsonx.Must(string(args))
}

// record commits calls, together with all that the turn has said and queued since its last call.
func (c *toolCaller) record(ctx context.Context, calls []pendingCall) error {
	calls[0].Said = c.writer.takeUncommitted()
	err := c.recorder.commit(ctx, func(tx *session.Tx) error {
		if tx.Turn.Stop != "" {
			return errStopped
		}
		if _, alreadyStored := tx.Call(calls[0].CallID); alreadyStored {
			return nil
		}
		c.recorder.addRunEnd(tx)
		c.recorder.addQueued(tx)
		for i := range calls {
			tx.Add(&calls[i].ToolCall)
		}
		return nil
	})
	c.recorder.queued = nil
	return err
}
