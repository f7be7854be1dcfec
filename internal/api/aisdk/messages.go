package aisdk

import (
	"encoding/json"

	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/frontend"
	"github.com/turnway/turnway/internal/base/dataurl"
	"github.com/turnway/turnway/internal/session"
)

const stateApprovalResponded = "approval-responded"

// A message is a UIMessage.
type message struct {
	ID       string            `json:"id"`
	Role     string            `json:"role"`
	Metadata map[string]string `json:"metadata,omitempty"`
	Parts    []part            `json:"parts"`
}

// A part has the fields of every type of part.
type part struct {
	Type             string          `json:"type"`
	ID               string          `json:"id,omitempty"`
	Text             string          `json:"text,omitempty"`
	State            string          `json:"state,omitempty"`
	Data             json.RawMessage `json:"data,omitempty"`
	SourceID         string          `json:"sourceId,omitempty"`
	MediaType        string          `json:"mediaType,omitempty"`
	URL              string          `json:"url,omitempty"`
	Title            *string         `json:"title,omitempty"`
	ToolCallID       string          `json:"toolCallId,omitempty"`
	Input            json.RawMessage `json:"input,omitempty"`
	Output           json.RawMessage `json:"output,omitempty"`
	ErrorText        string          `json:"errorText,omitempty"`
	ProviderExecuted bool            `json:"providerExecuted,omitempty"`
	Approval         *approval       `json:"approval,omitempty"`
}

type approval struct {
	ID       string `json:"id"`
	Approved *bool  `json:"approved,omitempty"`
}

func messagesOf(history []follow.Message) any {
	messages := make([]message, len(history))
	for i, stored := range history {
		messages[i] = message{ID: stored.ID, Role: "assistant", Parts: partsOf(stored)}
		switch stored.Author {
		case follow.ByUser:
			messages[i].Role = "user"
		case follow.ByPerson:
			messages[i].Metadata = map[string]string{"handledBy": "human"}
		}
	}
	return messages
}

func partsOf(stored follow.Message) (parts []part) {
	textState := "done"
	if stored.Author == follow.ByUser {
		textState = ""
	}
	for _, p := range stored.Parts {
		switch p := p.(type) {
		case follow.TextPart:
			parts = append(parts, part{Type: "text", Text: p.Text, State: textState})
		case follow.ImagePart:
			parts = append(parts, part{Type: "file", MediaType: mediaTypeOf(p.URL), URL: p.URL})
		case follow.UIMessage:
			parts = append(parts, uiPart(p))
		case *follow.Step:
			parts = append(parts, toolPart(p))
		case follow.Sources:
			parts = append(parts, sourceParts(p)...)
		case follow.NextTurn:
			parts = append(parts, part{Type: "step-start"})
		}
	}
	return parts
}

func mediaTypeOf(imageURL string) string {
	mediaType, _, isInline := dataurl.Split(imageURL)
	if !isInline {
		return "image/*"
	}
	return mediaType
}

func uiPart(ui follow.UIMessage) part { return part{Type: "data-ui", ID: ui.MID, Data: ui.Item} }

func sourceParts(passages []session.Source) (parts []part) {
	for _, source := range frontend.Sources(passages) {
		p := part{Type: "source-url", SourceID: source.ID, URL: source.URL, Title: &source.Title}
		if source.URL == "" {
			p.Type = "source-document"
			p.MediaType = "text/plain"
		}
		parts = append(parts, p)
	}
	return parts
}

func toolPart(step *follow.Step) part {
	p := part{Type: "tool-" + step.Tool, ToolCallID: step.CallID, Input: step.Args, ProviderExecuted: true}
	if step.Decision != "" {
		p.Approval = &approval{ID: step.CallID, Approved: new(step.Decision == session.Confirm)}
	}

	switch {
	case step.Result == nil && step.Decision != "":
		p.State = stateApprovalResponded
	case step.Result == nil && step.MayDecide:
		p.State = "approval-requested"
		p.Approval = &approval{ID: step.CallID}
	case step.Result == nil:
		p.State = "input-available"
	case step.Result.Declined:
		p.State = "output-denied"
		p.Approval = &approval{ID: step.CallID, Approved: new(false)}
	case frontend.ToolError(*step.Result) != "":
		p.State = "output-error"
		p.ErrorText = frontend.ToolError(*step.Result)
	default:
		p.State = "output-available"
		p.Output = frontend.ToolOutput(*step.Result)
	}
	return p
}
