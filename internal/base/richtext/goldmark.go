package richtext

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// blockParser finds every kind of block but HTML, and leaves their text unread.
var blockParser = parser.NewParser(
	parser.WithBlockParsers(inOrder[parser.BlockParser](
		lineKeeper{parser.NewSetextHeadingParser()},
		lineKeeper{parser.NewThematicBreakParser()},
		parser.NewListParser(),
		lineKeeper{parser.NewListItemParser()},
		parser.NewCodeBlockParser(),
		lineKeeper{parser.NewATXHeadingParser()},
		lineKeeper{parser.NewFencedCodeBlockParser()},
		lineKeeper{parser.NewBlockquoteParser()},
		parser.NewParagraphParser(),
	)...),
	parser.WithParagraphTransformers(inOrder[parser.ParagraphTransformer](
		parser.LinkReferenceParagraphTransformer,
		extension.NewTableParagraphTransformer(),
	)...),
)

// inlineParser finds the code and links in one paragraph's text.
var inlineParser = parser.NewParser(
	parser.WithBlockParsers(inOrder(parser.NewParagraphParser())...),
	parser.WithInlineParsers(inOrder[parser.InlineParser](
		spanKeeper{parser.NewCodeSpanParser()},
		parser.NewLinkParser(),
		parser.NewAutoLinkParser(),
	)...),
)

func inOrder[T any](parsers ...T) []util.PrioritizedValue {
	values := make([]util.PrioritizedValue, len(parsers))
	for i, p := range parsers {
		values[i] = util.Prioritized(p, i)
	}
	return values
}

// goldmark's tree leaves the markers out, so the keepers below store them in this attribute.
const writtenAttribute = "written"

// written returns the line that opened a block, or all of a code span.
func written(node ast.Node) string {
	value, _ := node.AttributeString(writtenAttribute)
	source, _ := value.([]byte)
	return strings.Trim(string(source), " \t\r\n")
}

type lineKeeper struct{ parser.BlockParser }

func (k lineKeeper) Open(parent ast.Node, r text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, _ := r.PeekLine()
	node, state := k.BlockParser.Open(parent, r, pc)
	if node != nil {
		node.SetAttributeString(writtenAttribute, line)
	}
	return node, state
}

type spanKeeper struct{ parser.InlineParser }

func (k spanKeeper) Parse(parent ast.Node, r text.Reader, pc parser.Context) ast.Node {
	_, start := r.Position()
	node := k.InlineParser.Parse(parent, r, pc)
	_, end := r.Position()
	node.SetAttributeString(writtenAttribute, r.Source()[start.Start:end.Start])
	return node
}
