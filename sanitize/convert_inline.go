package sanitize

import (
	"strings"
	"unicode"

	"github.com/turnway/turnway/internal/base/richtext"
)

// A style is a set of WhatsApp's marks.
type style int

// From the outermost to the innermost, as in styleMarks.
const (
	bold style = 1 << iota
	italic
	struck
	monospace
)

const styleMarks = "*_~`"

// A char is one character of a paragraph, with its style.
type char struct {
	r     rune
	style style
	inURL bool
}

// A paragraph flattens inlines into characters.
type paragraph struct {
	chars []char
	// inURL holds from a URL to the next white space.
	inURL bool
}

var inlineStyles = map[richtext.InlineKind]style{richtext.Bold: bold, richtext.Italic: italic, richtext.Struck: struck}

func (c converter) inline(inlines []richtext.Inline, s style) string {
	var p paragraph
	p.addInlines(inlines, s)
	if !c.marks {
		return textOf(p.chars)
	}
	var lines []string
	start := 0
	for i := range len(p.chars) + 1 {
		if i == len(p.chars) || p.chars[i].r == '\n' { // a mark does not reach over a line's end
			lines = append(lines, whatsAppLine(p.chars[start:i]))
			start = i + 1
		}
	}
	return strings.Join(lines, "\n")
}

func (p *paragraph) addInlines(inlines []richtext.Inline, s style) {
	for _, inline := range inlines {
		switch inline.Kind {
		case richtext.Text:
			p.add(inline.Text, s)
		case richtext.Code:
			p.add(inline.Text, s|monospace)
		case richtext.Address:
			p.addURL(inline.Text)
		case richtext.Link, richtext.Image:
			p.addLink(inline, s)
		default:
			p.addInlines(inline.Children, s|inlineStyles[inline.Kind])
		}
	}
}

func (p *paragraph) add(text string, s style) {
	for _, r := range text {
		p.inURL = p.inURL && !unicode.IsSpace(r)
		if p.inURL {
			p.chars = append(p.chars, char{r: r, inURL: true})
		} else {
			p.chars = append(p.chars, char{r: r, style: s})
		}
	}
}

func (p *paragraph) addURL(url string) {
	p.inURL = true
	p.add(url, 0)
}

func (p *paragraph) addLink(link richtext.Inline, s style) {
	url := strings.TrimPrefix(strings.TrimPrefix(link.Text, "mailto:"), "tel:")
	label := strings.TrimSpace(richtext.PlainText(link.Children))
	if label != "" && label != url {
		p.addInlines(link.Children, s)
		p.add(" ", 0)
		url = "(" + url + ")"
	}
	p.addURL(url)
}

func textOf(chars []char) string {
	var text strings.Builder
	for _, c := range chars {
		text.WriteRune(c.r)
	}
	return text.String()
}
