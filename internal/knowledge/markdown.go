package knowledge

import (
	"strings"

	"github.com/yuin/goldmark/ast"
)

// A markdownReader adds a document's blocks to an outline, with their text as it was written.
type markdownReader struct {
	outline     *outline
	definitions linkDefinitions
	lines       []string // the lines since the last blank line or heading
}

func readMarkdown(text string, o *outline) error {
	r := &markdownReader{outline: o, definitions: linkDefinitions{}}
	for block := range markdownBlocks(readFrontMatter(text, o)) {
		if o.full() {
			return errTooLarge
		}
		r.addBlock(block)
	}

	r.endBlock()
	o.closeSections(0)
	r.definitions.addTo(o)
	return nil
}

func (r *markdownReader) addBlock(block markdownBlock) {
	switch node := block.node.(type) {
	case *ast.Heading:
		r.addHeading(node, block)
	case *ast.FencedCodeBlock:
		r.addCode(block.text)
	case *ast.HTMLBlock:
		_, afterComment, _ := strings.Cut(block.text, "-->")
		r.addProse(strings.TrimPrefix(strings.TrimLeft(afterComment, " \t"), "\n"))
	default:
		r.addProse(block.text)
	}
}

func (r *markdownReader) addHeading(heading *ast.Heading, block markdownBlock) {
	// Dashes under several lines are nearly always meant as a rule under a paragraph or a list.
	if heading.Lines().Len() != 1 {
		r.addProse(block.text)
		return
	}
	r.endBlock()
	r.outline.heading(heading.Level, string(heading.Lines().Value(block.source)))
}

// addCode keeps a code block's blank lines, so that they do not split it.
func (r *markdownReader) addCode(text string) {
	code := strings.TrimRight(text, " \t\n")
	for line := range strings.Lines(code) {
		r.addLine(line)
	}

	blankLineFollows := strings.Count(text[len(code):], "\n") > 1
	if blankLineFollows {
		r.endBlock()
	}
}

func (r *markdownReader) addProse(text string) {
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == "" {
			r.endBlock()
		} else if !r.definitions.read(line) {
			r.addLine(line)
		}
	}
}

func (r *markdownReader) addLine(line string) {
	r.lines = append(r.lines, strings.TrimRight(line, " \t\n"))
}

func (r *markdownReader) endBlock() {
	r.outline.block(strings.Join(r.lines, "\n"))
	r.lines = r.lines[:0]
}
