package mockapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/turnway/turnway/gateway/model"
)

// A Request is a chat request, in the same form from every route.
type Request struct {
	API    string
	Model  string
	System string
	// Context is the block that Turnway puts in the newest user message, which is given without it.
	Context string
	// Messages hold the reasoning that came back with them in Extra.
	Messages  []model.Message
	Tools     []model.Tool // those that the model may call
	ForceTool string
	Effort    string
	MaxTokens int
	// InputTokens and CachedTokens are set under modeltest.Rules.CountsTokens.
	InputTokens  int
	CachedTokens int

	URL    *url.URL
	Header http.Header
	Body   []byte

	// Prefixes holds the request up to each of its parts, as a cache sees it.
	Prefixes []Prefix
}

// ToolNames lists the tools on offer.
func (r Request) ToolNames() (names []string) {
	for _, t := range r.Tools {
		names = append(names, t.Name)
	}
	return names
}

// LastMessage returns the message that the model is to answer.
func (r Request) LastMessage() (last model.Message) {
	if n := len(r.Messages); n > 0 {
		last = r.Messages[n-1]
	}
	return last
}

// Texts returns the text of each message that has this role.
func (r Request) Texts(role string) (texts []string) {
	for _, m := range r.Messages {
		if m.Role == role {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

// Images lists the images of all the messages.
func (r Request) Images() (images []string) {
	for _, m := range r.Messages {
		images = append(images, m.Images...)
	}
	return images
}

// Contains reports whether text occurs in the system prompt, the context, a message or a call's arguments.
func (r Request) Contains(text string) bool {
	if strings.Contains(r.System, text) || strings.Contains(r.Context, text) {
		return true
	}
	return slices.ContainsFunc(r.Messages, func(m model.Message) bool {
		return strings.Contains(m.Text, text) ||
			slices.ContainsFunc(m.Calls, func(c model.Call) bool { return strings.Contains(c.Arguments, text) })
	})
}

var contextBlock = regexp.MustCompile(`(?s)^<turn_context>.*?</turn_context>(\n\n)?`)

// SeparateContext moves the block from its message to Context.
func (r *Request) SeparateContext() {
	for i, m := range r.Messages {
		if m.Role == model.RoleUser && strings.HasPrefix(m.Text, "<turn_context>") {
			r.Context = contextBlock.FindString(m.Text)
			r.Messages[i].Text = m.Text[len(r.Context):]
		}
	}
}

// ValidName matches the name of a tool.
var ValidName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// Check applies the rules that the providers share.
func (r Request) Check() error {
	if r.Model == "" || len(r.Messages) == 0 {
		return errors.New("model and messages are required")
	}
	names := r.ToolNames()
	for i, t := range r.Tools {
		switch {
		case !ValidName.MatchString(t.Name):
			return fmt.Errorf("tools[%d]: the name %q does not match %s", i, t.Name, ValidName)
		case slices.Index(names, t.Name) != i:
			return fmt.Errorf("tools[%d]: the name %q is not unique", i, t.Name)
		}
		if err := checkSchema(r.API, t.Parameters); err != nil {
			return fmt.Errorf("tools[%d]: %w", i, err)
		}
	}
	if r.ForceTool != "" && !slices.Contains(names, r.ForceTool) {
		return fmt.Errorf("the chosen tool %q is not in tools", r.ForceTool)
	}
	return checkHistory(r.Messages)
}

func checkHistory(messages []model.Message) error {
	var open []string
	for i, m := range messages {
		if m.Role == model.RoleTool {
			at := slices.Index(open, m.CallID)
			if at < 0 {
				return fmt.Errorf("messages[%d]: the result for %q answers no open call directly before it", i, m.CallID)
			}
			open = slices.Delete(open, at, at+1)
			continue
		}
		if len(open) > 0 {
			break
		}
		for _, call := range m.Calls {
			var arguments Object
			switch {
			case call.ID == "" || slices.Contains(open, call.ID):
				return fmt.Errorf("messages[%d]: the call id %q is empty or repeated", i, call.ID)
			case !ValidName.MatchString(call.Name):
				return fmt.Errorf("messages[%d]: the name %q does not match %s", i, call.Name, ValidName)
			case json.Unmarshal([]byte(call.Arguments), &arguments) != nil || arguments == nil:
				return fmt.Errorf("messages[%d]: the arguments of %q are not a JSON object", i, call.ID)
			}
			open = append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("the calls %q are not directly followed by their results", open)
	}
	return nil
}

// A Content is a message's parts, which either provider lets be a bare string.
type Content []Part

// A Part has the fields of every type of part.
type Part struct {
	Type, Text string
	ImageURL   struct{ URL string } `json:"image_url"`

	Source struct {
		Type, URL, Data string
		MediaType       string `json:"media_type"`
	}
	ID, Name     string
	Input        json.RawMessage
	ToolUseID    string `json:"tool_use_id"`
	Content      Content
	IsError      bool `json:"is_error"`
	Signature    string
	CacheControl json.RawMessage `json:"cache_control"`
}

func (c *Content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]Part)(c))
	}
	*c = Content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

// Text joins the parts that are text.
func (c Content) Text() string {
	var texts []string
	for _, p := range c {
		if p.Type == "text" {
			texts = append(texts, p.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}
