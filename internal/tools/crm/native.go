package crm

import (
	"context"
	"log/slog"
	"slices"

	"github.com/turnway/turnway/gateway/tool"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/tools"
)

// Natives returns the actions that agents may call, by their `native` names.
func (s *Service) Natives() map[string]tool.Func {
	natives := map[string]tool.Func{}
	for _, a := range s.actions {
		if a.Native == "" {
			continue
		}
		natives[a.Native] = tool.Func{
			Description: a.Description,
			Parameters:  a.NativeSchema,
			ReadOnly:    !a.Write,
			Simulates:   true, // a sandbox has contacts of its own
			Run: func(ctx context.Context, call tool.Call) (tool.Result, error) {
				return s.runNative(ctx, a, call)
			},
		}
	}
	return natives
}

func (s *Service) runNative(ctx context.Context, a Action, call tool.Call) (tool.Result, error) {
	r, err := parseRequest(a.NativeSchema, call.Arguments)
	if err != nil {
		return tool.Result{}, failure(a, err, false)
	}
	r.native = true
	r.scope = tools.ScopeOf(call.Session)
	if slices.Contains(a.ids, agentID) {
		// An agent that exists for one turn only has no settings.
		err := s.loadSettings(ctx, r)
		if err != nil && !fault.Is(err, fault.NotFound) {
			return tool.Result{}, failure(a, err, false)
		}
	}

	result, err := s.perform(ctx, a, r)
	if err != nil {
		return tool.Result{}, failure(a, err, a.Write)
	}
	return tool.Result{
		Output:    result.Output,
		Simulated: result.Simulated,
		Say:       result.Say,
		Handoff:   result.Handoff,
	}, nil
}

// failure words err for the model. writing means that it came from the write itself.
func failure(a Action, err error, writing bool) *tool.Failure {
	cause := fault.From(err)
	if cause.Code == fault.Internal || cause.Code == fault.Unavailable {
		slog.Error("a native action failed", "action", a.Native, "error", err)
	}
	f := &tool.Failure{Message: cause.Message, Unknown: cause.Code == OutcomeUnknown}
	if writing && cause.Code == fault.Unavailable {
		f.Unknown = true
		f.Message = "the database did not answer; it may or may not have been done, so do not try it again"
	}
	f.Output = object{"error": f.Message, "code": cause.Code}
	return f
}
