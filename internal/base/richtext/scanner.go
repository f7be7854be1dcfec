package richtext

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A scanner reads the text around code and links, once, from left to right.
type scanner struct {
	*reader
	text    string
	pos     int
	held    []Inline // what the placeholders ahead stand for
	inLabel bool     // of a link, where an address is only text

	out     []Inline
	openers []opener
	// contentEnd is just after the last character that is worth formatting.
	contentEnd int

	wordEnd int  // the word that ends here has been checked for being a path
	inPath  bool // and this is the result
}

func (r *reader) scan(parts []Inline, inLabel bool) []Inline {
	flat, held := flatten(parts)
	flat = resolveBreaks(blanksAtLineEnds.ReplaceAllString(flat, "\n"), breakTag)
	s := scanner{reader: r, text: flat, held: held, inLabel: inLabel}
	for s.pos < len(s.text) {
		s.step()
	}
	return s.out
}

func (s *scanner) step() {
	c, size := utf8.DecodeRuneInString(s.text[s.pos:])
	switch {
	case c == placeholder:
		s.add(s.held[0], size)
		s.held = s.held[1:]
	case c == '\\':
		s.backslash()
	case c == '&':
		s.entity()
	case isMark(c):
		s.marks()
	case isLetterOrDigit(c):
		s.word()
	case unicode.IsSpace(c) || strings.ContainsRune("/-.:", c):
		s.out = append(s.out, Inline{Text: s.text[s.pos : s.pos+size]})
		s.pos += size
	default:
		s.keep(size)
	}
}

// word reads an address, or else a run of letters and digits.
func (s *scanner) word() {
	size := s.addressSize()
	if size > 0 {
		s.add(Inline{Kind: Address, Text: escapedMark.ReplaceAllString(s.text[s.pos:s.pos+size], "$1")}, size)
		return
	}
	// A run ends where the script changes, since an address may follow Chinese with no space.
	cased := isCasedOrDigit(s.charAt(s.pos))
	rest := strings.TrimLeftFunc(s.text[s.pos:], func(c rune) bool {
		return c != placeholder && isLetterOrDigit(c) && isCasedOrDigit(c) == cased
	})
	s.keep(len(s.text) - len(rest) - s.pos)
}

// add shows inline in place of the next size bytes.
func (s *scanner) add(inline Inline, size int) {
	s.out = append(s.out, inline)
	s.pos += size
	s.contentEnd = s.pos
}

// keep shows the next size bytes as they are.
func (s *scanner) keep(size int) { s.add(Inline{Text: s.text[s.pos : s.pos+size]}, size) }

// charAt returns the character that starts at i, or a space past the end.
func (s *scanner) charAt(i int) rune {
	if i >= len(s.text) {
		return ' '
	}
	c, _ := utf8.DecodeRuneInString(s.text[i:])
	return c
}

// lastChar returns a space for an empty text.
func lastChar(text string) rune {
	if text == "" {
		return ' '
	}
	c, _ := utf8.DecodeLastRuneInString(text)
	return c
}

func isMark(c rune) bool { return c == '*' || c == '_' || c == '~' }

func isLetterOrDigit(c rune) bool {
	return unicode.IsLetter(c) || unicode.IsDigit(c) || c == placeholder
}

// isCasedOrDigit leaves out the scripts without capitals, such as Chinese, Thai
// and Arabic, in which a formatted word need not have spaces around it.
func isCasedOrDigit(c rune) bool {
	return unicode.IsUpper(c) || unicode.IsLower(c) || unicode.IsDigit(c)
}
