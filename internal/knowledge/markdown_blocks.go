package knowledge

import (
	"bytes"
	"iter"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// parseWindow is how many bytes are parsed at a time. A syntax tree can take
// a hundred times the memory of its text, so a large file never has a whole one.
const parseWindow = 64 << 10

// blockParser finds headings, code blocks and comments. It reads lists, quotes and
// tables as paragraphs, because a passage keeps them as they were written. So its
// trees are flat, and its time is linear however deeply a document nests.
var blockParser = parser.NewParser(parser.WithBlockParsers(
	util.Prioritized(parser.NewSetextHeadingParser(), 1),
	util.Prioritized(parser.NewATXHeadingParser(), 2),
	util.Prioritized(anyIndent{parser.NewFencedCodeBlockParser()}, 3),
	util.Prioritized(anyIndent{commentsOnly{parser.NewHTMLBlockParser()}}, 4),
	util.Prioritized(anyIndent{parser.NewParagraphParser()}, 5),
))

// A markdownBlock is a heading, a code block, a comment or a paragraph.
type markdownBlock struct {
	node   ast.Node
	source []byte // what the node's positions refer to
	text   string // the block's lines as they were written, and the blank lines after them
}

// markdownBlocks yields a document's blocks in order.
func markdownBlocks(document string) iter.Seq[markdownBlock] {
	return func(yield func(markdownBlock) bool) {
		rest := []byte(document)
		for len(rest) > 0 {
			blocks, size := parseLeadingBlocks(rest)
			for _, block := range blocks {
				if !yield(block) {
					return
				}
			}
			rest = rest[size:]
		}
	}
}

// parseLeadingBlocks returns the blocks of about one window, and how many bytes they take up.
func parseLeadingBlocks(source []byte) (blocks []markdownBlock, size int) {
	for limit := parseWindow; ; limit *= 2 {
		window := source[:lineEnd(source, limit)]
		blocks = parseBlocks(window)
		if len(window) == len(source) {
			return blocks, len(window)
		}

		// The last block may go on past the window, so it is left for the next one.
		last := blocks[len(blocks)-1]
		if len(last.text) < len(window) {
			return blocks[:len(blocks)-1], len(window) - len(last.text)
		}
		// One block fills the window. Code and comments must be read whole, but prose may be cut.
		if !last.node.IsRaw() {
			return blocks, len(window)
		}
	}
}

// parseBlocks returns at least one block, and their texts add up to source.
func parseBlocks(source []byte) []markdownBlock {
	document := blockParser.Parse(text.NewReader(source))

	// Blank lines at the start belong to no block, so the document stands for them.
	var blocks []markdownBlock
	previous := document
	start := 0
	for node := document.FirstChild(); node != nil; node = node.NextSibling() {
		end := lineStart(source, node.Pos())
		blocks = append(blocks, markdownBlock{previous, source, string(source[start:end])})
		previous = node
		start = end
	}
	return append(blocks, markdownBlock{previous, source, string(source[start:])})
}

func lineStart(source []byte, position int) int {
	return bytes.LastIndexByte(source[:position], '\n') + 1
}

// lineEnd returns the position after the line that holds position.
func lineEnd(source []byte, position int) int {
	position = min(position, len(source))
	length := bytes.IndexByte(source[position:], '\n')
	if length < 0 {
		return len(source)
	}
	return position + length + 1
}

// anyIndent lets a block start and end at any indentation, as it may within a list.
type anyIndent struct{ parser.BlockParser }

func (anyIndent) CanAcceptIndentedLine() bool { return true }

func (p anyIndent) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	skipIndent(reader)
	context.SetBlockOffset(0)
	return p.BlockParser.Open(parent, reader, context)
}

func (p anyIndent) Continue(node ast.Node, reader text.Reader, context parser.Context) parser.State {
	skipIndent(reader)
	return p.BlockParser.Continue(node, reader, context)
}

func skipIndent(reader text.Reader) {
	line, _ := reader.PeekLine()
	if !util.IsBlank(line) {
		reader.Advance(util.TrimLeftLength(line, []byte(" \t")))
	}
}

// commentsOnly leaves all other HTML to be read as text, so that a heading
// right after a tag such as <details> is still found.
type commentsOnly struct{ parser.BlockParser }

func (p commentsOnly) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	if !bytes.HasPrefix(line, []byte("<!--")) {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, context)
}
