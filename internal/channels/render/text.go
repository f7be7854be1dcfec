package render

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/rivo/uniseg"
)

// A measure gives a character's share of a limit.
type measure func(rune) int

var utf16Units measure = utf16.RuneLen

func (m measure) of(text string) (size int) {
	for _, r := range text {
		size += m(r)
	}
	return size
}

// prefix returns how many of text's bytes fit the limit.
func (m measure) prefix(text string, limit int) int {
	for i, r := range text {
		limit -= m(r)
		if limit < 0 {
			return i
		}
	}
	return len(text)
}

// split cuts text between paragraphs, lines or words. Only a word that is itself
// over the limit is cut, and then between characters.
func (m measure) split(text string, limit int) (parts []string) {
	for text = strings.TrimSpace(text); text != ""; {
		end := m.prefix(text, limit)
		if end < len(text) {
			end = lastBreak(text, end)
		}
		parts = append(parts, strings.TrimSpace(text[:end]))
		text = strings.TrimSpace(text[end:])
	}
	return parts
}

func lastBreak(text string, end int) int {
	fitting := text[:end+1] // white space just past the limit will do
	for _, gap := range []string{"\n\n", "\n"} {
		if i := strings.LastIndex(fitting, gap); i > end/2 {
			return i
		}
	}
	if i := strings.LastIndexFunc(fitting, unicode.IsSpace); i > 0 {
		return i
	}
	return characterEnd(text, end)
}

// characterEnd moves end back to where a character, as a reader sees one, ends.
func characterEnd(text string, end int) int {
	at := 0
	for rest, state := text[:min(len(text), end+4)], -1; rest != ""; {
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

func fits(text string, limit int) bool { return utf16Units.prefix(text, limit) == len(text) }

// Shorten ends text with an ellipsis if it is over the limit.
func Shorten(text string, limit int) string {
	if fits(text, limit) {
		return text
	}
	return strings.TrimSpace(text[:characterEnd(text, utf16Units.prefix(text, limit-1))]) + "…"
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}
