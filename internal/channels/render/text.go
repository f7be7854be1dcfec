package render

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// A Measure gives the size that a character counts as, towards a limit.
type Measure func(rune) int

// UTF16Units counts UTF-16 code units.
var UTF16Units Measure = utf16.RuneLen

// Of returns the size of text.
func (m Measure) Of(text string) int {
	size := 0
	for _, r := range text {
		size += m(r)
	}
	return size
}

// Prefix returns how many of text's bytes fit the limit.
func (m Measure) Prefix(text string, limit int) int {
	for i, r := range text {
		limit -= m(r)
		if limit < 0 {
			return i
		}
	}
	return len(text)
}

// Split cuts text between paragraphs, lines or words. Only a word that is itself
// over the limit is cut, and then between characters.
func (m Measure) Split(text string, limit int) []string {
	var parts []string
	text = strings.TrimSpace(text)
	for text != "" {
		end := m.Prefix(text, limit)
		if end < len(text) {
			end = lastBreak(text, end)
		}
		parts = append(parts, strings.TrimSpace(text[:end]))
		text = strings.TrimSpace(text[end:])
	}
	return parts
}

// lastBreak returns the best place, at or before end, to cut text.
func lastBreak(text string, end int) int {
	fitting := text[:end+1] // White space just past the limit will do.
	for _, gap := range []string{"\n\n", "\n"} {
		if i := strings.LastIndex(fitting, gap); i > end/2 {
			return i
		}
	}
	if i := strings.LastIndexFunc(fitting, unicode.IsSpace); i > 0 {
		return i
	}
	return graphemeEnd(text, end)
}

// graphemeEnd moves end back to where a character, as a reader sees one, ends.
// It returns end itself if even the first character goes past it.
func graphemeEnd(text string, end int) int {
	rest := text[:min(len(text), end+utf8.UTFMax)]
	state := -1
	at := 0
	for rest != "" {
		var cluster string
		cluster, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state)
		if at+len(cluster) > end {
			break
		}
		at += len(cluster)
	}
	if at == 0 {
		return end
	}
	return at
}

// Fits reports whether text is within the limit.
func Fits(text string, limit int) bool {
	return UTF16Units.Prefix(text, limit) == len(text)
}

// Shorten ends text with an ellipsis if it is over the limit.
func Shorten(text string, limit int) string {
	if Fits(text, limit) {
		return text
	}
	end := graphemeEnd(text, UTF16Units.Prefix(text, limit-1))
	return strings.TrimSpace(text[:end]) + "…"
}

// OneLine replaces each run of white space with one space.
func OneLine(text string) string {
	return strings.Join(strings.Fields(text), " ")
}

// Paragraphs joins the texts that are not empty, with a blank line between them.
func Paragraphs(texts ...string) string {
	isEmpty := func(text string) bool { return text == "" }
	return strings.Join(slices.DeleteFunc(texts, isEmpty), "\n\n")
}
