package agui

import (
	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/frontend"
	"github.com/turnway/turnway/internal/base/dataurl"
	"github.com/turnway/turnway/internal/base/jsonx"
)

// A message has the fields of every role of message.
type message struct {
	ID           string            `json:"id"`
	Role         string            `json:"role"`
	Content      any               `json:"content,omitempty"`
	ActivityType string            `json:"activityType,omitempty"`
	ToolCalls    []toolCall        `json:"toolCalls,omitempty"`
	ToolCallID   string            `json:"toolCallId,omitempty"`
	Metadata     map[string]string `json:"metadata,omitempty"`
}

type toolCall struct {
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// messagesOf gives each message the id that a client gives it when it is streamed.
func messagesOf(history []follow.Message) []message {
	messages := []message{}
	for _, stored := range history {
		if stored.Author == follow.ByUser {
			messages = append(messages, userMessage(stored))
		} else {
			messages = appendReply(messages, stored)
		}
	}
	return messages
}

func appendReply(messages []message, reply follow.Message) []message {
	var metadata map[string]string
	if reply.Author == follow.ByPerson {
		metadata = map[string]string{"handledBy": "human"}
	}
	for _, part := range reply.Parts {
		switch part := part.(type) {
		case follow.TextPart:
			messages = append(messages, message{ID: part.MID, Role: "assistant", Content: part.Text, Metadata: metadata})
		case follow.UIMessage:
			messages = append(messages, message{ID: part.MID, Role: "activity", ActivityType: uiActivity, Content: part.Item})
		case *follow.Step:
			call := toolCall{ID: part.CallID, Type: "function", Function: function{Name: part.Tool, Arguments: string(part.Args)}}
			messages = append(messages, message{ID: part.CallID, Role: "assistant", ToolCalls: []toolCall{call}})
			if part.Result != nil {
				messages = append(messages, resultMessage(*part.Result))
			}
		}
	}
	return messages
}

func resultMessage(result follow.ToolResult) message {
	content := frontend.ToolOutput(result)
	if result.Declined {
		content = jsonx.Must(map[string]string{"error": frontend.ToolError(result)})
	}
	return message{ID: result.CallID + "-result", Role: "tool", ToolCallID: result.CallID, Content: string(content)}
}

func userMessage(stored follow.Message) message {
	var parts []contentPart
	for _, part := range stored.Parts {
		switch part := part.(type) {
		case follow.TextPart:
			parts = append(parts, contentPart{Type: "text", Text: part.Text})
		case follow.ImagePart:
			parts = append(parts, contentPart{Type: "image", Source: imageSource(part.URL)})
		}
	}
	if len(parts) == 1 && parts[0].Source == nil {
		return message{ID: stored.ID, Role: "user", Content: parts[0].Text}
	}
	return message{ID: stored.ID, Role: "user", Content: parts}
}

func imageSource(url string) *source {
	mimeType, data, isInline := dataurl.Split(url)
	if !isInline {
		return &source{Type: "url", Value: url}
	}
	return &source{Type: "data", Value: data, MimeType: mimeType}
}
