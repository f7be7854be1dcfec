package openai

import (
	"strings"

	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/turn/prompt"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

// markdownOf returns a UI message in words. Its titles and labels were never checked as
// Markdown, so the result is sanitized, and keeps only bare URLs.
func markdownOf(ui follow.UIMessage) string {
	var item uiengine.Item
	_ = jsonx.Unmarshal(ui.Item, &item) // the sanitizer wrote it
	markdown, _ := sanitize.Markdown(prompt.MarkdownWithLinks([]uiengine.Item{item}), sanitize.Policy{})
	return markdown
}

// withoutMarkup leaves no tag or link in a text, whatever comes before it.
var withoutMarkup = strings.NewReplacer("<", "&lt;", "[", "&#91;", "]", "&#93;")

// continuation returns what follows a turn's first message, for a client that gets them all as one text.
//
// Each message is safe by itself, but one may leave a code block open, and so turn the next
// one's code into markup. So they are sanitized again together, and keep only the links they had.
func continuation(first string, later []*strings.Builder) string {
	messages := []string{first}
	for _, message := range later {
		messages = append(messages, message.String())
	}
	links := map[string]bool{}
	for _, message := range messages {
		sanitize.Markdown(message, sanitize.Policy{Grounded: func(url string) bool {
			links[url] = true
			return true
		}})
	}

	joined := strings.TrimPrefix(strings.Join(messages, "\n\n"), "\n\n")
	safe, _ := sanitize.Markdown(joined, sanitize.Policy{Grounded: func(url string) bool { return links[url] }})
	rest, keepsFirst := strings.CutPrefix(safe, first)
	if !keepsFirst {
		return "\n\n" + withoutMarkup.Replace(strings.Join(messages[1:], "\n\n"))
	}
	return rest
}
