package remotetest

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

// A Run is a list of steps. Start one with a function or the zero Run, and add to it with
// methods. A step that a protocol cannot express sends nothing in it.
type Run struct{ steps []func(*stream) }

// Text starts a run with Run.Text.
func Text(deltas ...string) Run { return Run{}.Text(deltas...) }

// Call starts a run with Run.Call.
func Call(id, name, arguments string) Run { return Run{}.Call(id, name, arguments) }

// Events starts a run with Run.Events.
func Events(events ...string) Run { return Run{}.Events(events...) }

// Status answers with this response, and no stream.
func Status(status int, body string) Run {
	return Run{}.then(func(s *stream) {
		s.response.Header().Set("Location", "/elsewhere")
		http.Error(s.response, body, status)
		s.over = true
	})
}

func (r Run) then(step func(*stream)) Run { return Run{steps: append(slices.Clip(r.steps), step)} }

// Text adds to the open text, or begins one.
func (r Run) Text(deltas ...string) Run {
	return r.then(func(s *stream) {
		id := s.openText()
		for _, delta := range deltas {
			s.send(forms{
				agui:   events(gt.Object{"type": "TEXT_MESSAGE_CONTENT", "messageId": id, "delta": delta}),
				aiSDK:  events(gt.Object{"type": "text-delta", "id": id, "delta": delta}),
				openAI: choice(gt.Object{"content": delta}),
			})
		}
	})
}

// Reasoning sends a whole piece of reasoning.
func (r Run) Reasoning(text string) Run {
	return r.then(func(s *stream) {
		id := s.newID()
		s.send(forms{
			agui: events(gt.Object{"type": "REASONING_MESSAGE_CHUNK", "messageId": id, "delta": text}),
			aiSDK: events(
				gt.Object{"type": "reasoning-start", "id": id},
				gt.Object{"type": "reasoning-delta", "id": id, "delta": text},
				gt.Object{"type": "reasoning-end", "id": id},
			),
			openAI: choice(gt.Object{"reasoning_content": text}),
		})
	})
}

// Call calls a tool.
func (r Run) Call(id, name, arguments string) Run {
	return r.then(func(s *stream) {
		s.closeText()
		input := json.RawMessage(arguments)
		function := gt.Object{"name": name, "arguments": arguments}
		s.send(forms{
			agui: events(
				gt.Object{"type": "TOOL_CALL_START", "toolCallId": id, "toolCallName": name},
				gt.Object{"type": "TOOL_CALL_ARGS", "toolCallId": id, "delta": arguments},
				gt.Object{"type": "TOOL_CALL_END", "toolCallId": id},
			),
			aiSDK:  events(gt.Object{"type": "tool-input-available", "toolCallId": id, "toolName": name, "input": input}),
			openAI: choice(gt.Object{"tool_calls": []gt.Object{{"index": 0, "id": id, "function": function}}}),
		})
	})
}

// Result gives the JSON that a call of the agent's own has returned.
func (r Run) Result(id, output string) Run {
	return r.then(func(s *stream) {
		s.send(forms{
			agui:   events(gt.Object{"type": "TOOL_CALL_RESULT", "messageId": s.newID(), "toolCallId": id, "content": output}),
			aiSDK:  events(gt.Object{"type": "tool-output-available", "toolCallId": id, "output": json.RawMessage(output)}),
			openAI: choice(gt.Object{"role": "tool", "tool_call_id": id, "content": output}),
		})
	})
}

// Approval asks whether a call may run.
func (r Run) Approval(id, callID string) Run {
	return r.then(func(s *stream) {
		s.interrupts = append(s.interrupts, gt.Object{"id": id, "reason": "tool_call", "toolCallId": callID})
		s.send(forms{aiSDK: events(gt.Object{"type": "tool-approval-request", "approvalId": id, "toolCallId": callID})})
	})
}

// UI sends a UI message, which replaces an earlier one with that id.
func (r Run) UI(id, message string) Run {
	return r.then(func(s *stream) {
		s.closeText()
		content := json.RawMessage(message)
		s.send(forms{
			agui:  events(gt.Object{"type": "ACTIVITY_SNAPSHOT", "messageId": id, "activityType": "turnway.ui", "content": content}),
			aiSDK: events(gt.Object{"type": "data-ui", "id": id, "data": content}),
		})
	})
}

// Source names a page that the agent drew on.
func (r Run) Source(url, title string) Run {
	return r.then(func(s *stream) {
		citation := gt.Object{"type": "url_citation", "url_citation": gt.Object{"url": url, "title": title}}
		s.send(forms{
			aiSDK:  events(gt.Object{"type": "source-url", "sourceId": s.newID(), "url": url, "title": title}),
			openAI: choice(gt.Object{"annotations": []gt.Object{citation}}),
		})
	})
}

// Fail ends the run with the protocol's error event.
func (r Run) Fail(message string) Run {
	return r.then(func(s *stream) {
		s.send(forms{
			agui:   events(gt.Object{"type": "RUN_ERROR", "message": message}),
			aiSDK:  events(gt.Object{"type": "error", "errorText": message}),
			openAI: events(gt.Object{"error": gt.Object{"message": message}}),
		})
		s.over = true
	})
}

// Events sends the data of events as it is given.
func (r Run) Events(events ...string) Run {
	return r.then(func(s *stream) {
		s.begin()
		for _, data := range events {
			s.write(data)
		}
	})
}

// Wait holds the run until the gate is released or the request is closed.
func (r Run) Wait(gate *modeltest.Gate) Run {
	return r.then(func(s *stream) { s.over = !gate.Hold(s.request.Context()) })
}

// Cut drops the connection.
func (r Run) Cut() Run {
	return r.then(func(*stream) { panic(http.ErrAbortHandler) })
}

func (r Run) play(s *stream) {
	for _, step := range r.steps {
		step(s)
		if s.over {
			return
		}
	}
	s.finish()
}
