package sanitize

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

// WhatsAppText converts sanitized Markdown to WhatsApp's markup. Headings become
// bold lines, a table's rows become lines, and a link becomes "label (URL)". No
// mark touches a URL, since WhatsApp would take it as part of it.
func WhatsAppText(markdown string) string { return convert(markdown, true) }

// PlainText is WhatsAppText without marks, as SMS needs it.
func PlainText(markdown string) string { return convert(markdown, false) }

var markdownParser = goldmark.New(goldmark.WithExtensions(
	extension.Table, extension.Strikethrough,
	extension.NewLinkify(extension.WithLinkifyURLRegexp(regexp.MustCompile("^https?://[^\\s<>*`\\\\]+"))),
)).Parser()

const (
	// maxConverted bounds what is parsed at once: some inputs cost the parser their square.
	maxConverted = 16 << 10
	// maxMargins bounds indentation, which repeats on every line.
	maxMargins = 6
)

func convert(markdown string, marks bool) string {
	var out strings.Builder
	for markdown = validUTF8(markdown); markdown != ""; {
		end, gap := len(markdown), ""
		if end > maxConverted {
			end, gap = convertibleEnd(markdown)
		}
		c := converter{source: []byte(markdown[:end]), marks: marks}
		out.WriteString(c.blocks(markdownParser.Parse(text.NewReader(c.source)), "\n\n", 0) + gap)
		markdown = markdown[end+len(gap):]
	}
	return strings.TrimSpace(out.String())
}

func convertibleEnd(markdown string) (end int, gap string) {
	for _, gap := range []string{"\n\n", "\n", " "} {
		if end := strings.LastIndex(markdown[:maxConverted], gap); end > maxConverted/2 {
			return end, gap
		}
	}
	return len(strings.ToValidUTF8(markdown[:maxConverted], "")), ""
}

type converter struct {
	source []byte
	marks  bool
}

func (c converter) blocks(parent ast.Node, gap string, margins int) string {
	var texts []string
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if block := c.block(n, margins); strings.TrimSpace(block) != "" {
			texts = append(texts, block)
		}
	}
	return strings.Join(texts, gap)
}

func (c converter) block(node ast.Node, margins int) string {
	switch n := node.(type) {
	case *ast.Heading:
		return c.inline(n, bold)
	case *ast.CodeBlock, *ast.FencedCodeBlock, *ast.HTMLBlock:
		code := strings.TrimRight(string(n.Lines().Value(c.source)), "\n")
		if c.marks && code != "" {
			return "```" + code + "```"
		}
		return code
	case *ast.Blockquote:
		return indent(c.blocks(n, "\n", margins+1), "> ", "> ", margins)
	case *ast.List:
		return c.list(n, margins)
	case *gfm.Table:
		return c.blocks(n, "\n", margins)
	case *gfm.TableHeader:
		return c.row(n, bold)
	case *gfm.TableRow:
		return c.row(n, 0)
	}
	return c.inline(node, 0)
}

func (c converter) list(list *ast.List, margins int) string {
	var items []string
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		bullet := "- "
		if list.IsOrdered() {
			bullet = strconv.Itoa(list.Start+len(items)) + ". "
		}
		// An answer such as "42." reads as an empty item.
		items = append(items, cmp.Or(indent(c.blocks(item, "\n", margins+1), bullet, "  ", margins), strings.TrimSpace(bullet)))
	}
	return strings.Join(items, "\n")
}

func (c converter) row(row ast.Node, s style) string {
	var cells []string
	for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
		cells = append(cells, c.inline(cell, s))
	}
	return strings.Join(cells, " | ")
}

func indent(text, first, later string, margins int) string {
	if text == "" || margins >= maxMargins {
		return text
	}
	return first + strings.ReplaceAll(text, "\n", "\n"+later)
}
