package richtext

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	urlStart    = regexp.MustCompile(`^(?i:https?://|www\.)[\pL\d]`)
	email       = regexp.MustCompile(`^[A-Za-z\d](?:[\w.+-]|\\_){0,63}@[A-Za-z\d-]{1,63}(?:\.[A-Za-z\d-]{1,63}){1,8}`)
	escapedMark = regexp.MustCompile(`\\([*_~])`)
)

// addressSize measures the URL or e-mail address that starts here, if one does.
func (s *scanner) addressSize() int {
	rest := s.text[s.pos:]
	switch {
	case s.inLabel:
		return 0
	case urlStart.MatchString(rest):
		return s.urlSize()
	case isCasedOrDigit(lastChar(strings.TrimRight(s.text[:s.pos], "*_~.+-"))):
		return 0 // the end of a masked address is not one
	}
	return len(email.FindString(rest))
}

// urlSize leaves out the punctuation after a URL, and the marks that close formatting around it.
func (s *scanner) urlSize() int {
	end := s.pos
	depth := 0
	for i := s.pos; !s.endsURL(i); {
		c, size := utf8.DecodeRuneInString(s.text[i:])
		switch {
		case isMark(c):
			r := s.runAt(i)
			if s.canClose(r) && s.findOpener(r, r.size()) >= 0 {
				return end - s.pos
			}
			size = r.size()
		case c == '\\':
			size = 2
		case c == '(', c == '[':
			depth++
		case c == ')', c == ']':
			depth--
		}
		if depth < 0 {
			break
		}
		i += size
		if !strings.ContainsRune(".,:;!?'*", c) {
			end = i
		}
	}
	return end - s.pos
}

func (s *scanner) endsURL(i int) bool {
	c := s.charAt(i)
	if c == '\\' {
		return !isMark(s.charAt(i + 1))
	}
	return unicode.IsSpace(c) || c == placeholder ||
		strings.ContainsRune("<>`\"“”，。、；：！？（）", c) || strings.HasPrefix(s.text[i:], "&lt;")
}
