package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/uiengine"
)

// UserText is a user's message, with the form that it answers and the message that it quotes.
func (h History) UserText(m *session.UserMessage) string {
	text := m.Text
	if m.Submission != nil {
		if text == m.Submission.Summary {
			text = ""
		}
		text = strings.TrimSpace("Submitted the form:\n" + m.Submission.Summary + "\n\n" + text)
	}
	text = escapeReservedTags(text)
	if quote := h.quote(m.ReplyTo); quote != "" {
		text = "In reply to " + untrusted(`source="quote"`, quote) + "\n" + text
	}
	return text
}

// quote is the text that the client gave, or else the start of the message it named.
func (h History) quote(to *session.ReplyTo) string {
	if to == nil {
		return ""
	}
	if to.MessageContent != "" || to.MessageID == "" {
		return to.MessageContent
	}
	for _, e := range slices.Backward(h.Window) {
		if text := textWithMID(e, to.MessageID); text != "" {
			return fmt.Sprintf("%.1000s", text)
		}
	}
	return ""
}

func textWithMID(e session.Entry, mid string) string {
	switch p := e.Payload.(type) {
	case *session.UserMessage:
		if p.MID == mid {
			return p.Text
		}
	case *session.HumanMessage:
		if p.MID == mid {
			return p.Text
		}
	case *session.AgentMessage:
		if !strings.HasPrefix(mid, p.TurnID) {
			return ""
		}
		for _, message := range p.Props().Messages {
			if message.MID == mid {
				return Markdown([]uiengine.Item{message.Item})
			}
		}
	}
	return ""
}

// TriggerNote stands for the user's message in a turn that a trigger starts.
func TriggerNote(name string) string {
	switch name {
	case session.TriggerStart, "chat_started":
		return greetNote
	case session.TriggerTimer, "wait_skipped", "no_response":
		return "(Some time has passed and the user has not replied.)"
	case session.TriggerToolTest:
		return "(This is a test. Call the tool with realistic arguments.)"
	}
	return "(The user said nothing. This happened: " + name + ".)"
}
