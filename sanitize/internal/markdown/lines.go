package markdown

import (
	"bytes"
	"slices"
)

// state is what a renderer knows after reading the output so far. It is a
// plain value, so that a copy can undo the scan of a link's label.
type state struct {
	blocks blocks // before the current line

	// A line's head is its leading markup characters. They are harmless, so they
	// pass at once, and the line is classified at the first other character.
	lineStart int
	headEnd   int // -1 until then
	content   int // where the text after container markers starts
	kind      lineKind
	ambiguous bool
	guarded   bool // the line must not become a table's delimiter row

	inline
}

// inline is the state within one paragraph.
type inline struct {
	span        int      // length of the backtick run that awaits its closer
	beforeSpan  brackets // open when that run began
	spanFailed  bool     // its closer was not within reach
	crossed     bool     // a span ran over a pipe or a line's end, where a table would cut it
	trusted     bool     // something unsafe was passed as code
	spansUnsure bool     // renderers may pair the backticks differently

	open       brackets
	sawBracket bool
	sawImage   bool
	labelStart int  // just after the last bracket, if that was an opening one
	mayDefine  bool // the paragraph starts with a bracket, as definitions do
	inDefLabel bool // the last bracket opened a line
	defines    bool // a definition was passed
	keptAngle  bool // a "<" was passed as text

	wordScanned int // output before this has been searched for a bare URL
	inBareURL   bool
}

// classifyLine classifies the current line, whose head has just ended.
func (f *Filter) classifyLine() {
	f.unclassified = f.state
	next := f.blocks
	f.out = append(f.out, 'x')
	kind, content := next.advance(f.out[f.lineStart:])
	f.out = f.out[:len(f.out)-1]
	f.ambiguous = next.ambiguous
	f.enterLine(kind, content)
}

func (f *Filter) enterLine(kind lineKind, content int) {
	f.kind = kind
	f.content = f.lineStart + content
	f.headEnd = len(f.out)
	if kind == fenceLine && f.blocks.paragraph {
		f.spansUnsure = f.spansUnsure || f.span > 0 // the line may yet continue the paragraph
	} else if kind != continuedLine {
		f.inline = inline{}
		f.held = f.held[:0]
	}
	if kind == codeLine {
		return
	}

	start := f.content
	if f.ambiguous {
		start = f.lineStart
	}

	for i := start; i < len(f.out); i++ {
		switch f.out[i] {
		case '|':
			f.pipe(i)
		case '`':
			n := repeats(f.out[i:], '`')
			f.pairBackticks(n)
			i += n - 1
		}
	}
}

// endLine passes a line ending of n bytes.
func (f *Filter) endLine(n int) {
	f.breakDelimiterRow()
	line := f.out[f.lineStart:]
	next := f.blocks
	kind, content := next.advance(line)
	f.ambiguous = next.ambiguous
	if f.headEnd < 0 {
		f.enterLine(kind, content)
	}

	f.blocks = next
	switch kind {
	case continuedLine:
		f.blocks.table = f.blocks.table || mayBeDelimiterRow(line[content:])
	case firstLine:
	default:
		f.inline = inline{}
		f.held = f.held[:0]
	}

	f.blocks.defines = f.defines
	f.crossed = f.crossed || f.span > 0
	f.emit(n)
	f.lineStart = len(f.out)
	f.headEnd = -1
	f.guarded = f.trusted && f.crossed && !f.blocks.table
}

// breakDelimiterRow keeps a guarded line from turning the text above it into a
// table, whose cells would cut open a code span that has already been sent.
func (f *Filter) breakDelimiterRow() {
	if !f.guarded || f.headEnd >= 0 {
		return
	}
	line := f.out[f.lineStart:]
	next := f.blocks
	kind, content := next.advance(line)
	if kind == continuedLine && mayBeDelimiterRow(line[content:]) {
		f.out = slices.Insert(f.out, f.lineStart+content, '\\')
		f.headEnd = f.lineStart + content
		f.content = f.lineStart + content
		f.kind = kind
		f.judge.Edited(SyntaxEscaped)
	}
}

func mayBeDelimiterRow(text []byte) bool {
	return runOf(text, isDelimiterRow) == len(text) && bytes.IndexByte(text, '-') >= 0
}

// startsLine reports whether the next byte may be the first of a line's content.
func (f *Filter) startsLine() bool {
	return len(f.out) == f.content || f.ambiguous && len(f.out) == f.headEnd
}

// mayCut reports whether what comes next may be cut out. A cut right after the
// head has the line classified again, which must stay cheap.
func (f *Filter) mayCut() bool { return len(f.out) != f.headEnd || f.headEnd-f.lineStart < maxTag }

// checkpoint returns the state to go back to if what comes next is cut out.
func (f *Filter) checkpoint() state {
	if len(f.out) == f.headEnd {
		return f.unclassified
	}
	return f.state
}
