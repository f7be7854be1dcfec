package mcp

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/turnway/turnway/internal/tools/httptool"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/interact"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn"
)

func (s *Service) turnTools() []toolDef {
	return []toolDef{
		{
			Name:   "interact_with_agent",
			Schema: jsonx.Must(openSchemaOf[interactRequest]()),
			run:    s.interactWithAgent,
			Description: "Run one real turn, as /interact does, and return its text, UI messages, actions and metadata. " +
				"It takes every field of the /interact request. The conversation is stored, " +
				"and writes wait for review; isTest skips them.",
		},
		typed(toolDef{
			Name:     "get_ui_engine_spec",
			ReadOnly: true,
			Description: "Get the JSON Schema of UI Engine messages, what each channel shows, " +
				"and the rules by which output is sanitized. " +
				"Give section or messageType for one part.",
		}, uiEngineSpec),
		typed(toolDef{
			Name: "test_agent_tool",
			Description: "Test one tool of an agent that you edit: validate it, or have the model make up a call. " +
				"A read runs, a write is only checked, and nothing is stored.",
		}, s.testTool),
		typed(toolDef{
			Name:     "test_agent_tool_request",
			ReadOnly: true,
			Description: "Show the HTTP request that a tool of an agent that you edit would make, " +
				"with its secrets masked. Nothing is sent.",
		}, s.describeRequest),
	}
}

// A toolChoice names one tool of an agent.
type toolChoice struct {
	AgentID  string `json:"agentId"`
	ToolName string `json:"toolName,omitempty" jsonschema:"Give this or toolId."`
	ToolID   string `json:"toolId,omitempty"`
}

func (c toolChoice) test(mode string) (*turn.ToolTest, error) {
	if c.ToolName+c.ToolID == "" {
		return nil, fault.At("toolName", "give toolName or toolId")
	}
	return &turn.ToolTest{ToolID: c.ToolID, ToolName: c.ToolName, Mode: mode}, nil
}

type toolTestMode string

var toolTestModes = []toolTestMode{turn.TestValidate, turn.TestGenerate}

type toolTestRequest struct {
	toolChoice
	Mode   toolTestMode `json:"mode,omitempty" jsonschema:"validate or, by default, generate-and-test."`
	Prompt string       `json:"prompt,omitempty" jsonschema:"What a user might say, for the model to make the arguments from."`
	callOptions
}

func (s *Service) testTool(ctx context.Context, caller *access.Caller, r toolTestRequest) (*turnResult, error) {
	test, err := r.test(cmp.Or(string(r.Mode), turn.TestGenerate))
	if err != nil {
		return nil, err
	}
	request := &interact.Request{
		AgentID:              r.AgentID,
		ConvoID:              session.NewID("tool-test-"),
		Prompt:               r.Prompt,
		Literal:              true,
		ToolTest:             jsonx.Must(test),
		DisableRecordHistory: jsonx.Must(true),
	}
	timeout, err := follow.Timeout("timeoutMs", r.TimeoutMs)
	if err != nil {
		return nil, err
	}
	return s.runTurn(ctx, caller, request, timeout, r.Raw)
}

type describeRequest struct {
	toolChoice
	Args json.RawMessage `json:"args,omitempty" jsonschema:"The call's arguments."`
}

type unsentRequest struct {
	httptool.Request
	Write bool `json:"write"`
	Sent  bool `json:"sent"`
}

func (s *Service) describeRequest(ctx context.Context, caller *access.Caller, r describeRequest) (*unsentRequest, error) {
	test, err := r.test("")
	if err != nil {
		return nil, err
	}

	a, err := s.Guard.Agent(ctx, caller, r.AgentID, access.Editor)
	if err != nil {
		return nil, err
	}

	def, err := test.Find(a)
	if err != nil {
		return nil, err
	}
	request, err := httptool.Describe(def, r.Args)
	return &unsentRequest{Request: request, Write: def.Type == tools.TypeAction}, err
}
