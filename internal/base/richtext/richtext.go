// Package richtext reads sanitized Markdown for display, by the rule in
// docs/ui-engine.md: a character is markup only where it is unlikely to mean
// anything else, and is otherwise shown as it was written.
//
// goldmark finds the blocks, code and links, exactly as the sanitizer expects of
// a renderer. This package may then show some of them as text, but never makes
// a link or an image out of what goldmark took for code.
//
// The browser's reader, in web/messages/richtext, has the same files and must
// give the same result. Both are tested with testdata/cases.json.
package richtext

import (
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// A BlockKind says which of a Block's fields are set.
type BlockKind int

// The kinds of Block.
const (
	Paragraph BlockKind = iota // Inlines
	Heading                    // Inlines
	Cell                       // Inlines
	CodeBlock                  // Text
	Divider                    // nothing
	Quote                      // Children
	List                       // Children, which are Items
	Item                       // Children, and its marker as Text, such as "-" or "3)"
	Table                      // Children, which are Rows, the header first
	Row                        // Children, which are Cells
)

// A Block is a part of a text that starts on a line of its own, or a table's cell.
type Block struct {
	Kind     BlockKind
	Text     string
	Inlines  []Inline
	Children []Block
}

// An InlineKind says which of an Inline's fields are set.
type InlineKind int

// The kinds of Inline.
const (
	Text    InlineKind = iota // Text, in which LF is a line break
	Code                      // Text
	Address                   // Text, a URL or e-mail address that stands for itself
	Link                      // Children, and its URL as Text
	Image                     // Children, and its URL as Text
	Bold                      // Children
	Italic                    // Children
	Struck                    // Children
)

// An Inline is a part of a paragraph, heading or cell.
type Inline struct {
	Kind     InlineKind
	Text     string
	Children []Inline
}

// A reader holds what the blocks of one text share.
type reader struct {
	source  []byte
	context parser.Context // holds the link definitions
	labels  map[string]int // how often each [label] occurs
	// sawFootnote is set once a word has ended in a literal asterisk.
	sawFootnote bool
}

// Parse reads valid UTF-8. Some inputs cost goldmark the square of their
// length, so the caller bounds it.
func Parse(markdown string) []Block {
	r := reader{source: []byte(markdown), context: parser.NewContext(), labels: countLabels(markdown)}
	return r.blocks(blockParser.Parse(text.NewReader(r.source), parser.WithContext(r.context)))
}

// PlainText returns the characters that inlines show, without links' URLs.
func PlainText(inlines []Inline) string { return string(appendText(nil, inlines)) }

func appendText(dst []byte, inlines []Inline) []byte {
	for _, inline := range inlines {
		switch inline.Kind {
		case Text, Code, Address:
			dst = append(dst, inline.Text...)
		default:
			dst = appendText(dst, inline.Children)
		}
	}
	return dst
}
