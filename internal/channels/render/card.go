package render

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/turnway/turnway/uiengine"
)

// HasExtension reports whether an image's URL ends in one of the extensions, which are in lower case.
func HasExtension(image string, extensions ...string) bool {
	parsed, err := url.Parse(image)
	return err == nil && slices.Contains(extensions, strings.ToLower(path.Ext(parsed.Path)))
}

// Description returns a card's Markdown, or "" if it has none.
func Description(card uiengine.Card) string {
	if card.Description == nil {
		return ""
	}
	return card.Description.Text
}
