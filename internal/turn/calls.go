package turn

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/flow"
)

// maxCallsPerStep bounds the calls that run at once.
const maxCallsPerStep = 32

// toolName is what providers accept, also in a history.
var toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// A pendingCall is a call with the tool that it runs.
type pendingCall struct {
	session.ToolCall
	tool tools.Tool
	// refusal, if it has a status, is the call's result: it does not run.
	refusal tools.Result
}

// callTools records the calls of one reply, runs those that may run, and leaves
// the rest in r.reviews.
func (r *run) callTools(reply model.Reply, offered []tools.Tool) error {
	calls := make([]pendingCall, len(reply.Calls))
	var now, later []pendingCall
	for i, asked := range reply.Calls {
		call := r.newCall(asked, offered)
		if i >= maxCallsPerStep {
			call.refusal = tools.Failure(tools.StatusError, "at most %d calls run in one step", maxCallsPerStep)
		}
		call.Step = cmp.Or(calls[0].CallID, call.CallID)
		if i == 0 {
			call.StepExtra = reply.Extra
		}
		calls[i] = call
		if call.refusal.Status == "" && call.tool.Confirm && r.reviewsCalls() {
			later = append(later, call)
		} else {
			now = append(now, call)
		}
	}
	if err := r.record(calls); err != nil {
		return err
	}
	r.reviews = later
	return r.execute(now)
}

// act runs a flow's action node. The author chose it, so it needs no review.
func (r *run) act(node *flow.Node) error {
	native, _ := r.Tools.Native(node.Native) // newCall refuses one that is missing
	call := r.newCall(model.Call{Name: node.Native, Arguments: string(r.variables.FillArgs(node.Args))}, []tools.Tool{native})
	call.NodeID = node.ID
	calls := []pendingCall{call}
	if err := r.record(calls); err != nil {
		return err
	}
	return r.execute(calls)
}

func (r *run) reviewsCalls() bool { return r.session.Kind == session.KindLive && !r.skipsWrites() }

func (r *run) skipsWrites() bool {
	return r.session.Kind == session.KindPreview || r.unrecorded || r.overrides.ToolTest != nil
}

func (r *run) newCall(asked model.Call, offered []tools.Tool) pendingCall {
	call := pendingCall{ToolCall: session.ToolCall{CallID: session.NewID("call_"), Tool: asked.Name, TurnID: r.turn.ID, Extra: asked.Extra}}
	written := []byte(cmp.Or(strings.TrimSpace(strings.ToValidUTF8(asked.Arguments, "\uFFFD")), "{}"))
	var compact bytes.Buffer
	if json.Compact(&compact, written) == nil && written[0] == '{' {
		call.Args = compact.Bytes()
	} else {
		call.Args = jsonx.Must(string(written)) // kept as it came, never repaired
	}
	i := slices.IndexFunc(offered, func(t tools.Tool) bool { return t.Name == asked.Name && t.Name != "" })
	if i < 0 {
		call.refusal = tools.Failure(tools.StatusError, "there is no tool %.100q", asked.Name)
		if !toolName.MatchString(call.Tool) {
			call.Tool = "unknown_tool"
		}
		return call
	}
	call.tool = offered[i]
	call.Write = offered[i].Write
	if err := call.tool.Check(written); err != nil {
		call.refusal = tools.Failure(tools.StatusError, "%v", err)
	} else if call.Write && r.skipsWrites() {
		call.refusal = tools.Result{Status: tools.StatusSkipped, Output: json.RawMessage(`{"note":"The arguments are valid. This is a test, so the call did not run."}`)}
	}
	return call
}

// record commits calls, with all that the turn has done since its last commit.
func (r *run) record(calls []pendingCall) error {
	calls[0].Said = r.said
	err := r.commit(func(tx *session.Tx) error {
		if tx.Turn.Stop != "" {
			return errStopped
		}
		if _, landed := tx.Call(calls[0].CallID); !landed {
			r.addDeferred(tx)
			for i := range calls {
				tx.Add(&calls[i].ToolCall)
			}
		}
		return nil
	})
	r.said = nil
	r.deferred = nil
	return err
}

// runConfirmed runs the stored arguments of confirmed calls against their tools
// as those were at review.
func (r *run) runConfirmed() error {
	var calls []pendingCall
	for _, open := range r.session.Calls {
		if !open.Runnable() {
			continue
		}
		call := pendingCall{ToolCall: session.ToolCall{CallID: open.ID, Tool: open.Tool}}
		err := r.outlast(func() error {
			review, err := r.session.Entry(r.halted, open.Review)
			if err != nil {
				return err
			}
			call.Args = review.Payload.(*session.ReviewRequest).Args
			return r.unseal(r.halted, r.session, open.Review, &call.tool)
		})
		if err != nil {
			return err
		}
		calls = append(calls, call)
	}
	return r.execute(calls)
}
