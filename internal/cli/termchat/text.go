package termchat

import (
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// wrap breaks after a space where it can, and never inside a character.
func wrap(text string, width int) []string {
	var lines []string
	start := 0       // where the current line starts in text
	used := 0        // the line's width so far
	space := 0       // the position just after the line's last space
	usedToSpace := 0 // the line's width up to there
	for clusters := uniseg.NewGraphemes(text); clusters.Next(); {
		from, to := clusters.Positions()
		for used > 0 && used+clusters.Width() > width && clusters.Str() != " " {
			if space <= start {
				space = from
				usedToSpace = used
			}
			lines = append(lines, strings.TrimRight(text[start:space], " "))
			start = space
			used -= usedToSpace
		}
		used += clusters.Width()
		if clusters.Str() == " " {
			space = to
			usedToSpace = used
		}
	}
	return append(lines, strings.TrimRight(text[start:], " "))
}

// printable removes whatever could control a terminal or reverse the text on it.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if isControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// isControl reports whether r is a control character, or changes the direction of text.
func isControl(r rune) bool {
	overridesDirection := r >= '\u202a' && r <= '\u202e'
	isolatesDirection := r >= '\u2066' && r <= '\u2069'
	return unicode.IsControl(r) || overridesDirection || isolatesDirection
}
