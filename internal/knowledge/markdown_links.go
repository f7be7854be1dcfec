package knowledge

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// definitionParser is given one line at a time, because its time grows with the
// square of the number of definitions in a paragraph.
var definitionParser = parser.NewParser(
	parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
	parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
)

var linkLabel = regexp.MustCompile(`\[([^\[\]]+)\]`)

// linkDefinitions holds a document's lines such as "[form]: https://shop.example/form", by label.
type linkDefinitions map[string]string

// read takes line and returns true if it defines a link. A footnote does not,
// and neither does a line without an address, such as "[Note]: important".
func (d linkDefinitions) read(line string) bool {
	trimmed := strings.TrimSpace(line)
	startsWithLabel := strings.HasPrefix(trimmed, "[") && !strings.HasPrefix(trimmed, "[^")
	if !startsWithLabel || len(trimmed) > maxLink || !strings.ContainsAny(trimmed, "/@") {
		return false
	}

	document := definitionParser.Parse(text.NewReader([]byte(line)))
	definition, ok := document.FirstChild().(*ast.LinkReferenceDefinition)
	if ok {
		d[util.ToLinkReference(definition.Label)] = trimmed
	}
	return ok
}

// addTo ends each passage with the definitions of its reference links.
func (d linkDefinitions) addTo(o *outline) {
	if len(d) == 0 {
		return
	}
	for _, p := range o.passages {
		used := d.usedBy(p.text)
		o.size += len(used)
		if o.full() {
			return
		}
		if used != "" {
			p.text += "\n" + used
		}
	}
}

// usedBy returns the definitions that markdown refers to, each after a line break.
func (d linkDefinitions) usedBy(markdown string) string {
	var used strings.Builder
	seen := map[string]bool{}
	for _, match := range linkLabel.FindAllStringSubmatch(markdown, -1) {
		label := util.ToLinkReference([]byte(match[1]))
		if d[label] != "" && !seen[label] {
			seen[label] = true
			used.WriteString("\n" + d[label])
		}
	}
	return used.String()
}
