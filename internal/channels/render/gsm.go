package render

import (
	"regexp"
	"strings"
)

const (
	gsmExtended = "[]{}\\^|~€\f"
	gsmNational = "\r\n¡£¤¥§¿ÄÅÆÇÉÑÖØÜßàäåæèéìñòöøùüΓΔΘΛΞΠΣΦΨΩ"
)

// septets is a character's size in GSM-7, or 0 if it has none.
func septets(r rune) int {
	switch {
	case strings.ContainsRune(gsmExtended, r):
		return 2
	case r >= ' ' && r <= '~' && r != '`', strings.ContainsRune(gsmNational, r):
		return 1
	}
	return 0
}

// segments counts what an SMS is billed as. No character straddles two of them.
func segments(text string) (encoding string, count int) {
	encoding = "GSM-7"
	size := measure(septets)
	alone := 160
	joined := 153
	if strings.ContainsFunc(text, func(r rune) bool { return septets(r) == 0 }) {
		encoding = "UCS-2"
		size = utf16Units
		alone = 70
		joined = 67
	}
	if size.of(text) <= alone {
		return encoding, 1
	}
	for ; text != ""; count++ {
		text = text[size.prefix(text, joined):]
	}
	return encoding, count
}

// Joiners are not listed: some scripts, and emoji, need them.
var typographic = strings.NewReplacer(
	"‘", "'", "’", "'", "‚", "'", "′", "'", "´", "'", "`", "'",
	"“", `"`, "”", `"`, "„", `"`, "″", `"`,
	"‐", "-", "‑", "-", "‒", "-", "–", "-", "—", "-", "−", "-", "•", "-",
	"…", "...", " · ", " - ", "×", "x", "→", "->",
	"\t", " ", "\u00a0", " ", "\u2002", " ", "\u2003", " ", "\u2009", " ", "\u202f", " ",
	"\u00ad", "", "\u2060", "", "\ufeff", "",
)

var urlPattern = regexp.MustCompile(`https?://[^\s\p{Z}“”…]*[^\s\p{Z}“”…‘’]`)

// plainPunctuation replaces, outside URLs, the punctuation that alone would make
// a message UCS-2 and so double its price.
func plainPunctuation(text string) string {
	var out strings.Builder
	done := 0
	for _, url := range urlPattern.FindAllStringIndex(text, -1) {
		out.WriteString(typographic.Replace(text[done:url[0]]) + text[url[0]:url[1]])
		done = url[1]
	}
	return out.String() + typographic.Replace(text[done:])
}
