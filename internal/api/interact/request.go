package interact

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/decimal"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn/form"
)

// The prompts that have a meaning of their own, unless the request is literal.
const (
	startPrompt   = "start"
	cancelCommand = "@cancel"
	rewindCommand = "@rewind"
)

// A Request is the first frame of an /interact socket. docs/protocol.md explains each field.
type Request struct {
	AgentID   string `json:"agentId"`
	ConvoID   string `json:"convoId"`
	SessionID string `json:"sessionId"`
	Token     string `json:"token"`
	Bucket    string `json:"bucket"`
	// TraceParent is for browsers, which cannot set the header.
	TraceParent string `json:"traceparent"`

	Prompt        string `json:"prompt"`
	Literal       bool   `json:"literal"`
	MessageType   string `json:"messageType"`
	VisualPayload struct {
		Image   string   `json:"image"`
		Images  []string `json:"images"`
		Message string   `json:"message"`
	} `json:"visualPayload"`
	ReplyTo        *session.ReplyTo `json:"replyTo"`
	Answers        *form.Answers    `json:"formSubmissionMetadata"`
	ActionMetadata struct {
		MID string `json:"mid"`
	} `json:"actionMetadata"`
	ReviewDecision *session.ReviewDecision `json:"reviewDecision"`
	LightConvoData decimal.Values          `json:"lightConvoData"`

	DisableUIEngine bool `json:"disableUiEngine"`
	V2              bool `json:"v2"`
	IsTest          bool `json:"isTest"`
	IsLLMStudio     bool `json:"isLLMStudio"`
	Patches         bool `json:"patches"`

	// The editors' fields stay unread until the caller is known to be no visitor.
	AgentData            json.RawMessage `json:"agentData"`
	AgentProfileID       json.RawMessage `json:"agentProfileId"`
	WorkspaceData        json.RawMessage `json:"workspaceData"`
	VariablesOverrides   json.RawMessage `json:"variablesOverrides"`
	InitNodesOptions     json.RawMessage `json:"initNodesOptions"`
	TurnsHistory         json.RawMessage `json:"turnsHistory"`
	DisableRecordHistory json.RawMessage `json:"disableRecordHistory"`
	KBPreview            json.RawMessage `json:"kbPreview"`
	ToolTest             json.RawMessage `json:"toolTest"`
}

// ParseRequest decodes a Request, and checks that it names an agent and a conversation.
func ParseRequest(message []byte) (*Request, error) {
	var r Request
	if err := socket.Decode("", message, &r); err != nil {
		return nil, err
	}
	if r.AgentID == "" {
		return nil, fault.At("agentId", "is required")
	}
	if r.ConvoID == "" {
		return nil, fault.At("convoId", "is required; the same one continues a conversation")
	}
	return &r, nil
}

func (r *Request) sessionID() string { return cmp.Or(r.SessionID, r.ConvoID) }

// command reports whether the request's prompt is this command, and returns its argument.
func (r *Request) command(name string) (argument string, ok bool) {
	if r.Literal {
		return "", false
	}
	return cutCommand(r.Prompt, name)
}

// cutCommand reads a prompt such as "@cancel" or "@cancel:reason".
func cutCommand(prompt, name string) (argument string, ok bool) {
	given, argument, _ := strings.Cut(prompt, ":")
	return strings.TrimSpace(argument), given == name
}
