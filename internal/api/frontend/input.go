package frontend

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/decimal"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/turn/form"
)

// Options are the member "turnway" of a request: what goes with a message, and has no place in its protocol.
type Options struct {
	Inputs  decimal.Values `json:"inputs"`
	Answers *form.Answers  `json:"formSubmissionMetadata"`
}

// Content is what a message says, gathered from its parts.
type Content struct {
	Texts  []string
	Images []string
}

// Text joins the texts.
func (c Content) Text() string { return strings.Join(c.Texts, "\n\n") }

// Input returns a user's message as an input. path names the message in an error.
func (o Options) Input(path, mid string, content Content) (follow.Input, error) {
	images, err := follow.NewImages(path, content.Images)
	if err != nil {
		return follow.Input{}, err
	}
	maps.DeleteFunc(o.Inputs, func(_ string, value any) bool { return value == nil })
	in := follow.Input{
		Text:    content.Text(),
		Images:  images,
		Answers: o.Answers,
		MID:     mid,
		Inputs:  o.Inputs,
		Shared:  follow.ContactInputs,
	}
	if in.IsEmpty() {
		return in, fault.At(path, "a message needs some text or an image")
	}
	return in, nil
}

// RequireSameText returns a follow.Input's CheckRepeat that refuses to take another text for a repeat.
func RequireSameText(text, problem string) func(string) error {
	return func(stored string) error {
		if strings.TrimSpace(stored) != strings.TrimSpace(text) {
			return fault.New(fault.Conflict, "%s", problem)
		}
		return nil
	}
}

// Messages are a request's messages. They stay undecoded, as few of them are read.
type Messages []json.RawMessage

// A Heading is what every protocol's messages have in common.
type Heading struct {
	ID   string `json:"id"`
	Role string `json:"role"`
}

// Path names a message in an error.
func (Messages) Path(index int) string { return fmt.Sprintf("messages[%d]", index) }

// Decode reads one message.
func (m Messages) Decode(index int, into any) error {
	return socket.Decode(m.Path(index), m[index], into)
}

// FindLast returns the index of the last message that matches, or -1.
func (m Messages) FindLast(matches func(Heading) bool) (int, error) {
	for i := range slices.Backward(m) {
		var heading Heading
		if err := m.Decode(i, &heading); err != nil {
			return -1, err
		}
		if matches(heading) {
			return i, nil
		}
	}
	return -1, nil
}

// FromUser reports whether a message is a user's.
func FromUser(heading Heading) bool { return heading.Role == "user" }

// ErrNoUserMessage refuses a request that has nothing to answer.
func ErrNoUserMessage() error { return fault.At("messages", `needs a message whose role is "user"`) }

// ReadContent reads a message's content that is a string or a list of parts. add reports
// false for a part that is neither text nor an image.
func ReadContent[Part any](path string, raw json.RawMessage, add func(*Content, Part) bool) (content Content, err error) {
	if len(raw) == 0 || string(raw) == "null" {
		return content, nil
	}
	if raw[0] == '"' {
		content.Texts = make([]string, 1)
		return content, socket.Decode(path, raw, &content.Texts[0])
	}
	if raw[0] != '[' {
		return content, fault.At(path, "must be a string or a list of parts")
	}

	var parts []Part
	if err := socket.Decode(path, raw, &parts); err != nil {
		return content, err
	}
	for i, part := range parts {
		if !add(&content, part) {
			return content, fault.At(fmt.Sprintf("%s[%d]", path, i), "must be text or an image")
		}
	}
	return content, nil
}
