package tools_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/turnway/turnway/gateway/tool"
	"github.com/turnway/turnway/internal/tools"
	tt "github.com/turnway/turnway/internal/tools/toolstest"
)

type runFunc = func(context.Context, tool.Call) (tool.Result, error)

// withNatives registers run as the native actions "read" and "write".
func withNatives(t *testing.T, run runFunc) (r *tools.Registry, read, write tools.Tool) {
	schema := json.RawMessage(`{"properties":{"n":{"type":"integer","maximum":9}}}`)
	r = tt.NewRegistry(t, tt.Options{})
	r.Natives["read"] = tool.Func{Parameters: schema, ReadOnly: true, Run: run}
	r.Natives["write"] = tool.Func{Parameters: schema, Run: run}
	read = tt.Offer(t, r, tools.Definition{Name: "a", Type: tools.TypeFunction, Native: "read"}, tools.Scope{})
	write = tt.Offer(t, r, tools.Definition{Name: "b", Type: tools.TypeAction, Native: "write"}, tools.Scope{})
	return r, read, write
}

func returning(result tool.Result, err error) runFunc {
	return func(context.Context, tool.Call) (tool.Result, error) { return result, err }
}

func TestWhatAFunctionReturnsBecomesAResultThatTheLogTakes(t *testing.T) {
	const ok, failed, unknown = tools.StatusOK, tools.StatusError, tools.StatusUnknown
	output := func(value any) runFunc { return returning(tool.Result{Output: value}, nil) }
	failing := func(err error) runFunc { return returning(tool.Result{}, err) }
	long := strings.Repeat("x", tools.MaxOutputBytes)
	for name, c := range map[string]struct {
		run                     runFunc
		forRead, forWrite, part string
	}{
		"a value":          {output(map[string]int{"left": 3}), ok, ok, `{"left":3}`},
		"nothing":          {output(nil), ok, ok, `null`},
		"broken text":      {output(json.RawMessage("\"a\xff\"")), ok, ok, `"a`},
		"deep":             {output(json.RawMessage(strings.Repeat("[", 500) + strings.Repeat("]", 500))), ok, ok, `"[[[`},
		"broken JSON":      {output(json.RawMessage(`{`)), failed, ok, "cannot be written as JSON"},
		"not JSON":         {output(make(chan int)), failed, ok, "cannot be written as JSON"},
		"an empty command": {returning(tool.Result{Output: 1, Command: []byte{}}, nil), ok, ok, "1"},
		"a broken command": {returning(tool.Result{Command: []byte("{")}, nil), failed, ok, "cannot be written as JSON"},
		"too large":        {output(long), failed, ok, "large"},
		"an error":         {failing(errors.New("lost")), failed, unknown, "lost"},
		"a long error":     {failing(errors.New(long)), failed, unknown, "larger than"},
		"a failure":        {failing(&tool.Failure{Message: "sold out"}), failed, failed, `{"error":"sold out"}`},
		"an unknown":       {failing(&tool.Failure{Output: []int{1}, Unknown: true}), failed, unknown, `[1]`},
	} {
		t.Run(name, func(t *testing.T) {
			r, read, write := withNatives(t, c.run)
			tt.Expect(t, r.Run(t.Context(), read, "c", nil, tools.Scope{}), c.forRead, c.part)
			tt.Expect(t, r.Run(t.Context(), write, "c", nil, tools.Scope{}), c.forWrite, c.part)
		})
	}
}

func TestRunOutlivesAToolThatPanicsOrHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		for part, misbehave := range map[string]func(){
			"log has the cause": func() { panic("bug") },
			"within 30s":        func() { <-release },
		} {
			r, read, write := withNatives(t, func(context.Context, tool.Call) (tool.Result, error) {
				misbehave()
				return tool.Result{}, nil
			})
			tt.Expect(t, r.Run(t.Context(), read, "c", nil, tools.Scope{}), tools.StatusError, part)
			tt.Expect(t, r.Run(t.Context(), write, "c", nil, tools.Scope{}), tools.StatusUnknown, part)
		}
	})
}

func TestAFunctionIsNotCalledWhereItMustNotBe(t *testing.T) {
	r, read, write := withNatives(t, func(context.Context, tool.Call) (tool.Result, error) {
		t.Error("the function was called")
		return tool.Result{}, nil
	})
	if !write.Confirm || read.Confirm {
		t.Errorf("review of the write: %t, and of the read: %t", write.Confirm, read.Confirm)
	}
	tt.Expect(t, r.Run(t.Context(), write, "c", nil, tools.Scope{Sandbox: true}), tools.StatusOK, "simulated")

	widened := tools.Definition{Name: "a", Type: tools.TypeFunction, Native: "read", Parameters: []byte(`{}`)}
	for _, offered := range []tools.Tool{read, tt.Offer(t, r, widened, tools.Scope{})} {
		tt.Expect(t, r.Run(t.Context(), offered, "c", []byte(`{"n":10}`), tools.Scope{}), tools.StatusError, "maximum")
	}

	unreviewed := []tools.Definition{{Name: "a", Type: tools.TypeFunction, Native: "write"}}
	if err := r.Validate(unreviewed, nil); err == nil || !strings.Contains(err.Error(), "its type must be action") {
		t.Errorf("a write as a function: %v", err)
	}
	// An agent may have been stored while the function was still a read.
	if offered, _ := r.Resolve(t.Context(), unreviewed, tools.Scope{}); !offered[0].Confirm {
		t.Error("a write is offered without review")
	}
	stricter := r.Natives["write"]
	stricter.Parameters = []byte(`{"required":["reason"]}`)
	r.Natives["write"] = stricter
	tt.Expect(t, r.Run(t.Context(), write, "c", nil, tools.Scope{}), tools.StatusError, "reason")
	r.Natives["read"] = r.Natives["write"]
	tt.Expect(t, r.Run(t.Context(), read, "c", nil, tools.Scope{}), tools.StatusError, "has become a write")
	delete(r.Natives, "write")
	tt.Expect(t, r.Run(t.Context(), write, "c", nil, tools.Scope{}), tools.StatusError, "no native action")
}

func TestAFunctionCannotChangeTheLoggedArguments(t *testing.T) {
	r, read, _ := withNatives(t, func(_ context.Context, call tool.Call) (tool.Result, error) {
		clear(call.Arguments)
		return tool.Result{}, nil
	})
	args := []byte(`{"n":1}`)
	tt.Expect(t, r.Run(t.Context(), read, "c", args, tools.Scope{}), tools.StatusOK, "null")
	if string(args) != `{"n":1}` {
		t.Errorf("they became %q", args)
	}
}
