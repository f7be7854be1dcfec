package openai

import (
	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/turn/prompt"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

// markdownOf returns a UI message in words. Its titles and labels were never checked as
// Markdown, so the result is sanitized, and keeps no link.
func markdownOf(ui follow.UIMessage) string {
	var item uiengine.Item
	_ = jsonx.Unmarshal(ui.Item, &item) // the sanitizer wrote it
	markdown, _ := sanitize.Markdown(prompt.Markdown([]uiengine.Item{item}), sanitize.Policy{})
	return markdown
}
