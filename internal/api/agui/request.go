package agui

import (
	"encoding/json"
	"fmt"

	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/frontend"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
)

// A request is a RunAgentInput. Its tools, context and state are not read.
type request struct {
	ThreadID       string            `json:"threadId"`
	RunID          string            `json:"runId"`
	Messages       frontend.Messages `json:"messages"`
	Resume         []resumeEntry     `json:"resume"`
	ForwardedProps struct {
		Turnway frontend.Options `json:"turnway"`
	} `json:"forwardedProps"`
}

type resumeEntry struct {
	InterruptID string          `json:"interruptId"`
	Status      string          `json:"status"`
	Payload     json.RawMessage `json:"payload"`
}

// A contentPart has the fields of every type of part in a user's message.
type contentPart struct {
	Type   string  `json:"type"`
	Text   string  `json:"text,omitempty"`
	Source *source `json:"source,omitempty"`
}

type source struct {
	Type     string `json:"type"`
	Value    string `json:"value"`
	MimeType string `json:"mimeType,omitempty"`
}

func parseRequest(body []byte) (*request, error) {
	var r request
	if err := socket.Decode("", body, &r); err != nil {
		return nil, err
	}
	if r.ThreadID == "" {
		return nil, fault.At("threadId", "is required; the same one continues a conversation")
	}
	return &r, nil
}

// A requestMessage is the one message of a request that is read.
type requestMessage struct {
	frontend.Heading
	Content json.RawMessage `json:"content"`

	path string
	// isLast means that no other message follows it.
	isLast bool
}

// lastUserMessage returns nil if there is none.
func (r *request) lastUserMessage() (*requestMessage, error) {
	index, err := r.Messages.FindLast(frontend.FromUser)
	if index < 0 {
		return nil, err
	}
	message := &requestMessage{path: r.Messages.Path(index) + ".content", isLast: index == len(r.Messages)-1}
	return message, r.Messages.Decode(index, message)
}

func (m *requestMessage) input(options frontend.Options) (follow.Input, error) {
	content, err := frontend.ReadContent(m.path, m.Content, addPart)
	if err != nil {
		return follow.Input{}, err
	}
	return options.Input(m.path, m.ID, content)
}

func addPart(to *frontend.Content, part contentPart) (ok bool) {
	switch {
	case part.Type == "text":
		to.Texts = append(to.Texts, part.Text)
	case part.Type != "image" || part.Source == nil:
		return false
	case part.Source.Type == "data":
		to.Images = append(to.Images, "data:"+part.Source.MimeType+";base64,"+part.Source.Value)
	default:
		to.Images = append(to.Images, part.Source.Value)
	}
	return true
}

func (r *request) decisions() ([]follow.Decision, error) {
	var decisions []follow.Decision
	for i, entry := range r.Resume {
		decision, err := entry.decision(fmt.Sprintf("resume[%d]", i))
		if err != nil {
			return nil, err
		}
		decisions = append(decisions, decision)
	}
	return decisions, nil
}

func (e resumeEntry) decision(path string) (follow.Decision, error) {
	decision := follow.Decision{CallID: e.InterruptID}
	switch {
	case e.InterruptID == "":
		return decision, fault.At(path+".interruptId", "is required")
	case e.Status == "cancelled":
		// The client can run nothing until it has answered, so this answer must always work.
		decision.IfOpen = true
		return decision, nil
	case e.Status != "resolved":
		return decision, fault.At(path+".status", `must be "resolved" or "cancelled"`)
	}

	switch string(e.Payload) {
	case "", "true":
		decision.Approved = true
		return decision, nil
	case "false":
		return decision, nil
	}
	var answer struct {
		Approved *bool  `json:"approved"`
		Reason   string `json:"reason"`
	}
	if jsonx.Unmarshal(e.Payload, &answer) != nil || answer.Approved == nil {
		return decision, fault.At(path+".payload", `must be {"approved": true} or {"approved": false}, with an optional reason`)
	}
	decision.Approved = *answer.Approved
	decision.Reason = answer.Reason
	return decision, nil
}
