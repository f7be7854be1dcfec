package interact

import (
	"encoding/json"
	"time"

	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
)

// The payloads of the action, debug and metadata frames. MCP's results hold them too.

type action struct {
	Type            string          `json:"type"`
	CallID          string          `json:"callId,omitempty"`
	Tool            string          `json:"tool,omitempty"`
	Name            string          `json:"name,omitempty"`
	Args            json.RawMessage `json:"args,omitempty"`
	OwnerMayConfirm bool            `json:"ownerMayConfirm,omitempty"`
	ExpiresAt       time.Time       `json:"expiresAt,omitzero"`
	ToolMetadata    *toolMetadata   `json:"toolMetadata,omitempty"`
}

type toolMetadata struct {
	ToolName string          `json:"toolName"`
	Status   string          `json:"status,omitempty"`
	Input    json.RawMessage `json:"input,omitempty"`
	Output   json.RawMessage `json:"output,omitempty"`
}

// EncodeAction returns the JSON of the action that an event stands for, or nil if it is no action.
func EncodeAction(event follow.Event) []byte {
	switch event := event.(type) {
	case follow.ToolResult:
		return jsonx.Must(action{
			Type:   "tool_call",
			CallID: event.CallID,
			ToolMetadata: &toolMetadata{
				ToolName: event.Tool,
				Status:   event.Status,
				Input:    event.Args,
				Output:   event.Output,
			},
		})
	case follow.Command:
		return jsonx.Must(action{Type: "command", CallID: event.CallID, Name: event.Name, Args: event.Args})
	case follow.Handoff:
		return jsonx.Must(action{Type: "request_handoff"})
	case follow.Review:
		return jsonx.Must(action{
			Type:            "review_request",
			CallID:          event.CallID,
			Tool:            event.Tool,
			Args:            event.Args,
			OwnerMayConfirm: event.OwnerMayConfirm,
			ExpiresAt:       event.ExpiresAt,
		})
	}
	return nil
}

// EncodeDebug returns the JSON of the debug message that an event stands for, or nil if it is none.
func EncodeDebug(event follow.Event) []byte {
	switch event := event.(type) {
	case follow.Dropped:
		return jsonx.Must(map[string]string{"kind": "dropped", "rule": event.Rule, "path": event.Path})
	case follow.Note:
		return jsonx.Must(map[string]string{"kind": "note", "message": event.Message})
	}
	return nil
}

// metadata is the payload of the last frame, without its turns.
type metadata struct {
	Sources        []session.Source        `json:"sources"`
	InputTokens    int                     `json:"inputTokens"`
	OutputTokens   int                     `json:"outputTokens"`
	CachedTokens   int                     `json:"cachedTokens"`
	LLMUsed        string                  `json:"llmUsed"`
	State          string                  `json:"state"`
	Seq            int64                   `json:"seq"`
	SessionID      string                  `json:"sessionId"`
	HandledBy      string                  `json:"handledBy"`
	PendingReviews []session.ReviewRequest `json:"pendingReviews"`
	Preview        bool                    `json:"preview,omitempty"`
	TurnID         string                  `json:"turnId,omitempty"`
	Outcome        string                  `json:"outcome,omitempty"`
	Nodes          []string                `json:"nodes,omitempty"`
}

// AppendMetadata appends a result as the JSON object that the metadata frame holds.
func AppendMetadata(dst []byte, result follow.Result) []byte {
	members := jsonx.Must(&metadata{
		Sources:        result.Sources,
		InputTokens:    result.Usage.InputTokens,
		OutputTokens:   result.Usage.OutputTokens,
		CachedTokens:   result.Usage.CachedTokens,
		LLMUsed:        result.Usage.Model,
		State:          result.State,
		Seq:            result.History.Seq,
		SessionID:      result.SessionID,
		HandledBy:      result.HandledBy,
		PendingReviews: result.PendingReviews,
		Preview:        result.Preview,
		TurnID:         result.TurnID,
		Outcome:        result.Outcome,
		Nodes:          result.Nodes,
	})

	// The turns take the place of the opening brace, so that they are not encoded again.
	dst = append(dst, `{"turns":`...)
	dst = result.History.AppendJSON(dst)
	dst = append(dst, ',')
	return append(dst, members[1:]...)
}
