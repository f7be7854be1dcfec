package models

import (
	"encoding/json"
	"unicode/utf8"

	"github.com/turnway/turnway/internal/base/jsonx"
)

// A providerState is the content of an Extra: reasoning and signatures that must go
// back with a reply's calls. It is stored in sessions' logs.
type providerState struct {
	// Model made the state. After a fallback or a change of config, another would refuse it.
	Model string `json:"model"`
	// Data is OpenRouter's reasoning_details, or Gemini's extra_content for one call.
	Data json.RawMessage `json:"data,omitempty"`
	// Reasoning is DeepSeek's reasoning_content.
	Reasoning string `json:"reasoning,omitempty"`
	// Thoughts are Anthropic's thinking blocks, or the reasoning items of Responses.
	Thoughts []thought `json:"thoughts,omitempty"`
	// Prefix is the hash of the request that Anthropic's blocks are bound to.
	Prefix string `json:"prefix,omitempty"`
}

// A thought is one piece of reasoning, with its place in the reply.
type thought struct {
	Item        json.RawMessage `json:"item"`
	TextBefore  int             `json:"textBefore,omitempty"` // in bytes
	CallsBefore int             `json:"callsBefore,omitempty"`
}

// encode returns nil if there is nothing to keep.
func (s providerState) encode(model string) json.RawMessage {
	if s.Data == nil && s.Reasoning == "" && len(s.Thoughts) == 0 {
		return nil
	}
	s.Model = model
	return jsonx.Must(s)
}

// decodeState returns the state that may be sent to this model, which may be none.
func decodeState(model string, extra json.RawMessage) (s providerState) {
	if len(extra) == 0 || jsonx.Unmarshal(extra, &s) != nil || s.Model != model {
		return providerState{}
	}
	return s
}

// nextThought returns a thought that follows the output so far.
func (o *output) nextThought(item json.RawMessage) thought {
	return thought{Item: item, TextBefore: o.textSize, CallsBefore: len(o.calls)}
}

// A replyPart has one of its fields set.
type replyPart struct {
	thought json.RawMessage
	text    string
	call    *Call
}

// replyParts returns an assistant's message with its thoughts, in the order in which
// the model wrote them. Providers refuse any other.
func replyParts(m Message, thoughts []thought) (parts []replyPart) {
	text := 0
	calls := 0
	addUpTo := func(textEnd, callsEnd int) {
		if textEnd >= len(m.Text) || !utf8.RuneStart(m.Text[textEnd]) {
			textEnd = len(m.Text) // the log may hold a sanitized text
		}
		if textEnd > text {
			parts = append(parts, replyPart{text: m.Text[text:textEnd]})
			text = textEnd
		}
		for ; calls < min(callsEnd, len(m.Calls)); calls++ {
			parts = append(parts, replyPart{call: &m.Calls[calls]})
		}
	}
	for _, t := range thoughts {
		addUpTo(t.TextBefore, t.CallsBefore)
		parts = append(parts, replyPart{thought: t.Item})
	}
	addUpTo(len(m.Text), len(m.Calls))
	return parts
}
