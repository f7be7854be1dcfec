package sanitize

import (
	"bufio"
	"html"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	goldhtml "github.com/yuin/goldmark/renderer/html"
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

// A span is text in one style.
type span struct {
	text  string
	style style
}

// A line flattens inline Markdown into spans.
type line struct {
	source []byte
	spans  []span
	// inURL holds from a URL to the next white space.
	inURL bool
}

func (c converter) inline(parent ast.Node, s style) string {
	l := line{source: c.source}
	l.addChildren(parent, s)
	if !c.marks {
		return marked(l.spans, len(styleMarks))
	}
	return marked(l.spans, 0)
}

func (l *line) addChildren(parent ast.Node, s style) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Text:
			if n.IsRaw() {
				l.add(strings.ReplaceAll(string(n.Value(l.source)), "\n", " "), s)
			} else {
				l.add(unescaped(n.Value(l.source)), s)
			}
			if n.SoftLineBreak() || n.HardLineBreak() {
				l.add("\n", 0) // a mark does not reach over a line's end
			}
		case *ast.RawHTML:
			l.add(string(n.Segments.Value(l.source)), s)
		case *ast.CodeSpan:
			l.addChildren(n, s|monospace)
		case *ast.Emphasis:
			l.addChildren(n, s|[]style{1: italic, 2: bold}[n.Level])
		case *gfm.Strikethrough:
			l.addChildren(n, s|struck)
		case *ast.AutoLink:
			l.addURL(string(n.Label(l.source)))
		case *ast.Link:
			l.addLink(n, n.Destination, s)
		case *ast.Image:
			l.addLink(n, n.Destination, s)
		default:
			l.addChildren(n, s)
		}
	}
}

func (l *line) add(text string, s style) {
	if l.inURL {
		end := strings.IndexFunc(text, unicode.IsSpace)
		if l.inURL = end < 0; l.inURL {
			end = len(text)
		}
		l.spans, text = append(l.spans, span{text: text[:end]}), text[end:]
	}
	if text != "" {
		l.spans = append(l.spans, span{text, s})
	}
}

func (l *line) addURL(url string) {
	l.spans, l.inURL = append(l.spans, span{text: url}), true
}

func (l *line) addLink(link ast.Node, destination []byte, s style) {
	url := strings.TrimPrefix(strings.TrimPrefix(unescaped(destination), "mailto:"), "tel:")
	first := len(l.spans)
	l.addChildren(link, s)
	if label := strings.TrimSpace(marked(l.spans[first:], len(styleMarks))); label == "" || label == url {
		l.spans = l.spans[:first]
	} else {
		l.add(" ", 0)
		url = "(" + url + ")"
	}
	l.addURL(url)
}

// unescaped resolves backslashes and entities in one pass, as only goldmark's
// HTML writer does.
func unescaped(markdown []byte) string {
	var escaped strings.Builder
	w := bufio.NewWriterSize(&escaped, 64)
	goldhtml.DefaultWriter.Write(w, markdown)
	_ = w.Flush() // a Builder takes everything
	return html.UnescapeString(escaped.String())
}

// marked joins spans, with the marks of styleMarks[from:].
func marked(spans []span, from int) string {
	var out strings.Builder
	if from == len(styleMarks) {
		for _, s := range spans {
			out.WriteString(s.text)
		}
		return out.String()
	}
	mark, bit := styleMarks[from:from+1], style(1)<<from
	for len(spans) > 0 {
		end := 1
		for end < len(spans) && spans[end].style&bit == spans[0].style&bit {
			end++
		}
		text := marked(spans[:end], from+1)
		if core := strings.TrimSpace(text); core != "" && spans[0].style&bit != 0 {
			text = strings.Replace(text, core, mark+core+mark, 1)
		}
		out.WriteString(text)
		spans = spans[end:]
	}
	return out.String()
}
