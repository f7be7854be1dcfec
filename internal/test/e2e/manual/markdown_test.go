// Package manual tests the Markdown pages: it follows each guide, and resolves each link.
package manual

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const projectRoot = "../../../.."

// A markdownPage is a parsed Markdown file.
type markdownPage struct {
	source   []byte
	document ast.Node
}

// readPage parses the file at a path that is relative to the project's root.
func readPage(t *testing.T, path string) markdownPage {
	t.Helper()
	source, err := os.ReadFile(filepath.Join(projectRoot, path))
	if err != nil {
		t.Fatal(err)
	}
	parser := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser()
	return markdownPage{source: source, document: parser.Parse(text.NewReader(source))}
}

// sourceOf returns the Markdown of a paragraph, or the content of a code block.
func (p markdownPage) sourceOf(block ast.Node) string {
	return string(block.Lines().Value(p.source))
}

// descendants lists the nodes under parent, in the page's order.
func descendants(parent ast.Node) []ast.Node {
	var nodes []ast.Node
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		nodes = append(nodes, child)
		nodes = append(nodes, descendants(child)...)
	}
	return nodes
}
