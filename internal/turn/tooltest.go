package turn

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
)

// The modes of a ToolTest.
const (
	TestValidate = "validate"
	TestGenerate = "generate-and-test"
)

// A ToolTest makes a turn try one tool for an editor.
type ToolTest struct {
	ToolID   string `json:"toolId"`
	ToolName string `json:"toolName"`
	Mode     string `json:"mode"`
}

// Find returns the tool that the test names.
func (t *ToolTest) Find(a *agent.Agent) (tools.Definition, error) {
	for _, def := range a.Tools {
		matchesID := t.ToolID != "" && (def.ID == t.ToolID || def.Name == t.ToolID)
		if matchesID || def.Name == t.ToolName {
			return def, nil
		}
	}
	return tools.Definition{}, fault.New(fault.NotFound, "toolTest: the agent has no tool with that toolId or toolName")
}

// testTool runs the turn's ToolTest, and replies with how it went.
func (a *answerer) testTool(ctx context.Context) error {
	test := a.setup.overrides.ToolTest
	def, err := test.Find(a.setup.agent)
	if err != nil {
		return err
	}
	verdict, err := a.tryTool(ctx, def, test.Mode)
	if verdict != "" {
		a.writer.say("The tool `" + def.Name + "` " + verdict)
	}
	return err
}

// tryTool returns the rest of a sentence that begins with the tool's name.
func (a *answerer) tryTool(ctx context.Context, def tools.Definition, mode string) (string, error) {
	offered, problems := a.toolbox.resolve(ctx, []tools.Definition{def})
	if len(offered) == 0 {
		problem := cmp.Or(errors.Join(problems...), errors.New("it offers no action"))
		return "cannot be used: " + problem.Error(), nil
	}
	if mode == TestValidate {
		return "is valid.", nil
	}

	roles, err := a.models.rolesAt(nil)
	if err != nil {
		return "", err
	}
	p := a.prompt(ctx, nil, offered)
	p.History = a.setup.history(a.recorder.window)
	p.ForceTool = offered[0].Name
	reply, err := a.models.complete(ctx, roles, p, nil, func(string) {})
	if err != nil {
		return "", err
	}
	if len(reply.Calls) == 0 {
		return "was not tested, as the model made no call.", nil
	}

	reply.Calls = reply.Calls[:1]
	if err := a.calls.runModelCalls(ctx, reply, offered); err != nil {
		return "", err
	}
	for _, entry := range slices.Backward(a.recorder.window) {
		if result, ok := entry.Payload.(*session.ToolResult); ok {
			return "gave the status `" + result.Status + "`:\n\n    " + string(result.Output), nil
		}
	}
	return "", nil
}
