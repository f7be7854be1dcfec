package markdown

import (
	"regexp"
	"unicode"
	"unicode/utf8"
)

// This file tells links from ordinary text that has a link's shape. The filter
// escapes such text, where it would remove a link's destination.

var urlShape = regexp.MustCompile(`^(?:[A-Za-z][A-Za-z\d+.-]*(?::|&#?\w+;)|www\.|[</])`)

// looksLikeURL is false for the "note" of "[1]: note".
func (t *target) looksLikeURL() bool { return urlShape.Match(t.dest) }

// isIndexOrCall reports whether a refused link is text such as "arr[0](x)" or "[020](7946)".
func (f *Filter) isIndexOrCall(t *target) bool {
	m := f.opener()
	if m == nil || t.looksLikeURL() {
		return false
	}
	followsIndex := m.start > 0 && f.out[m.start-1] == ']' && len(f.out) > m.label
	return f.needsBrackets(m) || followsIndex || isNumber(t.dest)
}

// needsBrackets reports whether a link's bare label would be misread: it is a
// citation's number, or it would join the word before it.
func (f *Filter) needsBrackets(m *mark) bool {
	label := f.out[m.label:]
	if len(label) == 0 || f.out[m.start] == '!' {
		return false
	}
	before, _ := utf8.DecodeLastRune(f.out[:m.start])
	return isNumber(label) || unicode.In(before, unicode.Nd, unicode.Lu, unicode.Ll)
}

func isNumber(b []byte) bool { return len(b) > 0 && runOf(b, isDigit) == len(b) }
