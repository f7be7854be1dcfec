package agui

import (
	"encoding/json"
	"time"

	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/frontend"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
)

// An event has the fields of every type of event.
type event struct {
	Type         string     `json:"type"`
	ThreadID     string     `json:"threadId,omitempty"`
	RunID        string     `json:"runId,omitempty"`
	MessageID    string     `json:"messageId,omitempty"`
	Role         string     `json:"role,omitempty"`
	Delta        string     `json:"delta,omitempty"`
	ActivityType string     `json:"activityType,omitempty"`
	ToolCallID   string     `json:"toolCallId,omitempty"`
	ToolCallName string     `json:"toolCallName,omitempty"`
	Content      any        `json:"content,omitempty"`
	Messages     *[]message `json:"messages,omitempty"`
	Name         string     `json:"name,omitempty"`
	Value        any        `json:"value,omitempty"`
	Result       any        `json:"result,omitempty"`
	Outcome      *outcome   `json:"outcome,omitempty"`
	Usage        []usage    `json:"usage,omitempty"`
	Message      string     `json:"message,omitempty"`
	Code         fault.Code `json:"code,omitempty"`
}

type outcome struct {
	Type       string      `json:"type"`
	Interrupts []interrupt `json:"interrupts,omitempty"`
}

type interrupt struct {
	ID             string          `json:"id"`
	Reason         string          `json:"reason"`
	Message        string          `json:"message"`
	ToolCallID     string          `json:"toolCallId"`
	ResponseSchema json.RawMessage `json:"responseSchema"`
	ExpiresAt      time.Time       `json:"expiresAt"`
}

var approvalSchema = json.RawMessage(
	`{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"}},"required":["approved"]}`)

type usage struct {
	Model             string `json:"model,omitempty"`
	InputTokens       int    `json:"inputTokens"`
	OutputTokens      int    `json:"outputTokens"`
	CachedInputTokens int    `json:"cachedInputTokens"`
}

// A stream writes one turn as a run. It implements frontend.Stream.
type stream struct {
	follow.NopEncoder
	response *socket.Response
	// follower is nil for a client that resumes.
	follower *follow.Follower

	threadID string
	runID    string
	// sendsHistory makes the run begin by replacing the client's messages.
	sendsHistory bool
	// decides means that the request answers interrupts.
	decides bool
	ended   bool
}

func newStream(response *socket.Response) frontend.Stream { return &stream{response: response} }

func (s *stream) Resume(convoID string) {
	s.threadID = convoID
	s.runID = session.NewID("run_")
	s.sendsHistory = true
}

func (s *stream) Begin(history follow.History) {
	s.send(event{Type: "RUN_STARTED", ThreadID: s.threadID, RunID: s.runID})
	// A client that repeats a decision may hold a part of its turn, to which it would append.
	if s.sendsHistory || s.decides && s.follower.Repeated() {
		s.send(event{Type: "MESSAGES_SNAPSHOT", Messages: new(messagesOf(history.Messages()))})
	}
}

func (s *stream) Text(text follow.Text) {
	s.send(event{Type: "TEXT_MESSAGE_CONTENT", MessageID: text.MID, Delta: text.Delta})
}

func (s *stream) Event(e follow.Event) {
	switch e := e.(type) {
	case follow.TextStart:
		s.send(event{Type: "TEXT_MESSAGE_START", MessageID: e.MID, Role: "assistant"})
	case follow.TextEnd:
		s.send(event{Type: "TEXT_MESSAGE_END", MessageID: e.MID})
	case follow.UIMessage:
		s.send(event{Type: "ACTIVITY_SNAPSHOT", MessageID: e.MID, ActivityType: uiActivity, Content: e.Item})
	case follow.ToolCall:
		s.send(event{Type: "TOOL_CALL_START", ToolCallID: e.CallID, ToolCallName: e.Tool})
		s.send(event{Type: "TOOL_CALL_ARGS", ToolCallID: e.CallID, Delta: string(e.Args)})
		s.send(event{Type: "TOOL_CALL_END", ToolCallID: e.CallID})
	case follow.ToolResult:
		result := resultMessage(e)
		s.send(event{Type: "TOOL_CALL_RESULT", MessageID: result.ID, Role: result.Role, ToolCallID: e.CallID, Content: result.Content})
	case follow.Command:
		s.send(event{Type: "CUSTOM", Name: "turnway.command", Value: frontend.Command(e)})
	case follow.Handoff:
		s.send(event{Type: "CUSTOM", Name: "turnway.handoff", Value: struct{}{}})
	}
}

func (s *stream) End(result follow.Result) {
	s.ended = true
	if len(result.Sources) > 0 {
		s.send(event{Type: "CUSTOM", Name: "turnway.sources", Value: frontend.Sources(result.Sources)})
	}

	finished := event{
		Type:     "RUN_FINISHED",
		ThreadID: s.threadID,
		RunID:    s.runID,
		Result:   frontend.StatusOf(result),
		Outcome:  outcomeOf(result),
	}
	if result.TurnID != "" {
		used := result.Usage
		finished.Usage = []usage{{
			Model:             used.Model,
			InputTokens:       used.InputTokens,
			OutputTokens:      used.OutputTokens,
			CachedInputTokens: used.CachedTokens,
		}}
	}
	s.send(finished)
}

// outcomeOf returns nil for a success, which is what a run without an outcome is.
func outcomeOf(result follow.Result) *outcome {
	var interrupts []interrupt
	for _, review := range result.Decidable {
		interrupts = append(interrupts, interrupt{
			ID:             review.CallID,
			Reason:         "tool_call",
			Message:        "Allow the call of " + review.Tool + "?",
			ToolCallID:     review.CallID,
			ResponseSchema: approvalSchema,
			ExpiresAt:      review.ExpiresAt,
		})
	}
	switch {
	case len(interrupts) > 0:
		return &outcome{Type: "interrupt", Interrupts: interrupts}
	case result.Outcome == session.OutcomeCancelled, result.Outcome == session.OutcomeInterrupted:
		return &outcome{Type: "cancelled"}
	}
	return nil
}

func (s *stream) Fail(failure *fault.Error) {
	if !s.ended {
		s.send(event{Type: "RUN_ERROR", Message: failure.Message, Code: failure.Code})
	}
}

func (s *stream) send(e event) { s.response.Event(jsonx.Must(&e)) }
