package sanitize

import (
	"strings"

	"github.com/turnway/turnway/sanitize/internal/markdown"
)

// Markdown sanitizes one whole text, such as a person's reply.
func Markdown(text string, p Policy) (string, []Drop) {
	c := checker{Policy: p}
	text = c.markdown(validUTF8(text), messagePath(proseIndex))
	return text, c.drops
}

func (c *checker) markdown(text string, at *path) string {
	return markdown.Clean(text, textJudge{checker: c, at: at})
}

// A textJudge applies the policy to the Markdown at one path.
type textJudge struct {
	*checker
	at *path
}

func (j textJudge) Allows(url string, image bool) bool {
	if image {
		return j.checkURL(url, forImage) == ""
	}
	return j.checkURL(url, forLink) == ""
}

func (j textJudge) Edited(edit markdown.Edit) { j.drop(markdownRules[edit], j.at) }

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }
