// Package anthropictest is the mock of Anthropic's API. Package modeltest serves it.
package anthropictest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/turnway/turnway/internal/models/modeltest/mockapi"

	"github.com/turnway/turnway/gateway/model"
)

type object = mockapi.Object

// Messages is the mockapi.Format of /v1/messages.
type Messages struct {
	blocks int    // how many have been started
	open   string // the type of the one that is open
}

func (*Messages) Parse(req *mockapi.Request) error {
	var body struct {
		Model     string
		Stream    bool
		MaxTokens int `json:"max_tokens"`
		System    mockapi.Content
		Messages  []struct {
			Role    string
			Content mockapi.Content
		}
		Tools []struct {
			Name, Description string
			InputSchema       json.RawMessage `json:"input_schema"`
		}
		ToolChoice   struct{ Type, Name string } `json:"tool_choice"`
		OutputConfig struct{ Effort string }     `json:"output_config"`
	}
	if err := json.Unmarshal(req.Body, &body); err != nil {
		return err
	}
	n := len(body.Messages)
	switch {
	case req.Header.Get("Anthropic-Version") == "":
		return errors.New("the anthropic-version header is required")
	case !body.Stream || body.MaxTokens < 1:
		return errors.New("stream must be true, and max_tokens is required")
	case n == 0 || body.Messages[0].Role != model.RoleUser || body.Messages[n-1].Role != model.RoleUser:
		return errors.New("messages must start and end with the user")
	}
	req.API = mockapi.APIAnthropic
	req.Model = body.Model
	req.Effort = body.OutputConfig.Effort
	req.MaxTokens = body.MaxTokens
	req.AddPrefixes("tools", "system", "messages")
	if err := cmp.Or(checkEffort(req.Effort), checkCacheMarks(req.Prefixes), checkBindings(req.Prefixes)); err != nil {
		return err
	}
	req.System = body.System.Text()
	req.ForceTool = body.ToolChoice.Name
	for _, t := range body.Tools {
		if body.ToolChoice.Type != "none" {
			req.Tools = append(req.Tools, model.Tool{Name: t.Name, Description: t.Description, Parameters: t.InputSchema})
		}
	}
	for i, in := range body.Messages {
		if err := addMessage(req, in.Role, in.Content); err != nil {
			return fmt.Errorf("messages[%d]: %w", i, err)
		}
	}
	var ids []string
	for _, m := range req.Messages {
		for _, call := range m.Calls {
			if len(body.Tools) == 0 {
				return errors.New("a request with tool_use blocks must define tools")
			}
			if !mockapi.ValidName.MatchString(call.ID) || slices.Contains(ids, call.ID) {
				return fmt.Errorf("the tool_use id %q is malformed or not unique", call.ID)
			}
			ids = append(ids, call.ID)
		}
	}
	return nil
}

func checkEffort(effort string) error {
	if !slices.Contains([]string{"", "low", "medium", "high", "xhigh", "max"}, effort) {
		return fmt.Errorf("output_config.effort: %q is not an effort", effort)
	}
	return nil
}

func checkCacheMarks(prefixes []mockapi.Prefix) error {
	marks := 0
	for _, p := range prefixes {
		if p.Marked {
			marks++
		}
	}
	if marks > 4 {
		return errors.New("a maximum of 4 blocks with cache_control may be provided")
	}
	return nil
}

// signaturePrefix starts the signatures that the mock makes. The rest is the hash of
// the request that the thinking answered.
const signaturePrefix = "bound:"

func checkBindings(prefixes []mockapi.Prefix) error {
	beforeReply := ""
	for _, p := range prefixes {
		signature, _ := p.Part["signature"].(string)
		if bound, ours := strings.CutPrefix(signature, signaturePrefix); ours && bound != beforeReply {
			return errors.New("invalid `signature` in `thinking` block: the block is bound to a different conversation")
		}
		if p.Role != model.RoleAssistant {
			beforeReply = p.Hash
		}
	}
	return nil
}

func addMessage(req *mockapi.Request, role string, blocks mockapi.Content) error {
	if len(blocks) == 0 || role != model.RoleUser && role != model.RoleAssistant {
		return errors.New("content must not be empty, and role must be user or assistant")
	}
	for ; len(blocks) > 0 && blocks[0].Type == "tool_result" && role == model.RoleUser; blocks = blocks[1:] {
		b := blocks[0]
		req.Messages = append(req.Messages, model.Message{
			Role:    model.RoleTool,
			CallID:  b.ToolUseID,
			Text:    b.Content.Text(),
			IsError: b.IsError,
		})
	}
	m := model.Message{Role: role, Text: blocks.Text()}
	for _, b := range blocks {
		switch {
		case b.Type == "text" && strings.TrimSpace(b.Text) != "":
		case b.Type == "thinking" && b.Signature != "" && b.CacheControl == nil, b.Type == "redacted_thinking":
			m.Extra = json.RawMessage(strconv.Quote(b.Signature))
		case b.Type == "image" && b.Source.Type == "url" && !strings.HasPrefix(b.Source.URL, "https://"):
			return errors.New("only HTTPS URLs are supported")
		case b.Type == "image" && b.Source.Type == "url":
			m.Images = append(m.Images, b.Source.URL)
		case b.Type == "image" && b.Source.Type == "base64":
			m.Images = append(m.Images, "data:"+b.Source.MediaType+";base64,"+b.Source.Data)
		case b.Type == "tool_use" && role == model.RoleAssistant:
			m.Calls = append(m.Calls, model.Call{ID: b.ID, Name: b.Name, Arguments: string(b.Input)})
		default:
			return fmt.Errorf("a %q block is empty, unknown or out of place", b.Type)
		}
	}
	if len(blocks) > 0 {
		req.Messages = append(req.Messages, m)
	}
	return nil
}

func (*Messages) send(s *mockapi.Response, kind string, data object) {
	data["type"] = kind
	s.Event(kind, data)
}

func (a *Messages) Begin(s *mockapi.Response) {
	message := object{
		"id":      "msg_1",
		"type":    "message",
		"role":    "assistant",
		"model":   mockapi.ModelName,
		"content": []object{},
		"usage":   object{"input_tokens": 1, "output_tokens": 1},
	}
	a.send(s, "message_start", object{"message": message})
}

func (a *Messages) startBlock(s *mockapi.Response, kind string, block object) {
	a.stopBlock(s)
	a.open = kind
	block["type"] = kind
	a.send(s, "content_block_start", object{"index": a.blocks, "content_block": block})
	a.blocks++
}

func (a *Messages) stopBlock(s *mockapi.Response) {
	if a.open != "" {
		a.send(s, "content_block_stop", object{"index": a.blocks - 1})
	}
	a.open = ""
}

func (a *Messages) delta(s *mockapi.Response, delta object) {
	a.send(s, "content_block_delta", object{"index": a.blocks - 1, "delta": delta})
}

func (a *Messages) Text(s *mockapi.Response, token string) {
	if a.open != "text" {
		a.startBlock(s, "text", object{"text": ""})
	}
	a.delta(s, object{"type": "text_delta", "text": token})
}

func (a *Messages) Think(s *mockapi.Response, text string, wait func()) {
	a.startBlock(s, "thinking", object{"thinking": "", "signature": ""})
	wait()
	if text != "" {
		a.delta(s, object{"type": "thinking_delta", "thinking": text})
	}
	whole := s.Request.Prefixes[len(s.Request.Prefixes)-1]
	a.delta(s, object{"type": "signature_delta", "signature": signaturePrefix + whole.Hash})
	a.stopBlock(s)
}

func (a *Messages) Call(s *mockapi.Response, id, name string, arguments []string) {
	a.startBlock(s, "tool_use", object{"id": id, "name": name, "input": object{}})
	for _, piece := range arguments {
		a.delta(s, object{"type": "input_json_delta", "partial_json": piece})
	}
}

func (a *Messages) KeepAlive(s *mockapi.Response) { a.send(s, "ping", object{}) }

func (a *Messages) End(s *mockapi.Response) {
	reason := "end_turn"
	if s.Truncated {
		reason = "max_tokens"
	} else if s.Calls > 0 {
		reason = "tool_use"
	}
	a.stopBlock(s)
	usage := object{
		"input_tokens":            s.InputTokens - s.CachedTokens,
		"cache_read_input_tokens": s.CachedTokens,
		"output_tokens":           s.OutputTokens,
	}
	a.send(s, "message_delta", object{"delta": object{"stop_reason": cmp.Or(s.Reason, reason)}, "usage": usage})
	a.send(s, "message_stop", object{})
}
