package knowledge

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// An htmlReader writes a page's visible text as Markdown.
type htmlReader struct {
	*outline
	base   *url.URL
	line   []byte // the current block so far
	blocks int    // how many have ended
	inline int    // how many headings, list items and cells are open; no block ends within one
}

func readHTML(text string, o *outline) error {
	root, err := html.Parse(strings.NewReader(text))
	if err != nil {
		return fmt.Errorf("the HTML cannot be read: %w", err)
	}

	r := &htmlReader{outline: o, base: readMetadata(root, o)}
	r.children(root)
	r.endBlock()
	return nil
}

// readMetadata sets the outline's title and URL, and returns what relative links resolve against.
func readMetadata(root *html.Node, o *outline) *url.URL {
	var base string
	for n := range root.Descendants() {
		switch {
		case n.DataAtom == atom.Title && n.Namespace == "" && n.FirstChild != nil:
			o.title = cmp.Or(o.title, strings.Join(strings.Fields(n.FirstChild.Data), " "))
		case n.DataAtom == atom.Link && strings.EqualFold(attribute(n, "rel"), "canonical"):
			o.url = cmp.Or(webURL(attribute(n, "href")), o.url)
		case n.DataAtom == atom.Meta && attribute(n, "property") == "og:url":
			o.url = cmp.Or(o.url, webURL(attribute(n, "content")))
		case n.DataAtom == atom.Base:
			base = webURL(attribute(n, "href"))
		}
	}
	parsed, _ := url.Parse(cmp.Or(base, o.url)) // webURL has checked it
	return parsed
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return strings.TrimSpace(a.Val)
		}
	}
	return ""
}

func (r *htmlReader) children(n *html.Node) {
	for child := range n.ChildNodes() {
		if r.size+len(r.line) > maxExpanded {
			r.size += len(r.line)
			r.line = nil
			return
		}
		if child.Type == html.TextNode {
			r.writeWords(child.Data)
		} else if child.Type == html.ElementNode && !slices.ContainsFunc(child.Attr, isHiddenAttribute) {
			r.element(child)
		}
	}
}

func isHiddenAttribute(a html.Attribute) bool { return a.Key == "hidden" && a.Val != "until-found" }

func (r *htmlReader) element(n *html.Node) {
	switch n.DataAtom {
	case atom.Head, atom.Script, atom.Style, atom.Template, atom.Noscript, atom.Svg, atom.Nav, atom.Select:
		// These hold no text of the page's own.
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		r.headingElement(n, int(n.Data[1]-'0'))
	case atom.Summary:
		r.headingElement(n, questionLevel)
	case atom.Details:
		r.children(n)
		r.endBlock()
		if r.inline == 0 {
			r.closeSections(questionLevel)
		}
	case atom.A:
		r.link(n)
	case atom.Img:
		if target := r.resolve(attribute(n, "src")); target != "" {
			r.write("![" + noBrackets.Replace(attribute(n, "alt")) + "](" + target + ")")
		} else {
			r.writeWords(attribute(n, "alt"))
		}
	case atom.Iframe, atom.Video, atom.Source:
		r.writeWords(" " + r.resolve(attribute(n, "src")) + " ")
		if n.DataAtom == atom.Video {
			r.children(n)
		}
	case atom.Br:
		r.newLine()
	case atom.Li:
		r.newLine()
		r.write("- ")
		r.inlineChildren(n)
	case atom.Tr, atom.Dt, atom.Dd:
		r.newLine()
		r.children(n)
	case atom.Td, atom.Th:
		r.cell(n)
	case atom.Pre:
		r.endBlock()
		for d := range n.Descendants() {
			if d.Type == html.TextNode {
				r.write(d.Data)
			}
		}
		r.endBlock()
	case atom.P, atom.Div, atom.Section, atom.Article, atom.Main, atom.Header, atom.Footer, atom.Aside,
		atom.Blockquote, atom.Ul, atom.Ol, atom.Dl, atom.Table, atom.Figure, atom.Figcaption,
		atom.Address, atom.Hr, atom.Form, atom.Button:
		r.endBlock()
		r.children(n)
		r.endBlock()
	default:
		r.children(n)
	}
}

// questionLevel puts the summary of a <details> below every real heading.
const questionLevel = 7

var noBrackets = strings.NewReplacer("[", "(", "]", ")", "\n", " ")

func (r *htmlReader) headingElement(n *html.Node, level int) {
	r.endBlock()
	r.inlineChildren(n)
	if r.inline == 0 {
		r.heading(level, strings.Join(strings.Fields(string(r.line)), " "))
		r.line = r.line[:0]
	}
}

func (r *htmlReader) cell(n *html.Node) {
	if len(r.line) > 0 && r.line[len(r.line)-1] != '\n' {
		r.writeWords(" | ")
	}
	r.inlineChildren(n)
}

func (r *htmlReader) link(n *html.Node) {
	target := r.resolve(attribute(n, "href"))
	start := len(r.line)
	blocks := r.blocks
	r.children(n)
	if target == "" {
		return
	}

	// A link around whole blocks or a picture has no label, so its address follows them.
	aroundBlocks := blocks != r.blocks || start > len(r.line)
	if aroundBlocks || bytes.Contains(r.line[start:], []byte("](")) {
		r.writeWords(" " + target + " ")
		return
	}

	label := string(r.line[start:])
	trimmed := strings.TrimSpace(label)
	before, after, _ := strings.Cut(label, trimmed)
	link := "[" + noBrackets.Replace(cmp.Or(trimmed, "link")) + "](" + target + ")"
	r.line = append(r.line[:start], before+link+after...)
}

// resolve returns a target that a user could open from a chat, or "".
func (r *htmlReader) resolve(target string) string {
	u, err := url.Parse(target)
	if err != nil || target == "" || target[0] == '#' || len(target) > maxLink {
		return ""
	}
	if !u.IsAbs() {
		u = r.base.ResolveReference(u)
		target = u.String()
	}
	if !slices.Contains([]string{"http", "https", "mailto", "tel"}, u.Scheme) {
		return ""
	}
	return strings.ReplaceAll(target, " ", "%20")
}

func (r *htmlReader) inlineChildren(n *html.Node) {
	r.inline++
	r.children(n)
	r.inline--
}

func (r *htmlReader) write(text string) { r.line = append(r.line, text...) }

// writeWords writes text with each run of white space as one space.
func (r *htmlReader) writeWords(text string) {
	for _, c := range text {
		if !unicode.IsSpace(c) {
			r.line = utf8.AppendRune(r.line, c)
		} else if n := len(r.line); n > 0 && r.line[n-1] != ' ' && r.line[n-1] != '\n' {
			r.line = append(r.line, ' ')
		}
	}
}

func (r *htmlReader) newLine() {
	r.line = bytes.TrimRight(r.line, " ")
	if n := len(r.line); n > 0 && r.line[n-1] != '\n' {
		r.write("\n")
	}
}

func (r *htmlReader) endBlock() {
	if r.inline > 0 {
		r.writeWords(" ")
		return
	}
	r.block(string(r.line))
	r.line = r.line[:0]
	r.blocks++
}
