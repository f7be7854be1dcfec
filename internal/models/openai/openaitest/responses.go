package openaitest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/models/modeltest/mockapi"

	"github.com/turnway/turnway/gateway/model"
)

// Responses is the mockapi.Format of /responses.
type Responses struct {
	encrypts bool // the request asked for encrypted reasoning
	sequence int
	output   []object        // the items that are done
	open     bool            // a message is being written
	written  strings.Builder // its text
}

type responsesItem struct {
	Type, ID, Role  string
	Content         json.RawMessage
	CallID          string `json:"call_id"`
	Name, Arguments string
	Output          *string
	Summary         []any
	Encrypted       string `json:"encrypted_content"`
}

// encryptedPrefix starts the encrypted reasoning that the mock makes and accepts.
const encryptedPrefix = "encrypted:"

func (r *Responses) Parse(req *mockapi.Request) error {
	var body struct {
		Model, Instructions string
		Stream              bool
		Store               *bool
		Include             []string
		Input               []responsesItem
		Tools               []struct {
			Type, Name, Description string
			Parameters              json.RawMessage
			Strict                  *bool
		}
		ToolChoice      struct{ Name string } `json:"tool_choice"`
		Reasoning       struct{ Effort string }
		MaxOutputTokens *int `json:"max_output_tokens"`
	}
	if err := json.Unmarshal(req.Body, &body); err != nil {
		return err
	}
	switch {
	case !body.Stream || body.Store == nil || *body.Store:
		return errors.New("stream must be true, and store false, since the mock stores nothing")
	case body.MaxOutputTokens != nil && *body.MaxOutputTokens < 16:
		return errors.New("max_output_tokens must be at least 16")
	}
	r.encrypts = slices.Contains(body.Include, "reasoning.encrypted_content")
	req.API = mockapi.APIResponses
	req.Model = body.Model
	req.System = body.Instructions
	req.ForceTool = body.ToolChoice.Name
	req.Effort = body.Reasoning.Effort
	req.AddPrefixes("tools", "instructions", "input")
	for i, t := range body.Tools {
		if t.Type != "function" || t.Strict == nil || *t.Strict {
			return fmt.Errorf("tools[%d]: a function whose properties may be optional needs strict: false", i)
		}
		req.Tools = append(req.Tools, model.Tool{Name: t.Name, Description: t.Description, Parameters: t.Parameters})
	}
	for i, item := range body.Input {
		if err := addResponsesItem(req, item); err != nil {
			return fmt.Errorf("input[%d]: %w", i, err)
		}
	}
	return nil
}

func addResponsesItem(req *mockapi.Request, item responsesItem) error {
	switch {
	case item.ID != "" && item.Encrypted == "":
		return mockapi.StatusError{
			Status: http.StatusNotFound,
			Err:    fmt.Errorf("item with id '%s' not found, as items are not kept when store is false", item.ID),
		}
	case item.Type == "reasoning" && (item.Summary == nil || !strings.HasPrefix(item.Encrypted, encryptedPrefix)):
		return errors.New("the summary is missing, or the encrypted content could not be verified")
	case item.Type == "reasoning":
		openReply(req).Extra, _ = json.Marshal(item.Encrypted) // a string
	case item.Type == "function_call":
		reply := openReply(req)
		reply.Calls = append(reply.Calls, model.Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
	case item.Type == "function_call_output" && item.Output != nil:
		req.Messages = append(req.Messages, model.Message{Role: model.RoleTool, CallID: item.CallID, Text: *item.Output})
	case item.Type == "message" && item.Role == model.RoleAssistant:
		var text string
		if json.Unmarshal(item.Content, &text) != nil {
			return errors.New("an assistant's content must be a string")
		}
		if last := req.LastMessage(); last.Role == model.RoleAssistant && last.Extra == nil && len(last.Calls) == 0 {
			req.Messages = append(req.Messages, model.Message{Role: model.RoleAssistant})
		}
		openReply(req).Text += text
	case item.Type == "message" && item.Role == model.RoleUser:
		return addResponsesUser(req, item.Content)
	default:
		return fmt.Errorf("an item of type %q is unknown or incomplete", item.Type)
	}
	return nil
}

// openReply returns the assistant's message to which the next item belongs.
func openReply(req *mockapi.Request) *model.Message {
	if req.LastMessage().Role != model.RoleAssistant {
		req.Messages = append(req.Messages, model.Message{Role: model.RoleAssistant})
	}
	return &req.Messages[len(req.Messages)-1]
}

func addResponsesUser(req *mockapi.Request, content json.RawMessage) error {
	var parts []struct {
		Type, Text, Detail string
		ImageURL           string `json:"image_url"`
	}
	if err := json.Unmarshal(content, &parts); err != nil {
		return err
	}
	m := model.Message{Role: model.RoleUser}
	for _, p := range parts {
		switch {
		case p.Type == "input_text":
			m.Text += p.Text
		case p.Type == "input_image" && p.Detail != "":
			m.Images = append(m.Images, p.ImageURL)
		default:
			return fmt.Errorf("a part of type %q is unknown or incomplete", p.Type)
		}
	}
	req.Messages = append(req.Messages, m)
	return nil
}
