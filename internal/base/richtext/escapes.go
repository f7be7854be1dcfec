package richtext

import (
	"html"
	"regexp"
	"strings"
	"unicode"
)

const (
	punctuation   = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
	entityPattern = `&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[A-Za-z][A-Za-z\d]{1,31});`
)

var (
	entity         = regexp.MustCompile(`^` + entityPattern)
	escapeOrEntity = regexp.MustCompile(`\\[[:punct:]]|` + entityPattern)
	// The sanitizer writes the tag's first character as "&lt;".
	breakTag        = regexp.MustCompile(`(?i)(?:<|&lt;)/?br ?/?> *\n?`)
	escapedBreakTag = regexp.MustCompile(`(?i)&lt;/?br ?/?> *\n?`)
	// A path has a lone backslash before a name, after a drive or dots, or before a file pattern, or is a server's name.
	path = regexp.MustCompile(
		`(?:^|[^\\])\\[\pL\d]|(?:\b[A-Za-z]:|^\.\.?|¯)\\(?:$|[^\\])|[\pL\d]\\\*\.[\w*]|^[^\w\\]*\\\\[\pL\d][^\\]*$`)
)

// ResolveEscapedBreaks turns the <br> tags of sanitized Markdown into line
// breaks. It leaves those in code, which the sanitizer does not escape.
func ResolveEscapedBreaks(markdown string) string { return resolveBreaks(markdown, escapedBreakTag) }

// resolveBreaks leaves a tag that has a backslash before it.
func resolveBreaks(text string, tags *regexp.Regexp) string {
	var out strings.Builder
	done := 0
	for _, tag := range tags.FindAllStringIndex(text, -1) {
		if lastChar(text[:tag[0]]) != '\\' {
			out.WriteString(strings.TrimRight(text[done:tag[0]], " ") + "\n")
			done = tag[1]
		}
	}
	return out.String() + text[done:]
}

func (s *scanner) backslash() {
	next := s.charAt(s.pos + 1)
	// The sanitizer writes "]\(" and "]\:" to keep text from being a link.
	breaksLink := lastChar(s.text[:s.pos]) == ']' && (next == '(' || next == ':')
	switch {
	case !breaksLink && s.isInPath():
		s.keep(1)
	case next == '\n':
		s.pos++
	case strings.ContainsRune(punctuation, next):
		s.add(Inline{Text: string(next)}, 2)
	default:
		s.keep(1)
	}
}

// isInPath reports whether the current word is a Windows path or the like, in which a backslash escapes nothing.
func (s *scanner) isInPath() bool {
	if s.pos >= s.wordEnd {
		inWord := func(c rune) bool { return !unicode.IsSpace(c) }
		start := len(strings.TrimRightFunc(s.text[:s.pos], inWord))
		s.wordEnd = len(s.text) - len(strings.TrimLeftFunc(s.text[s.pos:], inWord))
		s.inPath = path.MatchString(s.text[start:s.wordEnd])
	}
	return s.inPath
}

func (s *scanner) entity() {
	name := entity.FindString(s.text[s.pos:])
	if name == "" {
		s.keep(1)
		return
	}
	s.add(Inline{Text: decode(name)}, len(name))
}

// decode leaves an unknown entity as it is, even if a known name starts it, as in "&notes;".
func decode(entity string) string {
	decoded := html.UnescapeString(entity)
	if decoded != ";" && strings.HasSuffix(decoded, ";") {
		return entity
	}
	return decoded
}

func unescapeURL(destination string) string {
	return escapeOrEntity.ReplaceAllStringFunc(destination, func(match string) string {
		if match[0] == '\\' {
			return match[1:]
		}
		return decode(match)
	})
}
