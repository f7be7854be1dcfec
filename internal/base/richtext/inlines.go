package richtext

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

var blanksAtLineEnds = regexp.MustCompile(`[ \t\r]*\n[ \t]*`)

// inlines reads the text of a paragraph, heading or cell.
func (r *reader) inlines(markdown string) []Inline {
	markdown = strings.Trim(markdown, " \t\r\n")
	if !strings.ContainsAny(markdown, "`[<") {
		return r.scan([]Inline{{Text: markdown}}, false)
	}
	source := []byte(markdown)
	root := inlineParser.Parse(text.NewReader(source), parser.WithContext(r.context))
	return r.scan(r.parts(root.FirstChild(), source), false)
}

// parts returns a node's code and links, and between them its text as it was written.
func (r *reader) parts(parent ast.Node, source []byte) []Inline {
	var parts []Inline
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Text:
			parts = append(parts, Inline{Text: string(n.Value(source)) + lineEnding(n, source)})
		case *ast.CodeSpan:
			parts = append(parts, Inline{Kind: Code, Text: written(n)})
		case *ast.AutoLink:
			parts = append(parts, Inline{Kind: Address, Text: string(n.Label(source))})
		case *ast.Link:
			parts = append(parts, Inline{Link, unescapeURL(string(n.Destination)), r.scan(r.parts(n, source), true)})
		case *ast.Image:
			parts = append(parts, Inline{Image, unescapeURL(string(n.Destination)), r.scan(r.parts(n, source), true)})
		}
	}
	return parts
}

func lineEnding(n *ast.Text, source []byte) string {
	switch {
	case n.HardLineBreak() && source[n.Segment.Stop] == '\\':
		return "\\\n"
	case n.HardLineBreak(), n.SoftLineBreak():
		return "\n"
	}
	return ""
}

// placeholder stands for code or a link in the text that the scanner reads.
const placeholder = '\uFFFC'

// flatten joins parts into one text, and returns what each placeholder in it stands for.
func flatten(parts []Inline) (string, []Inline) {
	var flat []byte
	var held []Inline
	hold := func(inline Inline) {
		flat = utf8.AppendRune(flat, placeholder)
		held = append(held, inline)
	}
	write := func(text string) {
		flat = append(flat, text...)
		for range strings.Count(text, string(placeholder)) {
			held = append(held, Inline{Text: string(placeholder)})
		}
	}
	before := ' '
	for i, part := range parts {
		after := ' '
		if i+1 < len(parts) {
			after, _ = utf8.DecodeRuneInString(PlainText(parts[i+1 : i+2]))
		}
		shown := PlainText(parts[i : i+1])
		switch {
		case part.Kind == Text, part.Kind == Code && areApostrophes(before, part.Text, after):
			write(part.Text)
		case part.Kind == Code:
			hold(Inline{Kind: Code, Text: codeIn(part.Text)})
		case part.Kind == Link && shown != "" && (isCasedOrDigit(before) || unicode.IsDigit(after)):
			// Without its brackets, the label of "2024[1]" would join the year.
			part.Children = append([]Inline{{Text: "["}}, part.Children...)
			part.Children = append(part.Children, Inline{Text: "]"})
			hold(part)
		default:
			hold(part)
		}
		if shown != "" {
			before, _ = utf8.DecodeLastRuneInString(shown)
		}
	}
	return string(flat), held
}

// areApostrophes reports whether a code span's backticks belong to words, as in "it`s Bob`s" or "`90s and `80s".
func areApostrophes(before rune, span string, after rune) bool {
	endsInSpace := unicode.IsSpace(lastChar(strings.TrimRight(span, "`")))
	return isCasedOrDigit(before) || unicode.IsDigit(after) || endsInSpace && isCasedOrDigit(after)
}

func codeIn(span string) string {
	code := blanksAtLineEnds.ReplaceAllString(strings.Trim(span, "`"), " ")
	if strings.HasPrefix(code, " ") && strings.HasSuffix(code, " ") && strings.Trim(code, " ") != "" {
		return code[1 : len(code)-1]
	}
	return code
}
