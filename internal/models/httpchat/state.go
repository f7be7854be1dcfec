package httpchat

import (
	"encoding/json"
	"unicode/utf8"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/jsonx"
)

// A State is the content of an Extra: reasoning and signatures that must go back with
// a reply's calls. It is stored in sessions' logs.
type State struct {
	// Model made the state. After a fallback or a change of config, another would refuse it.
	Model string `json:"model"`
	// Data is OpenRouter's reasoning_details, or Gemini's extra_content for one call.
	Data json.RawMessage `json:"data,omitempty"`
	// Reasoning is DeepSeek's reasoning_content.
	Reasoning string `json:"reasoning,omitempty"`
	// Thoughts are Anthropic's thinking blocks, or the reasoning items of Responses.
	Thoughts []Thought `json:"thoughts,omitempty"`
	// Prefix is the hash of the request that Anthropic's blocks are bound to.
	Prefix string `json:"prefix,omitempty"`
}

// A Thought is one piece of reasoning, with its place in the reply.
type Thought struct {
	Item        json.RawMessage `json:"item"`
	TextBefore  int             `json:"textBefore,omitempty"` // in bytes
	CallsBefore int             `json:"callsBefore,omitempty"`
}

// Encode returns nil if there is nothing to keep.
func (s State) Encode(modelName string) json.RawMessage {
	if s.Data == nil && s.Reasoning == "" && len(s.Thoughts) == 0 {
		return nil
	}
	s.Model = modelName
	return jsonx.Must(s)
}

// DecodeState returns the state that may be sent to this model, which may be none.
func DecodeState(modelName string, extra json.RawMessage) (s State) {
	if len(extra) == 0 || jsonx.Unmarshal(extra, &s) != nil || s.Model != modelName {
		return State{}
	}
	return s
}

// NextThought returns a thought that follows the output so far.
func (b *ReplyBuilder) NextThought(item json.RawMessage) Thought {
	return Thought{Item: item, TextBefore: b.textBytes, CallsBefore: len(b.calls)}
}

// A ReplyPart has one of its fields set.
type ReplyPart struct {
	Thought json.RawMessage
	Text    string
	Call    *model.Call
}

// ReplyParts returns an assistant's message with its thoughts, in the order in which
// the model wrote them. Providers refuse any other.
func ReplyParts(m model.Message, thoughts []Thought) (parts []ReplyPart) {
	textAdded := 0
	callsAdded := 0
	addUpTo := func(textEnd, callsEnd int) {
		if textEnd >= len(m.Text) || !utf8.RuneStart(m.Text[textEnd]) {
			textEnd = len(m.Text) // the log may hold a sanitized text
		}
		if textEnd > textAdded {
			parts = append(parts, ReplyPart{Text: m.Text[textAdded:textEnd]})
			textAdded = textEnd
		}
		for ; callsAdded < min(callsEnd, len(m.Calls)); callsAdded++ {
			parts = append(parts, ReplyPart{Call: &m.Calls[callsAdded]})
		}
	}

	for _, thought := range thoughts {
		addUpTo(thought.TextBefore, thought.CallsBefore)
		parts = append(parts, ReplyPart{Thought: thought.Item})
	}
	addUpTo(len(m.Text), len(m.Calls))
	return parts
}
