package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/fault"
	"github.com/turnway/turnway/internal/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/shape"
	"github.com/turnway/turnway/internal/tool"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

func (s *Service) turnTools() []toolDef {
	request := schemaOf[interactRequest]()
	request.AdditionalProperties = nil
	return []toolDef{
		{
			Name: "interact_with_agent", Schema: jsonx.Must(request), run: s.interactWithAgent,
			Description: "Run one real turn, as /interact does, and return its text, UI messages, actions and metadata. " +
				"It takes every field of the /interact request. The conversation is stored, and writes wait for review; isTest skips them.",
		},
		typed(toolDef{
			Name: "get_ui_engine_spec", ReadOnly: true,
			Description: "Get the JSON Schema of UI Engine messages, what each channel shows, and the rules by which output is sanitized.",
		}, uiEngineSpec),
		typed(toolDef{
			Name:        "test_agent_tool",
			Description: "Test one tool of an agent that you edit: validate it, or have the model make up a call. A read runs, a write is only checked, and nothing is stored.",
		}, s.testTool),
		typed(toolDef{
			Name: "test_agent_tool_request", ReadOnly: true,
			Description: "Show the HTTP request that a tool of an agent that you edit would make, with its secrets masked. Nothing is sent.",
		}, s.describeRequest),
	}
}

// interactRequest describes the commoner fields to a client. Package interact reads them.
type interactRequest struct {
	AgentID            string          `json:"agentId"`
	ConvoID            string          `json:"convoId" jsonschema:"The same one continues a conversation."`
	Prompt             string          `json:"prompt,omitempty" jsonschema:"The user's message; start asks for the greeting. If absent, only the history is returned."`
	SessionID          string          `json:"sessionId,omitempty" jsonschema:"Names the session; convoId if absent."`
	IsTest             bool            `json:"isTest,omitempty" jsonschema:"Start a preview session, whose writes are checked and skipped."`
	DisableUIEngine    bool            `json:"disableUiEngine,omitempty" jsonschema:"Plain Markdown for this turn."`
	LightConvoData     json.RawMessage `json:"lightConvoData,omitempty" jsonschema:"origin picks the channel; userName and the rest are session inputs."`
	ActionMetadata     json.RawMessage `json:"actionMetadata,omitempty" jsonschema:"{mid}: a repeat with the same mid returns the same turn."`
	Answers            json.RawMessage `json:"formSubmissionMetadata,omitempty" jsonschema:"{mid, values}: the answer to a form."`
	ReviewDecision     json.RawMessage `json:"reviewDecision,omitempty" jsonschema:"{callId, decision}: confirm or reject a call."`
	AgentData          json.RawMessage `json:"agentData,omitempty" jsonschema:"For editors: with an ID, laid over the agent for this turn."`
	VariablesOverrides json.RawMessage `json:"variablesOverrides,omitempty" jsonschema:"For editors: variables for this turn."`
	Unrecorded         bool            `json:"disableRecordHistory,omitempty" jsonschema:"For editors: store nothing of this turn."`
	clientOptions
}

type clientOptions struct {
	TimeoutMs int  `json:"timeoutMs,omitempty" jsonschema:"How long to wait: 120000 by default, 600000 at most. The turn goes on after it."`
	Raw       bool `json:"raw,omitempty" jsonschema:"Also return every frame, as chunks."`
}

func (s *Service) interactWithAgent(ctx context.Context, caller *access.Caller, args json.RawMessage) (json.RawMessage, error) {
	var options clientOptions
	var request map[string]json.RawMessage
	if err := cmp.Or(shape.DecodeKnown(args, &options), shape.Decode(args, &request)); err != nil {
		return nil, err
	}
	request["patches"] = []byte("false") // the result is built from whole snapshots
	result, err := s.converse(ctx, caller, jsonx.Must(request), options)
	if err != nil {
		return nil, err
	}
	return jsonx.Marshal(result)
}

type specRequest struct {
	Channel string `json:"channel,omitempty" jsonschema:"Only this channel, with the instructions that its model is given."`
}

type spec struct {
	Schema   json.RawMessage `json:"schema"`
	Types    []string        `json:"types"`
	Channels []channelSpec   `json:"channels"`
	Rules    []sanitize.Rule `json:"rules"`
	Prompt   string          `json:"prompt"`
}

type channelSpec struct {
	Name  string   `json:"name"`
	Types []string `json:"types"`
	// CardsWithoutImage is false where such a card becomes a text and a choice.
	CardsWithoutImage bool `json:"cardsWithoutImage"`
}

func showsBareCard(channel sanitize.Channel) bool {
	turn := sanitize.NewTurn(sanitize.Policy{Channel: channel}, sanitize.TurnOptions{})
	turn.Write(`[{"type":"cardV2","payload":{"title":"A"}}]`)
	turn.Finish()
	return len(turn.Drops()) == 0
}

func uiEngineSpec(_ context.Context, _ *access.Caller, r specRequest) (spec, error) {
	asked := sanitize.ChannelOf(r.Channel)
	all := spec{Schema: uiengine.Schema(), Types: sanitize.Channel{}.Types(), Rules: sanitize.Rules(), Prompt: asked.Prompt()}
	for _, channel := range sanitize.Channels() {
		if r.Channel == "" || channel == asked {
			all.Channels = append(all.Channels, channelSpec{channel.Name(), channel.Types(), showsBareCard(channel)})
		}
	}
	return all, nil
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

type toolTestRequest struct {
	toolChoice
	Mode   string `json:"mode,omitempty" jsonschema:"validate or, by default, generate-and-test."`
	Prompt string `json:"prompt,omitempty" jsonschema:"What a user might say, for the model to make the arguments from."`
	clientOptions
}

func (s *Service) testTool(ctx context.Context, caller *access.Caller, r toolTestRequest) (*turnResult, error) {
	test, err := r.test(cmp.Or(r.Mode, turn.TestGenerate))
	if err != nil {
		return nil, err
	}
	return s.converse(ctx, caller, jsonx.Must(map[string]any{
		"agentId": r.AgentID, "convoId": session.NewID("tool-test-"), "prompt": r.Prompt, "literal": true, "toolTest": test, "disableRecordHistory": true,
	}), r.clientOptions)
}

type describeRequest struct {
	toolChoice
	Args json.RawMessage `json:"args,omitempty" jsonschema:"The call's arguments."`
}

type unsentRequest struct {
	tool.Request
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
	described := tool.Tool{Name: def.Name, Definition: def} // Describe refuses any other type
	if slices.Contains([]string{tool.TypeFunction, tool.TypeAction}, def.Type) {
		if resolved, _ := s.Engine.Tools.Resolve(ctx, []tool.Definition{def}, tool.Scope{}); len(resolved) > 0 {
			described = resolved[0]
		}
	}
	request, err := s.Engine.Tools.Describe(described, r.Args)
	return &unsentRequest{Request: request, Write: described.Write}, err
}
