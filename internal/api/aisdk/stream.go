package aisdk

import (
	"encoding/json"

	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/frontend"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
)

// A chunk has the fields of every type of chunk but those that are also parts.
type chunk struct {
	Type             string          `json:"type"`
	MessageID        string          `json:"messageId,omitempty"`
	ID               string          `json:"id,omitempty"`
	Delta            string          `json:"delta,omitempty"`
	ToolCallID       string          `json:"toolCallId,omitempty"`
	ToolName         string          `json:"toolName,omitempty"`
	ApprovalID       string          `json:"approvalId,omitempty"`
	Input            json.RawMessage `json:"input,omitempty"`
	Output           json.RawMessage `json:"output,omitempty"`
	ProviderExecuted bool            `json:"providerExecuted,omitempty"`
	ErrorText        string          `json:"errorText,omitempty"`
	FinishReason     string          `json:"finishReason,omitempty"`
	Data             any             `json:"data,omitempty"`
	Transient        bool            `json:"transient,omitempty"`
}

// A stream writes one turn as a UI message. It implements frontend.Stream.
type stream struct {
	follow.NopEncoder
	response *socket.Response

	// resumes means that the client drops what it has of the message.
	resumes bool
	// continues means that the turn adds to the message with messageID.
	continues bool
	messageID string
	// unresolved holds the calls whose approvals the client has answered, until they have results.
	unresolved map[string]bool

	started bool
	inStep  bool
	ended   bool
}

func newStream(response *socket.Response) frontend.Stream { return &stream{response: response} }

func (s *stream) Resume(string) { s.resumes = true }

func (s *stream) Begin(history follow.History) {
	s.response.Header.Set("X-Vercel-AI-UI-Message-Stream", "v1")
	s.response.BeginEvents()

	var earlier follow.Message
	if s.resumes {
		earlier, s.continues = history.Continued()
		s.messageID = earlier.ID
	}
	if s.continues {
		s.start(s.messageID)
		s.replay(earlier.Parts)
	}
}

// start opens the message. Without an id, the client adds no empty one.
func (s *stream) start(messageID string) {
	if !s.started {
		s.started = true
		s.send(chunk{Type: "start", MessageID: messageID})
	}
}

// replay sends what earlier turns have put in the message.
func (s *stream) replay(parts []follow.Part) {
	for _, part := range parts {
		switch part := part.(type) {
		case follow.TextPart:
			s.Event(follow.TextStart{MID: part.MID})
			s.Text(follow.Text{MID: part.MID, Delta: part.Text})
			s.Event(follow.TextEnd{MID: part.MID})
		case follow.UIMessage:
			s.Event(part)
		case *follow.Step:
			s.Event(part.ToolCall)
			if part.Result != nil {
				s.Event(*part.Result)
			}
		case follow.Sources:
			s.sendSources(part)
		case follow.NextTurn:
			s.startStep()
		}
	}
}

func (s *stream) Text(text follow.Text) {
	s.send(chunk{Type: "text-delta", ID: text.MID, Delta: text.Delta})
}

func (s *stream) Event(event follow.Event) {
	switch event := event.(type) {
	case follow.TurnStarted:
		s.start(event.TurnID)
		if s.continues {
			s.startStep()
		}
	case follow.TextStart:
		s.send(chunk{Type: "text-start", ID: event.MID})
	case follow.TextEnd:
		s.send(chunk{Type: "text-end", ID: event.MID})
	case follow.UIMessage:
		s.send(uiPart(event))
	case follow.ToolCall:
		// The page must not try to run a tool that is marked providerExecuted.
		s.send(chunk{
			Type:             "tool-input-available",
			ToolCallID:       event.CallID,
			ToolName:         event.Tool,
			Input:            event.Args,
			ProviderExecuted: true,
		})
	case follow.ToolResult:
		s.sendResult(event)
	case follow.Review:
		s.send(chunk{Type: "tool-approval-request", ToolCallID: event.CallID, ApprovalID: event.CallID})
	case follow.Command:
		s.send(chunk{Type: "data-command", Data: frontend.Command(event), Transient: true})
	case follow.Handoff:
		s.send(chunk{Type: "data-handoff", Data: struct{}{}, Transient: true})
	}
}

func (s *stream) sendResult(result follow.ToolResult) {
	delete(s.unresolved, result.CallID)
	problem := frontend.ToolError(result)
	switch {
	case result.Declined:
		s.send(chunk{Type: "tool-output-denied", ToolCallID: result.CallID})
	case problem != "":
		s.send(chunk{Type: "tool-output-error", ToolCallID: result.CallID, ErrorText: problem, ProviderExecuted: true})
	default:
		s.send(chunk{Type: "tool-output-available", ToolCallID: result.CallID, Output: frontend.ToolOutput(result), ProviderExecuted: true})
	}
}

func (s *stream) sendSources(sources []session.Source) {
	for _, part := range sourceParts(sources) {
		s.send(part)
	}
}

func (s *stream) startStep() {
	s.finishStep()
	s.inStep = true
	s.send(chunk{Type: "start-step"})
}

func (s *stream) finishStep() {
	if s.inStep {
		s.inStep = false
		s.send(chunk{Type: "finish-step"})
	}
}

func (s *stream) End(result follow.Result) {
	s.start("")
	s.sendSources(result.Sources)
	if len(s.unresolved) > 0 && !s.inStep {
		s.startStep() // else sendAutomaticallyWhen would send the same approvals for ever
	}
	s.finishStep()
	s.send(chunk{Type: "data-session", Data: frontend.StatusOf(result), Transient: true})

	switch result.Outcome {
	case session.OutcomeCancelled, session.OutcomeInterrupted:
		s.finish(chunk{Type: "abort"})
	case session.OutcomeReview:
		s.finish(chunk{Type: "finish", FinishReason: "tool-calls"})
	default:
		s.finish(chunk{Type: "finish", FinishReason: "stop"})
	}
}

func (s *stream) Fail(failure *fault.Error) {
	if !s.ended {
		s.finish(chunk{Type: "error", ErrorText: failure.Message})
	}
}

func (s *stream) finish(last chunk) {
	s.ended = true
	s.send(last)
	s.response.Event([]byte("[DONE]"))
}

func (s *stream) send(chunk any) { s.response.Event(jsonx.Must(chunk)) }
