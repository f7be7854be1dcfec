package remote

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// jsonEscapes matches a run of \u escapes, or else one escape of another kind.
var jsonEscapes = regexp.MustCompile(`(?:\\u[[:xdigit:]]{4})+|\\.`)

// unescapeLetters decodes the \u escapes of the JSON inside a text: a document that
// was encoded twice, lines of JSON, or JSON after some words. It leaves ASCII escaped,
// which keeps that JSON valid, and it leaves alone all that is not in quotes.
func unescapeLetters(text string) string {
	if !strings.Contains(text, `\u`) {
		return text
	}
	return jsonString.ReplaceAllStringFunc(text, func(literal string) string {
		if !json.Valid([]byte(literal)) { // such as "C:\users\ubad1"
			return literal
		}
		return jsonEscapes.ReplaceAllStringFunc(literal, unescapeRun)
	})
}

func unescapeRun(escapes string) string {
	var letters string
	if !strings.HasPrefix(escapes, `\u`) || json.Unmarshal([]byte(`"`+escapes+`"`), &letters) != nil {
		return escapes
	}
	var out strings.Builder
	for _, letter := range letters {
		if letter < utf8.RuneSelf {
			fmt.Fprintf(&out, `\u%04x`, letter)
		} else {
			out.WriteRune(letter)
		}
	}
	return out.String()
}
