package markdown

import "bytes"

const (
	maxNesting = 16
	quote      = 0 // in blocks.containers
)

type lineKind uint8

const (
	blankLine     lineKind = iota // or a rule, an underline, an empty item
	codeLine                      // inside a fenced or indented code block
	fenceLine                     // opens a fence, unless a backtick follows
	headingLine                   // starts with #
	firstLine                     // of a paragraph
	continuedLine                 // of a paragraph or table
)

// blocks is CommonMark's block structure between two lines.
type blocks struct {
	containers [maxNesting]uint8 // quote, or the width of a list item's indent
	depth      int
	fence      byte // the character of the open fence
	fenceLen   int
	paragraph  bool
	table      bool // the paragraph has a delimiter row
	defines    bool // the paragraph has a link definition
	afterBlank bool

	// Renderers may disagree about the structure, so nothing counts as code. They
	// agree again at the next unindented block, unless one may be in a fence.
	ambiguous      bool
	ambiguousFence bool
}

// A cursor walks the start of a line by columns.
type cursor struct {
	line []byte
	i    int
	col  int
}

// indent measures the white space ahead, up to a little more than any rule asks about.
func (c cursor) indent() int {
	start := c.col
	c.skip(32)
	return c.col - start
}

// skip passes up to n columns of white space, which may end inside a tab.
func (c *cursor) skip(n int) {
	for ; n > 0 && isBlank[at(c.line, c.i)]; n-- {
		c.col++
		if c.line[c.i] == ' ' || c.col%4 == 0 {
			c.i++
		}
	}
}

func (c *cursor) take(n int) {
	c.i += n
	c.col += n
}

// text returns what follows the white space ahead.
func (c cursor) text() []byte { return c.line[c.i+runOf(c.line[c.i:], isBlank):] }

func (c *cursor) takeQuote() bool {
	if c.indent() > 3 || at(c.text(), 0) != '>' {
		return false
	}
	c.skip(3)
	c.take(1)
	c.skip(1)
	return true
}

// advance moves past one line, and returns its kind and where its content starts.
func (b *blocks) advance(line []byte) (lineKind, int) {
	if b.ambiguous && !b.ambiguousFence && b.afterBlank && len(line) > 0 && !isBlank[line[0]] {
		*b = blocks{}
	}
	b.afterBlank = allBlank(line)
	c := cursor{line: line}
	kind := b.classify(&c)
	if kind != continuedLine {
		b.paragraph = kind == firstLine
		b.table = false
		b.defines = false
	}

	if b.ambiguous {
		b.ambiguousFence = b.ambiguousFence || b.fence != 0 ||
			bytes.Contains(line, []byte("```")) || bytes.Contains(line, []byte("~~~"))
		kind = continuedLine
		if b.afterBlank {
			kind = blankLine
		}
	}
	return kind, len(line) - len(c.text())
}

func (b *blocks) classify(c *cursor) lineKind {
	matched := b.enterContainers(c)
	if b.fence != 0 && matched == b.depth {
		n := repeats(c.text(), b.fence)
		if n >= b.fenceLen && c.indent() < 4 && allBlank(c.text()[n:]) {
			b.fence = 0
		}
		return codeLine
	}

	b.fence = 0
	inParagraph := b.paragraph
	for {
		text := c.text()
		interrupts := inParagraph && matched == b.depth
		kind := firstLine
		switch {
		case len(text) == 0:
			kind = blankLine
		case c.indent() > 3 && inParagraph:
			b.ambiguous = b.ambiguous || b.table
		case c.indent() > 3:
			kind = codeLine
		case interrupts && isUnderline(text):
			kind = blankLine
			b.ambiguous = b.ambiguous || b.table || b.defines
		case isRule(text):
			kind = blankLine
		case isHeading(text):
			kind = headingLine
		case b.opensFence(text):
			kind = fenceLine
		default:
			if width, ok := b.takeMarker(c, interrupts); ok {
				if matched == maxNesting {
					b.ambiguous = true
					return firstLine
				}
				b.containers[matched] = width
				matched++
				b.depth = matched
				inParagraph = false
				continue
			}
		}
		if kind == firstLine && inParagraph {
			b.ambiguous = b.ambiguous || b.table && matched < b.depth
			return continuedLine
		}
		b.depth = matched
		return kind
	}
}

// enterContainers passes the prefixes of the open containers, and counts those that go on.
func (b *blocks) enterContainers(c *cursor) int {
	for i, width := range b.containers[:b.depth] {
		switch {
		case width == quote:
			if !c.takeQuote() {
				return i
			}
		case c.indent() >= int(width) || len(c.text()) == 0:
			c.skip(int(width))
		default:
			return i
		}
	}
	return b.depth
}

// takeMarker passes the marker of a new quote or list item.
func (b *blocks) takeMarker(c *cursor, interrupts bool) (width uint8, ok bool) {
	if c.takeQuote() {
		return quote, true
	}
	text := c.text()
	number := runOf(text, isDigit)
	isBullet := number == 0 && oneOf(text[0], "-+*")
	isOrdinal := number > 0 && number < 10 && oneOf(at(text, number), ".)")
	joinsText := number+1 < len(text) && !isBlank[text[number+1]]
	if (!isBullet && !isOrdinal) || joinsText {
		return 0, false
	}

	if allBlank(text[number+1:]) {
		b.ambiguous = true // renderers differ on empty items
		return 0, false
	}

	if interrupts && number > 0 && string(text[:number]) != "1" {
		b.ambiguous = b.ambiguous || b.table || b.defines || text[0] == '0'
		return 0, false
	}

	start := c.col
	c.skip(3)
	c.take(number + 1)
	tab := bytes.LastIndexByte(c.line[:len(c.line)-len(c.text())], '\t')
	unalignedTab := tab >= c.i && start%4 != 0
	if unalignedTab || (tab >= 0 && c.indent() > 3) {
		b.ambiguous = true // renderers differ on where this tab stops
	}

	if c.indent() > 4 {
		c.skip(1)
	} else {
		c.skip(4)
	}
	return uint8(c.col - start), true //nolint:gosec // at most 3+10+4
}

func (b *blocks) opensFence(text []byte) bool {
	n := repeats(text, text[0])
	if n < 3 || text[0] != '~' && (text[0] != '`' || bytes.IndexByte(text[n:], '`') >= 0) {
		return false
	}
	b.fence = text[0]
	b.fenceLen = n
	return true
}

func isUnderline(text []byte) bool {
	return oneOf(text[0], "=-") && allBlank(text[repeats(text, text[0]):])
}

func isHeading(text []byte) bool {
	n := repeats(text, '#')
	return n > 0 && n < 7 && (n == len(text) || isBlank[text[n]])
}

func isRule(text []byte) bool {
	if !oneOf(text[0], "-*_") {
		return false
	}
	marks := 0
	for _, c := range text {
		if c == text[0] {
			marks++
		} else if !isBlank[c] {
			return false
		}
	}
	return marks >= 3
}
