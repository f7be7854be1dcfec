package aisdk

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/frontend"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
)

const regenerateTrigger = "regenerate-message"

// A request is the body that DefaultChatTransport sends.
type request struct {
	ID       string            `json:"id"`
	Messages frontend.Messages `json:"messages"`
	// Message stands for Messages in a client that sends only the last.
	Message json.RawMessage `json:"message"`
	Trigger string          `json:"trigger"`
	// MessageID names the message that is edited, regenerated or continued.
	MessageID string           `json:"messageId"`
	Turnway   frontend.Options `json:"turnway"`
}

type requestMessage struct {
	frontend.Heading
	Parts []requestPart `json:"parts"`
}

// A requestPart has the fields of every type of part that is read.
type requestPart struct {
	Type      string `json:"type"`
	Text      string `json:"text"`
	MediaType string `json:"mediaType"`
	URL       string `json:"url"`
	State     string `json:"state"`
	Approval  struct {
		ID       string `json:"id"`
		Approved *bool  `json:"approved"`
		Reason   string `json:"reason"`
	} `json:"approval"`
}

func parseRequest(body []byte) (*request, error) {
	var r request
	if err := socket.Decode("", body, &r); err != nil {
		return nil, err
	}
	if r.ID == "" {
		return nil, fault.At("id", "is required; the same one continues a conversation")
	}
	if len(r.Messages) == 0 && len(r.Message) > 0 {
		r.Messages = frontend.Messages{r.Message}
	}
	return &r, nil
}

// decisions returns the approvals that the request answers, and the id of their message.
// That is the one which messageId names, or else the last.
func (r *request) decisions() (decisions []follow.Decision, messageID string, err error) {
	if r.Trigger == regenerateTrigger {
		return nil, "", nil
	}
	index, err := r.Messages.FindLast(func(h frontend.Heading) bool { return r.MessageID == "" || h.ID == r.MessageID })
	if index < 0 {
		return nil, "", err
	}
	return r.decisionsIn(index)
}

// unsentDecisions returns the approvals that are answered in any message, and still wait. By default,
// useChat does not send an answer if the user has written something since the question.
func (r *request) unsentDecisions(waiting []session.ReviewRequest) (unsent []follow.Decision) {
	if len(waiting) == 0 {
		return nil
	}
	for index := range r.Messages {
		decisions, _, _ := r.decisionsIn(index) // other messages are not checked
		for _, decision := range decisions {
			if slices.ContainsFunc(waiting, func(review session.ReviewRequest) bool { return review.CallID == decision.CallID }) {
				decision.IfOpen = true
				decision.WithoutResult = true // the stream is of a new message
				unsent = append(unsent, decision)
			}
		}
	}
	return unsent
}

func (r *request) decisionsIn(index int) (decisions []follow.Decision, messageID string, err error) {
	var message requestMessage
	if err := r.Messages.Decode(index, &message); err != nil || message.Role != "assistant" {
		return nil, "", err
	}

	for i, part := range message.Parts {
		if part.State != stateApprovalResponded {
			continue
		}
		approval := part.Approval
		if approval.ID == "" || approval.Approved == nil {
			return nil, "", fault.At(partPath(r.Messages.Path(index), i)+".approval", "needs an id, and approved as true or false")
		}
		decisions = append(decisions, follow.Decision{CallID: approval.ID, Approved: *approval.Approved, Reason: approval.Reason})
	}
	return decisions, message.ID, nil
}

// input returns the last user message, and whether no other message follows it.
func (r *request) input() (in follow.Input, isLast bool, err error) {
	index, err := r.Messages.FindLast(frontend.FromUser)
	if err != nil {
		return in, false, err
	}
	if index < 0 {
		return in, false, frontend.ErrNoUserMessage()
	}
	var message requestMessage
	if err := r.Messages.Decode(index, &message); err != nil {
		return in, false, err
	}

	path := r.Messages.Path(index)
	content, err := message.content(path)
	if err != nil {
		return in, false, err
	}
	in, err = r.Turnway.Input(path+".parts", message.ID, content)
	return in, index == len(r.Messages)-1, err
}

func (m *requestMessage) content(path string) (content frontend.Content, err error) {
	for i, part := range m.Parts {
		switch {
		case part.Type == "text":
			content.Texts = append(content.Texts, part.Text)
		case part.Type == "file" && strings.HasPrefix(part.MediaType, "image/"):
			content.Images = append(content.Images, part.URL)
		case part.Type == "file":
			const format = "a file must be an image, not %.100q; send another file to /uploads, and put its URL in the text"
			return content, fault.At(partPath(path, i), format, part.MediaType)
		}
	}
	return content, nil
}

func partPath(messagePath string, index int) string {
	return fmt.Sprintf("%s.parts[%d]", messagePath, index)
}
