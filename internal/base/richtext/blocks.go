package richtext

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
)

const amount = `-?\p{Sc}?\.?\d`

var (
	// As in "# 5" and "# of guests", but not "# 1. Sizes".
	numberSign     = regexp.MustCompile(`^#+$|^#[ \t]+(?:of |\d+(?:$|[^\d.)]|[.)](?:$|\S)))`)
	greaterThan    = regexp.MustCompile(`^>(?:$|[=:.]|[ \t]*` + amount + `)`)
	divider        = regexp.MustCompile(`^(?:[-_ \t]+|\*[ \t]*\*[ \t]*\*)$`)
	language       = regexp.MustCompile(`^(?:[A-Za-z][A-Za-z+#._-]*\d{0,2})?$`)
	bracketedLabel = regexp.MustCompile(`\[[^\[\]]+\]`)
)

// blocks reads a node's children. Those that turn out to be text are one
// paragraph with the lines next to them.
func (r *reader) blocks(parent ast.Node) []Block {
	var blocks []Block
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		last := len(blocks) - 1
		underText := last >= 0 && blocks[last].Kind == Paragraph && !node.HasBlankPreviousLines()
		block := r.block(node, underText)
		switch {
		case block.Kind == Paragraph && len(block.Inlines) == 0:
		case block.Kind == Paragraph && underText:
			blocks[last].Inlines = append(blocks[last].Inlines, Inline{Text: "\n"})
			blocks[last].Inlines = append(blocks[last].Inlines, block.Inlines...)
		default:
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func (r *reader) block(node ast.Node, underText bool) Block {
	switch n := node.(type) {
	case *ast.Heading:
		return r.heading(n)
	case *ast.ThematicBreak:
		if underText || !divider.MatchString(written(n)) {
			return Block{Inlines: []Inline{{Text: written(n)}}}
		}
		return Block{Kind: Divider}
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		return r.codeBlock(n)
	case *ast.Blockquote:
		return r.quote(n)
	case *ast.List:
		return r.list(n)
	case *gfm.Table:
		return r.table(n)
	case *ast.LinkReferenceDefinition:
		return r.definition(n)
	}
	return Block{Inlines: r.inlines(r.lines(node))}
}

func (r *reader) lines(node ast.Node) string { return string(node.Lines().Value(r.source)) }

func (r *reader) heading(node *ast.Heading) Block {
	line := written(node)
	hashes := strings.Repeat("#", node.Level)
	switch {
	case line[0] != '#': // the line is an underline
		return Block{Inlines: append(r.inlines(r.lines(node)), Inline{Text: "\n" + line})}
	case numberSign.MatchString(line):
		return Block{Inlines: r.inlines(line)}
	}
	title := strings.TrimSuffix(strings.TrimPrefix(line, hashes), " "+hashes)
	return Block{Kind: Heading, Inlines: r.inlines(title)}
}

// codeBlock keeps what follows an opening fence, unless it names a language.
func (r *reader) codeBlock(node ast.Node) Block {
	code := strings.ReplaceAll(r.lines(node), "\r\n", "\n")
	fence := written(node)
	if !language.MatchString(strings.TrimLeft(fence, "`~ \t")) {
		code = strings.TrimLeft(fence, "` \t") + "\n" + code
	}
	return Block{Kind: CodeBlock, Text: strings.TrimRight(code, "\n")}
}

func (r *reader) quote(node *ast.Blockquote) Block {
	if !holdsOnlyText(node) || !greaterThan.MatchString(written(node)) {
		return Block{Kind: Quote, Children: r.blocks(node)}
	}
	if !node.HasChildren() {
		return Block{Inlines: []Inline{{Text: ">"}}}
	}

	var source []byte
	lines := node.FirstChild().Lines()
	for i := range lines.Len() {
		line := lines.At(i)
		before := bytes.TrimRight(r.source[:line.Start], " \t")
		if bytes.HasSuffix(before, []byte(">")) {
			line.Start = len(before) - 1
		}
		source = append(source, r.source[line.Start:line.Stop]...)
	}
	return Block{Inlines: r.inlines(string(source))}
}

// holdsOnlyText reports whether a quote or an item has at most one paragraph, and nothing else.
func holdsOnlyText(node ast.Node) bool {
	switch node.FirstChild().(type) {
	case nil, *ast.Paragraph, *ast.TextBlock:
		return node.ChildCount() <= 1
	}
	return false
}

// definition shows a link's definition if nothing refers to it, as in a list of sources.
func (r *reader) definition(node *ast.LinkReferenceDefinition) Block {
	if r.labels[labelKey("["+string(node.Label)+"]")] > 1 {
		return Block{}
	}
	return Block{Inlines: r.scan([]Inline{{Text: r.lines(node)}}, false)}
}

func countLabels(markdown string) map[string]int {
	counts := map[string]int{}
	if strings.Contains(markdown, "]:") {
		for _, label := range bracketedLabel.FindAllString(markdown, -1) {
			counts[labelKey(label)]++
		}
	}
	return counts
}

func labelKey(label string) string { return strings.ToLower(strings.Join(strings.Fields(label), "")) }
