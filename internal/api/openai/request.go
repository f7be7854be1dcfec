package openai

import (
	"encoding/json"
	"strings"

	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/frontend"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/uiengine"
)

// A request is the body of a chat completion. Its settings of the model are not read: the agent has its own.
type request struct {
	Model         string            `json:"model"`
	Messages      frontend.Messages `json:"messages"`
	Stream        bool              `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Turnway frontend.Options `json:"turnway"`

	// These are read only to refuse what the reply could not honor.
	N              *int            `json:"n"`
	ToolChoice     json.RawMessage `json:"tool_choice"`
	ResponseFormat struct {
		Type string `json:"type"`
	} `json:"response_format"`

	// last is the index of the last user message.
	last int
}

type contentPart struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url"`
}

func parseRequest(body []byte) (r *request, err error) {
	r = new(request)
	if err := socket.Decode("", body, r); err != nil {
		return nil, err
	}
	if err := r.checkSettings(); err != nil {
		return nil, err
	}
	r.last, err = r.Messages.FindLast(frontend.FromUser)
	if err == nil && r.last < 0 {
		err = frontend.ErrNoUserMessage()
	}
	return r, err
}

func (r *request) checkSettings() error {
	switch {
	case r.Model == "":
		return fault.At("model", "is required; it is an agent's id")
	case r.N != nil && *r.N != 1:
		return fault.At("n", "must be 1, as an agent gives one reply")
	case r.ResponseFormat.Type != "" && r.ResponseFormat.Type != "text":
		return fault.At("response_format", "must be text, as an agent replies in Markdown")
	}
	switch string(r.ToolChoice) {
	case "", "null", `"auto"`, `"none"`:
		return nil
	}
	return fault.At("tool_choice", `must be "auto" or "none", as an agent calls only its own tools`)
}

// input returns the last user message, without a mid.
func (r *request) input() (follow.Input, error) {
	_, content, err := r.message(r.last)
	if err != nil {
		return follow.Input{}, err
	}
	in, err := r.Turnway.Input(r.Messages.Path(r.last)+".content", "", content)
	in.Plain = true
	return in, err
}

// earlier returns the other messages, as the history that a new session starts from. A
// system message counts as the user's, because only the agent's editors write its instructions.
func (r *request) earlier() ([]uiengine.TurnProps, error) {
	var turns []uiengine.TurnProps
	for i := range r.Messages {
		if i == r.last {
			continue
		}
		role, content, err := r.message(i)
		if err != nil {
			return nil, err
		}
		isInstruction := role == "system" || role == "developer"
		if i > r.last && !isInstruction {
			return nil, fault.At(r.Messages.Path(i), "only a system message may follow the last user message")
		}

		text := content.Text() + strings.Repeat("\n\n(an image)", len(content.Images))
		turn := uiengine.TurnProps{From: "human", Messages: []uiengine.Message{{Item: uiengine.TextItem(text)}}}
		switch {
		case role == "tool", role == "function", strings.TrimSpace(text) == "":
			continue
		case role == "assistant":
			turn.From = "bot"
		case role != "user" && !isInstruction:
			return nil, fault.At(r.Messages.Path(i)+".role", "must be system, developer, user, assistant or tool")
		}
		turns = append(turns, turn)
	}
	return turns, nil
}

func (r *request) message(index int) (role string, content frontend.Content, err error) {
	var message struct {
		Role    string          `json:"role"`
		Content json.RawMessage `json:"content"`
	}
	if err := r.Messages.Decode(index, &message); err != nil {
		return "", content, err
	}
	content, err = frontend.ReadContent(r.Messages.Path(index)+".content", message.Content, addPart)
	return message.Role, content, err
}

func addPart(to *frontend.Content, part contentPart) (ok bool) {
	switch part.Type {
	case "text":
		to.Texts = append(to.Texts, part.Text)
	case "image_url":
		to.Images = append(to.Images, part.ImageURL.URL)
	case "refusal":
	default:
		return false
	}
	return true
}
