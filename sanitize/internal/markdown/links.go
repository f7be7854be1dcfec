package markdown

import "bytes"

const maxBrackets = 64

// brackets is the stack of open brackets, with a bit for each that opens an image.
type brackets struct {
	depth  int
	images uint64
}

// A mark is an open bracket that has not been sent.
type mark struct {
	start  int // the offset of the "[" or "!["
	label  int // the offset of the text after it
	depth  int
	before state
}

// expireMarks gives up on brackets that have held text back for too long.
func (f *Filter) expireMarks() {
	for len(f.held) > 0 && len(f.out)-f.held[0].label > maxLabel {
		f.held = f.held[1:]
	}
}

// openBracket handles a "[" or a "!".
func (f *Filter) openBracket(rest []byte) bool {
	n := 1
	image := f.last() == '!' && !f.endsInEscape()
	if rest[0] == '!' {
		if f.needsInput(rest, 1) {
			return false
		}
		if at(rest, 1) != '[' {
			f.emit(1)
			return true
		}
		n = 2
		image = true
	}
	if f.mayCut() && f.open.depth < maxBrackets {
		f.held = append(f.held, mark{
			start:  len(f.out),
			label:  len(f.out) + n,
			depth:  f.open.depth + 1,
			before: f.checkpoint(),
		})
	}

	f.inDefLabel = n == 1 && (f.startsLine() || f.mayFollowTitle())
	f.mayDefine = f.mayDefine || f.inDefLabel && f.kind == firstLine
	f.open = brackets{depth: f.open.depth + 1, images: f.open.images << 1}
	if image {
		f.open.images |= 1
	}

	f.sawBracket = true
	f.sawImage = f.sawImage || image
	f.spansUnsure = f.spansUnsure || f.open.depth > maxBrackets
	f.emit(n)
	f.labelStart = len(f.out)
	return true
}

// endsInEscape reports whether a backslash surely escapes the last byte of output.
func (f *Filter) endsInEscape() bool { return endsInOneBackslash(f.out[:len(f.out)-1]) }

// mayCloseImage reports whether any renderer could take the next "]" for the end of an image's label.
func (f *Filter) mayCloseImage() bool {
	unsure := f.spansUnsure || f.crossed || f.ambiguous || f.span > 0 || f.open.depth == 0
	return f.open.images&1 == 1 || unsure && f.sawImage
}

// opener returns the mark that the next "]" closes, or nil if that bracket has been sent.
func (f *Filter) opener() *mark {
	n := len(f.held)
	if n > 0 && f.held[n-1].depth == f.open.depth {
		return &f.held[n-1]
	}
	return nil
}

func (f *Filter) closeBracket(rest []byte) bool {
	next := at(rest, 1)
	switch {
	case f.needsInput(rest, 1):
		return false
	case next == '(' && f.sawBracket:
		return f.inlineLink(rest)
	case next == ':' && f.inDefLabel:
		return f.definition(rest)
	}
	return f.reference(rest)
}

// emitClose emits a "]" and the inert text after it, n bytes in all.
func (f *Filter) emitClose(n int) bool {
	if f.opener() != nil {
		f.held = f.held[:len(f.held)-1]
	}
	f.open = brackets{depth: max(f.open.depth-1, 0), images: f.open.images >> 1}
	f.labelStart = 0
	f.inDefLabel = false
	f.emitInert(n)
	return true
}

func (f *Filter) emitInert(n int) {
	f.emit(n)
	if f.span > 0 && bytes.IndexByte(f.out[len(f.out)-n:], '|') >= 0 {
		f.crossed = true
	}
}

func (f *Filter) inlineLink(rest []byte) bool {
	t := f.readLink(rest)
	switch {
	case t.shape == incomplete:
		return false
	case t.shape == prose:
		return f.reference(rest)
	case t.shape == whole && f.judge.Allows(t.url(), f.mayCloseImage()):
		return f.goodLink(rest, &t)
	case t.shape == doubtful || f.open.depth == 0 || f.isIndexOrCall(&t):
		return f.unlessCode(rest, func() { f.escape(1, `]\`, SyntaxEscaped) })
	}
	return f.unlessCode(rest, func() { f.reduce(t.end) })
}

func (f *Filter) goodLink(rest []byte, t *target) bool {
	dest := neutralized(t.dest)
	title := neutralized(t.title)
	if t.wrapped || dest != string(t.dest) || title != string(t.title) {
		if title != "" {
			title = " " + title
		}
		return f.unlessCode(rest, func() { f.escape(t.end, "]("+dest+title+")", SyntaxEscaped) })
	}
	// A table may cut the link at a pipe, which leaves its label as a reference.
	if bytes.IndexByte(rest[:t.end], '|') >= 0 && !f.admitImageLabel() {
		return f.unlessCode(rest, func() { f.reduce(t.end) })
	}

	inURL := f.endsInBareURL() && f.opener() == nil
	f.emitClose(t.end)
	if !inURL {
		f.forgetWord()
	}
	return true
}

// reduce turns a link into its label. The link ends n bytes into the input.
func (f *Filter) reduce(n int) {
	edit := LinkReduced
	if f.open.images&1 == 1 {
		edit = ImageReduced
	}
	m := f.opener()
	// A label keeps both brackets if the first has been sent, or if it needs them.
	if m == nil || n > 1 && f.needsBrackets(m) {
		f.escape(n, "]", edit)
		return
	}
	f.cutFrom(m, n, string(f.out[m.label:]), edit)
}

// cutFrom puts text in place of everything from the last mark to n bytes into the input.
func (f *Filter) cutFrom(m *mark, n int, text string, edit Edit) {
	f.out = f.out[:m.start]
	f.state = m.before
	f.spliced = true
	f.codeEnd = 0
	f.held = f.held[:len(f.held)-1]
	f.escape(n, text, edit)
}
