package sanitize

import (
	"strings"

	"github.com/turnway/turnway/internal/base/richtext"
)

// WhatsAppText converts sanitized Markdown to WhatsApp's markup. Headings become
// bold lines, a table's rows become lines, and a link becomes "label (URL)". No
// mark touches a URL, since WhatsApp would take it as part of it. Text that
// WhatsApp would wrongly take for markup, such as __init__.py, is sent as code.
func WhatsAppText(markdown string) string { return convert(markdown, true) }

// PlainText is WhatsAppText without marks, as SMS needs it.
func PlainText(markdown string) string { return convert(markdown, false) }

const (
	// maxConverted bounds what is parsed at once: some inputs cost the parser their square.
	maxConverted = 16 << 10
	// maxMargins bounds indentation, which repeats on every line.
	maxMargins = 6
)

func convert(markdown string, marks bool) string {
	var out strings.Builder
	for markdown = validUTF8(markdown); markdown != ""; {
		end := len(markdown)
		gap := ""
		if end > maxConverted {
			end, gap = convertibleEnd(markdown)
		}
		out.WriteString(converter{marks: marks}.blocks(richtext.Parse(markdown[:end]), "\n\n", 0) + gap)
		markdown = markdown[end+len(gap):]
	}
	return strings.TrimSpace(out.String())
}

func convertibleEnd(markdown string) (end int, gap string) {
	for _, gap := range []string{"\n\n", "\n", " "} {
		end := strings.LastIndex(markdown[:maxConverted], gap)
		if end > maxConverted/2 {
			return end, gap
		}
	}
	return len(strings.ToValidUTF8(markdown[:maxConverted], "")), ""
}

type converter struct{ marks bool }

func (c converter) blocks(blocks []richtext.Block, gap string, margins int) string {
	var texts []string
	for _, block := range blocks {
		text := c.block(block, margins)
		if !isBlank(text) {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, gap)
}

func (c converter) block(block richtext.Block, margins int) string {
	switch block.Kind {
	case richtext.Heading:
		return c.inline(block.Inlines, bold)
	case richtext.CodeBlock:
		if c.marks && block.Text != "" {
			return "```" + block.Text + "```"
		}
		return block.Text
	case richtext.Quote:
		return indent(c.blocks(block.Children, "\n", margins+1), "> ", "> ", margins)
	case richtext.List:
		return c.blocks(block.Children, "\n", margins)
	case richtext.Item:
		return c.item(block, margins)
	case richtext.Table:
		return c.table(block.Children)
	}
	return c.inline(block.Inlines, 0)
}

func (c converter) item(item richtext.Block, margins int) string {
	marker := item.Text
	if marker == "*" {
		marker = "-"
	}
	text := c.blocks(item.Children, "\n", margins+1)
	if text == "" {
		return marker
	}
	return indent(text, marker+" ", "  ", margins)
}

func (c converter) table(rows []richtext.Block) string {
	lines := []string{c.row(rows[0], bold)}
	for _, row := range rows[1:] {
		lines = append(lines, c.row(row, 0))
	}
	return strings.Join(lines, "\n")
}

func (c converter) row(row richtext.Block, s style) string {
	var cells []string
	for _, cell := range row.Children {
		cells = append(cells, c.inline(cell.Inlines, s))
	}
	return strings.Join(cells, " | ")
}

func indent(text, first, later string, margins int) string {
	if text == "" {
		return text
	}
	if margins >= maxMargins {
		return first + text
	}
	return first + strings.ReplaceAll(text, "\n", "\n"+later)
}
