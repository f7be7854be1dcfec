package markdown

import "bytes"

// An answer is the outcome of reading ahead.
type answer int

const (
	wait answer = iota
	yes
	no
)

func (f *Filter) backticks(rest []byte) bool {
	n := repeats(rest, '`')
	if f.needsInput(rest, n) {
		return false
	}
	if f.span == 0 && f.endsInBareURL() {
		f.spansUnsure = true
	}
	f.emit(n)
	f.pairBackticks(n)
	return true
}

func (f *Filter) pairBackticks(n int) {
	switch f.span {
	case 0:
		f.span = n
		f.beforeSpan = f.open
		f.spanFailed = false
	case n:
		f.span = 0
		f.open = f.beforeSpan
		f.forgetWord()
		for len(f.held) > 0 && f.held[len(f.held)-1].depth > f.open.depth {
			f.held = f.held[:len(f.held)-1]
		}
	}
}

// pipe notes a "|" at out[i].
func (f *Filter) pipe(i int) {
	if f.span > 0 && !endsInOneBackslash(f.out[:i]) {
		f.crossed = true
	}
}

func endsInOneBackslash(b []byte) bool {
	return bytes.HasSuffix(b, []byte(`\`)) && !bytes.HasSuffix(b, []byte(`\\`))
}

func (f *Filter) backslash(rest []byte) bool {
	next := at(rest, 1)
	carries := f.carriesOver(rest)
	switch {
	case carries == wait:
		return false
	case carries == yes:
		return f.unlessCode(rest, func() { f.escape(0, `\`, SyntaxEscaped) })
	case next == '|' || !isPunct[next] || next == '`' && f.span > 0:
		f.emit(1)
	case next == '<' && f.endsInBareURL():
		return f.unlessCode(rest, func() { f.escape(2, "&lt;", HTMLEscaped) })
	default:
		f.spansUnsure = f.spansUnsure || next == '`' && f.endsInBareURL()
		f.emit(2)
	}
	return true
}

// carriesOver reports whether the backslash that starts rest ends its line in a
// way that makes goldmark apply it to the first character of the next.
func (f *Filter) carriesOver(rest []byte) answer {
	blanks := runOf(upTo(rest[1:], maxGap), isBlank)
	end := 1 + blanks
	dangles := isNewline(at(rest, end)) && (blanks > 1 || blanks == 0 && f.last() == '\\')
	if dangles {
		end += newlineLen(rest[end:])
	}
	switch {
	case f.needsInput(rest, end):
		return wait
	case blanks == maxGap, dangles && end < len(rest) && !isNewline(rest[end]):
		return yes
	}
	return no
}

// endsInBareURL reports whether a renderer that links bare URLs may be in one,
// and so swallow a backtick or backslash.
func (f *Filter) endsInBareURL() bool {
	for i := max(f.wordScanned, f.lineStart); i < len(f.out); i++ {
		word := f.out[:i+1]
		switch f.out[i] {
		case ' ', '\t':
			f.inBareURL = false
		case '/', '.':
			f.inBareURL = f.inBareURL || bytes.HasSuffix(word, []byte("://")) || bytes.HasSuffix(word, []byte("www."))
		}
	}
	f.wordScanned = len(f.out)
	return f.inBareURL
}

func (f *Filter) forgetWord() {
	f.wordScanned = len(f.out)
	f.inBareURL = false
}

// unlessCode makes an edit, unless rest turns out to start inside a code span.
func (f *Filter) unlessCode(rest []byte, edit func()) bool {
	n, closes := f.findCloser(rest)
	switch closes {
	case wait:
		return false
	case yes:
		f.trusted = true
		f.codeEnd = len(f.out) + n
	case no:
		f.spanFailed = true
		edit()
	}
	return true
}

// findCloser returns the offset of the backticks that end the open code span,
// if every renderer must agree on them.
func (f *Filter) findCloser(rest []byte) (int, answer) {
	table := f.blocks.table && f.kind != firstLine && f.kind != headingLine
	if f.span == 0 || f.spanFailed || f.spansUnsure || f.ambiguous || table && f.crossed || f.startsLine() {
		return 0, no
	}

	for i := 0; i < maxSpan; i++ {
		if f.needsInput(rest, i+1) {
			return 0, wait
		}
		c := at(rest, i)
		switch {
		case i == len(rest):
			return 0, no
		case c == '`':
			n := repeats(upTo(rest[i:], maxSpan), '`')
			if f.needsInput(rest, i+n) {
				return 0, wait
			}
			if n == f.span && n < maxSpan {
				return i, yes
			}
			i += n - 1
		case c == '|' && table && !endsInOneBackslash(rest[:i]),
			c == ']' && f.inDefLabel && at(rest, i+1) == ':',
			// Only a letter is sure to continue the paragraph.
			c == '\n' && (table || f.kind < firstLine || !isLetter[at(rest, i+1)]):
			return 0, no
		}
	}
	return 0, no
}
