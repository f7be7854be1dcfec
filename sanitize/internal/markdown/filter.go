// Package markdown makes streamed Markdown safe to render: no raw HTML, and no
// link or image whose URL the caller refuses.
//
// A Filter's output only grows, does not depend on how the input was split, and
// is safe wherever it stands, under CommonMark with or without GFM tables.
//
// Three rules keep it so. The scanner's state describes its output, never its
// input, so whatever an edit produces is scanned again. Text is passed as code
// only when every dialect must read it as code. Syntax that might be a link or
// a tag, depending on the dialect or on a later edit, is escaped, which renders
// the same.
package markdown

import (
	"bytes"
	"slices"
	"strings"
)

// Limits on how far the filter reads ahead, and so on how long text is held back.
const (
	maxLabel = 300 // a link's label or title
	maxSpan  = 512 // from unsafe syntax to the backtick that makes it code
	maxTag   = 100 // from "a<b" to the proof that it is no tag
	maxGap   = 64  // white space inside a link
)

// An Edit is a kind of change that a Filter makes.
type Edit int

// The edits.
const (
	LinkReduced Edit = iota
	ImageReduced
	DefinitionRemoved
	HTMLEscaped
	SyntaxEscaped
)

// A Judge decides which URLs may stay, and hears of each edit.
type Judge interface {
	Allows(url string, image bool) bool
	Edited(Edit)
}

// A Filter sanitizes one text. It is not safe for concurrent use.
type Filter struct {
	judge Judge

	in      []byte // in[pos:] is not scanned yet
	pos     int
	retryAt int  // unscanned bytes needed before a stalled scan is tried again
	final   bool // no more input is coming
	afterCR bool

	out   []byte
	taken int

	state
	unclassified state  // as it was before the current line was classified
	held         []mark // open brackets that can still be removed
	spliced      bool   // text was just cut out before in[pos]
	codeEnd      int    // output up to here is known to be in a code span

	labels map[string]labelUse
	// sawReference means that the text has a label that a later definition could refer to.
	sawReference bool
}

// New returns a Filter for a new text.
func New(judge Judge) *Filter {
	return &Filter{judge: judge, state: state{headEnd: -1}}
}

// Clean sanitizes a whole text.
func Clean(text string, judge Judge) string {
	f := New(judge)
	f.Write(text)
	f.Flush()
	if revised, ok := f.Revised(); ok {
		return revised
	}
	return string(f.out)
}

// Write adds text, which must be whole UTF-8 characters.
func (f *Filter) Write(text string) {
	// Small pieces keep the unscanned input short, and so cheap to edit.
	const piece = 512
	for text != "" {
		n := min(len(text), piece)
		f.queue(text[:n])
		text = text[n:]
		if len(f.in)-f.pos >= f.retryAt {
			f.scan()
		}
	}
}

// Flush decides everything that is held back, as at the end of the text. More
// may be written afterwards if it starts with a blank line.
func (f *Filter) Flush() {
	if f.afterCR {
		f.afterCR = false
		f.in = append(f.in, '\n')
	}
	f.final = true
	f.scan()
	f.final = false
	f.held = f.held[:0]
	f.breakDelimiterRow()
	f.guarded = false
}

// Take returns the output that has become final since the last call. It is
// valid until the next Write or Flush.
func (f *Filter) Take() []byte {
	end := len(f.out)
	at := &f.state
	if len(f.held) > 0 {
		end = f.held[0].start
		at = &f.held[0].before
	}
	if at.guarded && (at.headEnd < 0 || at.headEnd == end) {
		end = at.lineStart
	}
	if end <= f.taken {
		return nil
	}
	fresh := f.out[f.taken:end]
	f.taken = end
	return fresh
}

// MayRevise reports whether Revised could change the output so far, whatever follows.
func (f *Filter) MayRevise() bool { return f.sawReference }

// Revised returns the flushed text with its references to removed definitions
// reduced to their labels, if it has any. The stream itself cannot do that for
// a reference that comes before its definition, and leaves it as inert text.
func (f *Filter) Revised() (string, bool) {
	var again *Filter
	for label, use := range f.labels {
		if use.isUndefined() {
			if again == nil {
				again = New(f.judge)
			}
			again.note(label, removed)
		}
	}

	if again == nil {
		return "", false
	}
	again.Write(string(f.out))
	again.Flush()
	return string(again.out), !bytes.Equal(again.out, f.out)
}

// queue appends to the input. A lone CR ends a line for some renderers only, so
// it becomes LF.
func (f *Filter) queue(text string) {
	if f.pos == len(f.in) {
		f.in = f.in[:0]
		f.pos = 0
	}

	if !f.afterCR && strings.IndexByte(text, '\r') < 0 {
		f.in = append(f.in, text...)
		return
	}

	for i := range len(text) {
		c := text[i]
		if f.afterCR && c == '\n' {
			f.in = append(f.in, '\r')
		} else if f.afterCR {
			f.in = append(f.in, '\n')
		}
		f.afterCR = c == '\r'
		if !f.afterCR {
			f.in = append(f.in, c)
		}
	}
}

func (f *Filter) scan() {
	f.retryAt = 0
	for f.pos < len(f.in) {
		f.expireMarks()
		if !f.step(f.in[f.pos:]) {
			// Backing off keeps the rereading of a long URL linear.
			waiting := len(f.in) - f.pos
			if waiting > maxLabel {
				f.retryAt = waiting + waiting/16
			}
			break
		}
	}
	f.expireMarks()
}

// step passes or edits what rest starts with. Like every method that it calls
// for that, it reports false if it needs more input first.
func (f *Filter) step(rest []byte) bool {
	c := rest[0]
	if f.spliced {
		f.spliced = false
		if f.keepApart(c) {
			return true
		}
	}

	if isNewline(c) {
		f.endLine(newlineLen(rest))
		return true
	}

	if f.headEnd < 0 {
		if isMarkup[c] {
			f.emit(runOf(rest, isMarkup))
			return true
		}
		f.classifyLine()
	}

	switch {
	case f.kind == codeLine:
		f.emit(runOf(rest, isInLine))
		return true
	case isOrdinary[c]:
		f.emit(runOf(rest, isOrdinary))
		return true
	case c == '`':
		return f.backticks(rest)
	case c == '|':
		f.pipe(len(f.out))
	case len(f.out) < f.codeEnd:
	case c == '\\':
		return f.backslash(rest)
	case c == '<':
		return f.angle(rest)
	case c == ']':
		return f.closeBracket(rest)
	default:
		return f.openBracket(rest)
	}
	f.emit(1)
	return true
}

// keepApart stops the two sides of a cut from joining into syntax whose first
// half was judged with something else after it.
func (f *Filter) keepApart(next byte) bool {
	last := f.last()
	switch {
	case last == ']' && (next == '(' || next == ':'):
		f.replace(0, `\`)
	case last == '`' && next == '`' && f.headEnd >= 0:
		f.replace(0, " ")
	default:
		return false
	}
	return true
}

func (f *Filter) emit(n int) {
	if cap(f.out)-len(f.out) < n {
		f.out = slices.Grow(f.out, len(f.out)+n+64) // append alone would copy more often
	}
	f.out = append(f.out, f.in[f.pos:f.pos+n]...)
	f.pos += n
}

// replace puts text in place of the next n bytes of input.
func (f *Filter) replace(n int, text string) {
	f.pos += n
	short := len(text) - f.pos
	if short > 0 {
		room := short + len(f.in)
		f.in = slices.Insert(f.in, 0, make([]byte, room)...)
		f.pos += room
	}
	f.pos -= len(text)
	copy(f.in[f.pos:], text)
}

// escape is replace for syntax that is to become text.
func (f *Filter) escape(n int, text string, edit Edit) bool {
	f.replace(n, text)
	f.judge.Edited(edit)
	return true
}

// last returns the last byte of output, or LF at the start.
func (f *Filter) last() byte {
	if len(f.out) == 0 {
		return '\n'
	}
	return f.out[len(f.out)-1]
}

// needsInput reports whether rest[i] is yet to come.
func (f *Filter) needsInput(rest []byte, i int) bool { return i >= len(rest) && !f.final }
