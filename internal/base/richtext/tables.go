package richtext

import (
	"bytes"
	"strings"

	gfm "github.com/yuin/goldmark/extension/ast"
)

// table splits each row again, because goldmark drops the cells that have no header.
func (r *reader) table(node *gfm.Table) Block {
	table := Block{Kind: Table}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		line, _, _ := bytes.Cut(r.source[child.Pos():], []byte("\n"))
		row := Block{Kind: Row}
		for _, cell := range splitRow(string(line)) {
			row.Children = append(row.Children, Block{Kind: Cell, Inlines: r.inlines(cell)})
		}
		table.Children = append(table.Children, row)
	}
	return table
}

// splitRow cuts a row at each pipe that has no backslash before it.
func splitRow(line string) []string {
	line = strings.TrimPrefix(strings.TrimSpace(line), "|")
	var cells []string
	start := 0
	for i := range len(line) {
		if line[i] == '|' && (i == 0 || line[i-1] != '\\') {
			cells = append(cells, line[start:i])
			start = i + 1
		}
	}

	if start < len(line) {
		cells = append(cells, line[start:])
	}
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, `\|`, "|")
	}
	return cells
}
