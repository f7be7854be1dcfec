package richtext

import (
	"regexp"

	"github.com/yuin/goldmark/ast"
)

var (
	itemMarker   = regexp.MustCompile(`^(?:\d+[.)]|[-+*])`)
	signedAmount = regexp.MustCompile(`^[-+*][ \t]+` + amount)
	// A year or a code, not an item's number.
	longNumber = regexp.MustCompile(`^(?:0\d|\d{3})`)
)

func markerOf(item ast.Node) string { return itemMarker.FindString(written(item)) }

func (r *reader) list(node *ast.List) Block {
	if r.isText(node) {
		return r.listAsText(node)
	}
	list := Block{Kind: List}
	for item := node.FirstChild(); item != nil; item = item.NextSibling() {
		list.Children = append(list.Children, Block{Kind: Item, Text: markerOf(item), Children: r.blocks(item)})
	}
	return list
}

// isText reports whether a list's markers are signs, footnote marks or numbers in a sentence.
func (r *reader) isText(list *ast.List) bool {
	empty := true
	long := false
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		if !holdsOnlyText(item) {
			return false
		}
		empty = empty && !item.HasChildren()
		long = long || longNumber.MatchString(written(item))
	}

	isSublist := list.Parent().Kind() == ast.KindListItem && list.PreviousSibling() != nil
	alone := list.ChildCount() == 1 && !isSublist
	signed := signedAmount.MatchString(written(list.FirstChild()))
	switch {
	case empty, long:
		return true
	case list.IsOrdered():
		return alone && list.Start != 1
	case list.Marker == '+':
		return signed
	}
	return alone && (signed || list.Marker == '*' && r.sawFootnote)
}

func (r *reader) listAsText(list *ast.List) Block {
	gap := "\n\n"
	if list.IsTight {
		gap = "\n"
	}
	var inlines []Inline
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		inlines = append(inlines, Inline{Text: gap}, Inline{Text: markerOf(item)})
		if item.HasChildren() {
			inlines = append(inlines, Inline{Text: " "})
			inlines = append(inlines, r.inlines(r.lines(item.FirstChild()))...)
		}
	}
	return Block{Inlines: inlines[1:]}
}
