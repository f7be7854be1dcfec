package mcp

import (
	"encoding/json"
)

// interactRequest describes the request of /interact to a client. It is never
// decoded: package interact reads the arguments.
//
// It leaves out token, as the key comes in a header and a model should not be
// asked for one, and patches, which has no effect here.
type interactRequest struct {
	AgentID     string `json:"agentId"`
	ConvoID     string `json:"convoId" jsonschema:"The same one continues a conversation."`
	SessionID   string `json:"sessionId,omitempty" jsonschema:"Names the session; convoId if absent."`
	Bucket      string `json:"bucket,omitempty" jsonschema:"The region that the request is meant for. A server in another region refuses it."`
	TraceParent string `json:"traceparent,omitempty" jsonschema:"The W3C trace context that the turn's spans belong to."`

	Prompt         string          `json:"prompt,omitempty" jsonschema:"The user's message, or one of start (the greeting), @cancel:<reason> and @rewind:<nodeId>. With no input at all, only the history is returned."`
	Literal        bool            `json:"literal,omitempty" jsonschema:"Take start, @cancel and @rewind as plain text."`
	MessageType    inputType       `json:"messageType,omitempty" jsonschema:"visual sends the images of visualPayload."`
	VisualPayload  visualPayload   `json:"visualPayload,omitzero" jsonschema:"Up to 10 images, for the messageType visual."`
	ReplyTo        replyTo         `json:"replyTo,omitzero" jsonschema:"The earlier message that this one answers."`
	Answers        json.RawMessage `json:"formSubmissionMetadata,omitempty" jsonschema:"{mid, values}: the answer to a form."`
	ActionMetadata actionMetadata  `json:"actionMetadata,omitzero"`
	ReviewDecision json.RawMessage `json:"reviewDecision,omitempty" jsonschema:"{callId, decision}: confirm or reject a call."`
	LightConvoData json.RawMessage `json:"lightConvoData,omitempty" jsonschema:"origin picks the channel; userName and the rest are session inputs."`

	DisableUIEngine bool `json:"disableUiEngine,omitempty" jsonschema:"Plain Markdown for this turn."`
	V2              bool `json:"v2,omitempty" jsonschema:"Run an agent without nodes as a flow of one start node."`
	IsTest          bool `json:"isTest,omitempty" jsonschema:"Start a preview session, whose writes are checked and skipped."`
	IsLLMStudio     bool `json:"isLLMStudio,omitempty" jsonschema:"The same as isTest."`

	AgentData            json.RawMessage   `json:"agentData,omitempty" jsonschema:"For editors: with an ID, laid over the agent for this turn."`
	AgentProfileID       string            `json:"agentProfileId,omitempty" jsonschema:"For editors: one of the agent's profiles, applied for this turn."`
	WorkspaceData        json.RawMessage   `json:"workspaceData,omitempty" jsonschema:"For editors: variables for this turn."`
	VariablesOverrides   json.RawMessage   `json:"variablesOverrides,omitempty" jsonschema:"For editors: variables for this turn, which win over workspaceData."`
	InitNodesOptions     json.RawMessage   `json:"initNodesOptions,omitempty" jsonschema:"For editors: {tools, variables, messagesHistory: [{role, content}]}, each optional, applied when the session starts."`
	TurnsHistory         []json.RawMessage `json:"turnsHistory,omitempty" jsonschema:"For editors: turns that the model gets in place of the stored history, shaped like a result's turns."`
	DisableRecordHistory bool              `json:"disableRecordHistory,omitempty" jsonschema:"For editors: store nothing of this turn."`
	KBPreview            bool              `json:"kbPreview,omitempty" jsonschema:"For editors: answer from knowledge alone."`
	ToolTest             toolTest          `json:"toolTest,omitzero" jsonschema:"For editors: test the tool with this toolName or toolId."`

	callOptions
}

type inputType string

var inputTypes = []inputType{"text", "visual"}

type visualPayload struct {
	Image   string   `json:"image,omitempty" jsonschema:"An http or https URL, or a base64 data: URL."`
	Images  []string `json:"images,omitempty" jsonschema:"More images."`
	Message string   `json:"message,omitempty" jsonschema:"A caption."`
}

type replyTo struct {
	MessageID      string `json:"messageId,omitempty"`
	MessageContent string `json:"messageContent,omitempty"`
	MessageFrom    string `json:"messageFrom,omitempty" jsonschema:"human or bot."`
	MessageIndex   int    `json:"messageIndex,omitempty"`
	TurnIndex      int    `json:"turnIndex,omitempty"`
}

type actionMetadata struct {
	MID string `json:"mid,omitempty" jsonschema:"A repeat with the same mid returns the same turn."`
}

type toolTest struct {
	ToolID   string       `json:"toolId,omitempty"`
	ToolName string       `json:"toolName,omitempty"`
	Mode     toolTestMode `json:"mode" jsonschema:"validate checks the definition; generate-and-test has the model make up a call."`
}
