package markdown

import (
	"bytes"
	"html"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A shape is what the text after "](" or "]:" turns out to be.
type shape int

const (
	incomplete shape = iota // more input is needed
	whole                   // a destination, perhaps with a title
	cutShort                // the text ends inside it
	prose                   // no link, whatever is edited after it
	doubtful                // no link as it stands
)

// A target is the destination and title of a link or definition.
type target struct {
	shape      shape
	dest       []byte // with its angle brackets, if any
	title      []byte // with its quotes
	destEnd    int
	end        int
	wrapped    bool // it runs over a line's end
	unbalanced bool
}

// readLink reads the "](destination title)" that starts rest.
func (f *Filter) readLink(rest []byte) target {
	var t target
	i := t.skipGap(rest, 2)
	i = t.readDest(rest, i, true)
	if i >= 0 {
		i = t.skipGap(rest, i)
	}

	if i >= 0 && i > t.destEnd && oneOf(at(rest, i), `"'(`) {
		i = t.readTitle(rest, i)
		if i >= 0 {
			i = t.skipGap(rest, i)
		}
	}

	switch {
	case i < 0:
		t.shape = doubtful
	case f.needsInput(rest, i):
	case i == len(rest):
		t.shape = cutShort
		t.end = i
	case rest[i] == ')':
		t.shape = whole
		t.end = i + 1
	default:
		t.shape = f.proseOrDoubtful(&t, rest[i:])
	}
	return t
}

// readDefinition reads the "]: destination title" that starts rest.
func (f *Filter) readDefinition(rest []byte) target {
	var t target
	i := t.readDest(rest, t.skipGap(rest, 2), false)
	skipBlanks := func() { i += runOf(upTo(rest[i:], maxGap), isBlank) }
	if i >= 0 {
		skipBlanks()
	}

	if i > t.destEnd && oneOf(at(rest, i), `"'(`) {
		i = t.readTitle(rest, i)
		if t.title != nil {
			skipBlanks()
		} else if f.final {
			i = -1
		}
	}

	switch {
	case i < 0:
		t.shape = doubtful
	case f.needsInput(rest, i):
	case i < len(rest) && !isNewline(rest[i]):
		t.shape = f.proseOrDoubtful(&t, rest[i:])
	case len(t.dest) > 0:
		t.shape = whole
		t.end = i
	case bytes.IndexByte(rest[:i], '>') < 0:
		t.shape = prose
	default:
		t.shape = doubtful
	}
	return t
}

// proseOrDoubtful judges a destination followed by text that no link can have there.
func (f *Filter) proseOrDoubtful(t *target, after []byte) shape {
	if !utf8.FullRune(after) && !f.final {
		return incomplete
	}
	r, _ := utf8.DecodeRune(after)
	if t.wrapped || t.title != nil || !isInert(t.dest) || !unicode.IsGraphic(r) || unicode.IsSpace(r) ||
		strings.ContainsRune("\"'()[]<!`\\", r) {
		return doubtful
	}
	return prose
}

// skipGap passes white space with at most one line ending, and the quote markers after that.
func (t *target) skipGap(b []byte, i int) int {
	i += runOf(upTo(b[i:], maxGap), isBlank)
	if isNewline(at(b, i)) {
		t.wrapped = true
		i += newlineLen(b[i:])
		for end := i + maxGap; i < end && oneOf(at(b, i), " \t>"); {
			i++
		}
	}
	return i
}

// readDest returns the end of the destination at b[start], or -1 if it is malformed.
func (t *target) readDest(b []byte, start int, inParens bool) int {
	const maxParens = 32
	if isBlank[at(b, start)] {
		return -1 // the gap before it was too long to read
	}

	bracketed := at(b, start) == '<'
	i := start
	depth := 0
scan:
	for ; i < len(b); i++ {
		c := b[i]
		switch {
		case c == '\\' && isPunct[at(b, i+1)]:
			i++
		case bracketed && c == '>':
			i++
			break scan
		case depth > maxParens, bracketed && (isNewline(c) || c == '<' && i > start):
			return -1
		case bracketed:
		case isBlank[c] || isNewline(c) || c == ')' && depth == 0 && inParens:
			break scan
		case c == '(':
			depth++
		case c == ')':
			depth--
			t.unbalanced = t.unbalanced || depth < 0
		}
	}
	t.dest = b[start:i]
	t.destEnd = i
	t.unbalanced = t.unbalanced || depth != 0
	return i
}

// readTitle returns the end of the title at b[start], or -1 if it is malformed or too long.
func (t *target) readTitle(b []byte, start int) int {
	closer := b[start]
	if closer == '(' {
		closer = ')'
	}

	for i := start + 1; i < start+maxLabel; i++ {
		c := at(b, i)
		switch {
		case i >= len(b):
			return len(b)
		case c == '\\' && isPunct[at(b, i+1)]:
			i++
		case c == closer:
			t.title = b[start : i+1]
			return i + 1
		case c == b[start], c == '\n' && isNewline(at(b, i+1)):
			return -1
		case c == '\n':
			t.wrapped = true
		}
	}
	return -1
}

var (
	entity         = regexp.MustCompile(`&#?\w+;`)
	escapeOrEntity = regexp.MustCompile(`\\[[:punct:]]|&#?\w+;`)
	// A match of two bytes or less is syntax. The longer one is a query key, as in "&ids[]=1".
	liveSyntax = regexp.MustCompile("\\w\\[\\w*\\]=|\\\\[[:punct:]]|[<`\\[\\]\r\n]")
)

// url returns the URL that the destination stands for, or "" if renderers may read it differently.
func (t *target) url() string {
	url := string(t.dest)
	bracketed := at(t.dest, 0) == '<'
	if t.unbalanced || bracketed && !strings.HasSuffix(url, ">") {
		return ""
	}
	if bracketed {
		url = strings.TrimSuffix(url[1:], ">")
	}
	if !strings.ContainsAny(url, `\&`) && !bracketed {
		return url
	}

	decoded := escapeOrEntity.ReplaceAllStringFunc(url, func(s string) string {
		if s[0] == '\\' {
			return s[1:]
		}
		return html.UnescapeString(s)
	})
	if entity.MatchString(decoded) || bracketed && (decoded != url || !isInert([]byte(url))) {
		return ""
	}
	return decoded
}

// isInert reports whether b means nothing to the inline scanner.
func isInert(b []byte) bool { return !bytes.ContainsAny(b, "[]<`\\\r\n") }

// neutralized returns a good destination or its title with the same meaning, on one
// line, and with nothing that is syntax to a renderer that sees no link here.
func neutralized(b []byte) string {
	if isInert(b) || at(b, 0) == '<' {
		return string(b)
	}
	return liveSyntax.ReplaceAllStringFunc(string(b), func(s string) string {
		if spelled, ok := spellings[s[len(s)-1]]; ok {
			return spelled
		}
		return s
	})
}

var spellings = map[byte]string{'<': "&lt;", '`': "&#96;", '[': "&#91;", ']': "&#93;", '\r': "", '\n': " "}
