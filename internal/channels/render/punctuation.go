package render

import (
	"regexp"
	"strings"
)

// typographic leaves zero-width joiners alone, because emoji and some scripts need them.
var typographic = strings.NewReplacer(
	"‘", "'", "’", "'", "‚", "'", "′", "'", "´", "'", "`", "'",
	"“", `"`, "”", `"`, "„", `"`, "″", `"`,
	"‐", "-", "‑", "-", "‒", "-", "–", "-", "—", "-", "−", "-", "•", "-",
	"…", "...", " · ", " - ", "×", "x", "→", "->",
	"\t", " ", "\u00a0", " ", "\u2002", " ", "\u2003", " ", "\u2009", " ", "\u202f", " ",
	"\u00ad", "", "\u2060", "", "\ufeff", "",
)

var urlPattern = regexp.MustCompile(`https?://[^\s\p{Z}“”…]*[^\s\p{Z}“”…‘’]`)

// PlainPunctuation replaces typographic punctuation with ASCII, except in URLs.
func PlainPunctuation(text string) string {
	var out strings.Builder
	done := 0
	for _, span := range urlPattern.FindAllStringIndex(text, -1) {
		start, end := span[0], span[1]
		out.WriteString(typographic.Replace(text[done:start]))
		out.WriteString(text[start:end])
		done = end
	}
	out.WriteString(typographic.Replace(text[done:]))
	return out.String()
}
