package markdown

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/util"
)

// labelUse is what the text has done with a reference label.
type labelUse uint8

const (
	usedByImage labelUse = 1 << iota
	defined
	definedAsPage // its URL is good for a link, but not for an image
	removed
)

func (u labelUse) isUndefined() bool { return u&(removed|defined) == removed }

// labelKey is the same for labels that match, also across lines of a quote.
func labelKey(label []byte) string {
	return strings.Map(func(r rune) rune {
		if r <= ' ' || r == '>' || r == '\\' || r == '\uFFFD' {
			return -1
		}
		return r
	}, util.ToLinkReference(label))
}

func (f *Filter) note(key string, use labelUse) {
	if f.labels == nil {
		f.labels = map[string]labelUse{}
	}
	f.labels[key] |= use
}

// admitImageLabel reports whether the label that ends here may stand, given
// that an image may refer to it.
func (f *Filter) admitImageLabel() bool {
	if !f.sawImage || f.labelStart < 2 || !oneOf(f.out[f.labelStart-2], "!]") {
		return true
	}
	key := labelKey(f.out[f.labelStart:])
	if key == "" {
		return true // never defined
	}
	f.note(key, usedByImage)
	return f.labels[key]&definedAsPage == 0
}

// reference handles a "]" with no destination after it.
func (f *Filter) reference(rest []byte) bool {
	m := f.opener()
	f.sawReference = f.sawReference || m != nil && f.span == 0
	if m != nil && len(f.labels) > 0 {
		label := f.out[m.label:]
		n := 1
		if at(rest, 1) == '[' {
			window := upTo(rest[2:], maxLabel)
			end := bytes.IndexAny(window, "[]\n")
			if end < 0 && len(window) < maxLabel && !f.final {
				return false
			}
			if end >= 0 && window[end] == ']' {
				n = end + 3
				if end > 0 {
					label = window[:end]
				}
			}
		}
		use := f.labels[labelKey(label)]
		isReduced := n == 1 && f.needsBrackets(m)
		dangling := use.isUndefined() && f.span == 0 && !isReduced
		pageAsImage := use&definedAsPage != 0 && f.open.images&1 == 1 && n > 1
		if dangling || pageAsImage {
			return f.unlessCode(rest, func() { f.reduce(n) })
		}
	}
	if f.admitImageLabel() {
		return f.emitClose(1)
	}

	return f.unlessCode(rest, func() {
		if f.opener() != nil {
			f.reduce(1)
		} else {
			f.escape(1, "[]", ImageReduced) // no label has a bracket in it
		}
	})
}

// mayFollowTitle reports whether the output may end in a definition's title,
// after which goldmark starts another definition on the same line.
func (f *Filter) mayFollowTitle() bool {
	if !f.defines {
		return false
	}
	before := bytes.TrimRight(f.out[max(len(f.out)-maxGap, 0):], " \t")
	return len(before) == 0 || oneOf(before[len(before)-1], `"')`)
}

// definition handles the "]:" after a label that starts a line.
func (f *Filter) definition(rest []byte) bool {
	t := f.readDefinition(rest)
	if t.shape == incomplete {
		return false
	}

	label := f.out[f.labelStart:]
	key := labelKey(label)
	url := t.url()
	// In the middle of a paragraph, "[INFO]: started" defines nothing.
	certain := (f.mayDefine || f.ambiguous) && !t.wrapped
	hasScheme := bytes.IndexByte(t.dest, ':') > 0
	midParagraph := !f.mayDefine && !f.ambiguous && !t.wrapped
	switch {
	case t.shape == prose, t.shape == whole && midParagraph && !hasScheme && isInert(t.dest):
		return f.emitClose(1)
	case t.shape != whole:
	case f.judge.Allows(url, f.labels[key]&usedByImage != 0):
		if key == "" || bytes.IndexByte(label, '`') >= 0 {
			break // a reference to it could swallow the start of a code span
		}
		dest := neutralized(t.dest)
		if dest != string(t.dest) || bytes.IndexByte(rest[:t.destEnd], '\n') >= 0 {
			return f.escape(t.destEnd, "]: "+dest, SyntaxEscaped)
		}
		if !t.wrapped && neutralized(t.title) == string(t.title) {
			return f.goodDefinition(key, url, t.end)
		}
		return f.escape(t.end, string(rest[:t.destEnd])+" "+neutralized(t.title), SyntaxEscaped)
	case f.opener() != nil && t.looksLikeURL() && (certain || hasScheme && t.dest[0] != '['):
		m := f.opener()
		if t.end < len(rest) && m.start == m.before.lineStart {
			t.end += newlineLen(rest[t.end:])
		}
		f.note(key, removed)
		f.cutFrom(m, t.end, "", DefinitionRemoved)
		return true
	}
	return f.escape(1, `]\`, SyntaxEscaped)
}

func (f *Filter) goodDefinition(key, url string, n int) bool {
	f.note(key, defined)
	if !f.judge.Allows(url, true) {
		f.note(key, definedAsPage)
	}
	// A title on the next line may hide backticks and brackets.
	f.spansUnsure = true
	f.defines = true
	return f.emitClose(n)
}
