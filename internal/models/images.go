package models

import (
	"slices"
	"strings"

	"github.com/turnway/turnway/gateway/model"
)

// LostImageText takes the place of an image that a model cannot be given.
const LostImageText = "(The user sent an image that could not be shown to you.)"

// HasImages reports whether any message holds an image.
func HasImages(r *model.Request) bool {
	return slices.ContainsFunc(r.Messages, func(m model.Message) bool { return len(m.Images) > 0 })
}

// WithoutImages returns m with a note in place of the images for which lost is true.
func WithoutImages(m model.Message, lost func(url string) bool) model.Message {
	kept := slices.DeleteFunc(slices.Clone(m.Images), lost)
	if len(kept) < len(m.Images) && !strings.HasSuffix(m.Text, LostImageText) {
		m.Text = JoinParagraphs(m.Text, LostImageText)
	}
	m.Images = kept
	return m
}

// JoinParagraphs joins two texts with a blank line, unless one is empty.
func JoinParagraphs(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n\n" + b
}
