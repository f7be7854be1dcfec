// Package openaitest is the mock of OpenAI's chat APIs. Package modeltest serves it.
package openaitest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/turnway/turnway/internal/models/modeltest/mockapi"

	"github.com/turnway/turnway/gateway/model"
)

type object = mockapi.Object

// Completions is the mockapi.Format of /chat/completions.
type Completions struct{ wantsUsage bool }

type completionsTool struct {
	ID       string
	Function struct {
		Name, Description, Arguments string
		Parameters                   json.RawMessage
	}
}

func (o *Completions) Parse(req *mockapi.Request) error {
	var body struct {
		Model    string
		Stream   bool
		Messages []struct {
			Role       string
			Content    mockapi.Content
			ToolCalls  []completionsTool `json:"tool_calls"`
			ToolCallID string            `json:"tool_call_id"`
			Reasoning  json.RawMessage   `json:"reasoning_content"`
		}
		Tools         []completionsTool
		Effort        string          `json:"reasoning_effort"`
		ToolChoice    completionsTool `json:"tool_choice"`
		StreamOptions struct {
			IncludeUsage bool `json:"include_usage"`
		} `json:"stream_options"`
	}
	if err := json.Unmarshal(req.Body, &body); err != nil {
		return err
	}
	if !body.Stream || body.Tools != nil && len(body.Tools) == 0 {
		return errors.New("stream must be true, and tools must not be an empty array")
	}
	o.wantsUsage = body.StreamOptions.IncludeUsage
	req.API = mockapi.APIChat
	req.Model = body.Model
	req.ForceTool = body.ToolChoice.Function.Name
	req.Effort = body.Effort
	req.AddPrefixes("tools", "messages")
	for _, t := range body.Tools {
		req.Tools = append(req.Tools, model.Tool{
			Name:        t.Function.Name,
			Description: t.Function.Description,
			Parameters:  t.Function.Parameters,
		})
	}
	for i, in := range body.Messages {
		m := model.Message{Role: in.Role, Text: in.Content.Text(), CallID: in.ToolCallID, Extra: in.Reasoning}
		for _, p := range in.Content {
			if p.Type == "image_url" {
				m.Images = append(m.Images, p.ImageURL.URL)
			}
		}
		for _, call := range in.ToolCalls {
			if len(call.ID) > 40 {
				return fmt.Errorf("messages[%d]: a call's id is longer than 40 characters", i)
			}
			m.Calls = append(m.Calls, model.Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
		}
		switch {
		case len(in.Content) == 0 && len(m.Calls) == 0:
			return fmt.Errorf("messages[%d]: content is required", i)
		case len(m.Images) > 0 && m.Role != model.RoleUser:
			return fmt.Errorf("messages[%d]: only a user's message may hold pictures", i)
		case m.Role == "system":
			req.System += m.Text
		case m.Role == model.RoleUser || m.Role == model.RoleAssistant || m.Role == model.RoleTool:
			req.Messages = append(req.Messages, m)
		default:
			return fmt.Errorf("messages[%d]: unknown role %q", i, m.Role)
		}
	}
	return nil
}

func (*Completions) chunk(s *mockapi.Response, delta object, finishReason any) {
	choice := object{"index": 0, "delta": delta, "finish_reason": finishReason}
	s.Event("", object{"id": "chatcmpl-1", "object": "chat.completion.chunk", "model": mockapi.ModelName, "choices": []object{choice}})
}

func (o *Completions) Begin(s *mockapi.Response) {
	o.chunk(s, object{"role": "assistant", "content": ""}, nil)
}

func (o *Completions) Text(s *mockapi.Response, token string) {
	o.chunk(s, object{"content": token}, nil)
}

func (o *Completions) Think(s *mockapi.Response, text string, wait func()) {
	wait()
	o.chunk(s, object{"reasoning_content": text}, nil)
}

func (o *Completions) Call(s *mockapi.Response, id, name string, arguments []string) {
	first := object{"index": s.Calls, "id": id, "type": "function", "function": object{"name": name, "arguments": ""}}
	o.chunk(s, object{"tool_calls": []object{first}}, nil)
	for _, piece := range arguments {
		o.chunk(s, object{"tool_calls": []object{{"index": s.Calls, "function": object{"arguments": piece}}}}, nil)
	}
}

func (o *Completions) KeepAlive(s *mockapi.Response) {
	s.Write(": keep-alive\n\n")
	o.Text(s, "")
}

func (o *Completions) End(s *mockapi.Response) {
	reason := "stop"
	if s.Truncated {
		reason = "length"
	} else if s.Calls > 0 {
		reason = "tool_calls"
	}
	o.chunk(s, object{}, cmp.Or(s.Reason, reason))
	if o.wantsUsage {
		usage := object{
			"prompt_tokens":         s.InputTokens,
			"completion_tokens":     s.OutputTokens,
			"prompt_tokens_details": object{"cached_tokens": s.CachedTokens},
		}
		s.Event("", object{"id": "chatcmpl-1", "object": "chat.completion.chunk", "choices": []object{}, "usage": usage})
	}
	s.Write("data: [DONE]\n\n")
}
