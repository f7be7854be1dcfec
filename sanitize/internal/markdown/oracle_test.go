package markdown

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/turnway/turnway/internal/base/richtext"
)

// testJudge allows one mail address and everything under one origin.
type testJudge struct{}

func (testJudge) Edited(Edit) {}

func (testJudge) Allows(url string, image bool) bool {
	if strings.ContainsFunc(url, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`\<>"`, r) }) {
		return false
	}
	return isGood(url, image)
}

func isGood(url string, image bool) bool {
	if image {
		return strings.HasPrefix(url, "https://ok/") && strings.HasSuffix(url, ".png")
	}
	return strings.HasPrefix(url, "https://ok/") || url == "mailto:me@ok"
}

var dialects = map[string]goldmark.Markdown{
	"CommonMark":  goldmark.New(),
	"with tables": goldmark.New(goldmark.WithExtensions(extension.Table)),
}

// unsafeIn returns what goldmark finds in source that must never be rendered, or "".
func unsafeIn(source string) (found string) {
	resolve := func(dest []byte) string {
		return string(util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(dest))))
	}
	for name, dialect := range dialects {
		root := dialect.Parser().Parse(text.NewReader([]byte(source)))
		_ = ast.Walk(root, func(node ast.Node, _ bool) (ast.WalkStatus, error) {
			url := "https://ok/"
			image := false
			switch n := node.(type) {
			case *ast.RawHTML, *ast.HTMLBlock:
				found = name + ": HTML"
			case *ast.Link:
				url = resolve(n.Destination)
			case *ast.LinkReferenceDefinition:
				url = resolve(n.Destination)
			case *ast.Image:
				url = resolve(n.Destination)
				image = true
			case *ast.AutoLink:
				url = string(n.URL([]byte(source)))
				if n.AutoLinkType == ast.AutoLinkEmail {
					url = "mailto:" + url
				}
			}
			if !isGood(url, image) {
				found = fmt.Sprintf("%s: %s to %q", name, node.Kind(), url)
			}
			return ast.WalkContinue, nil
		})
	}
	return found
}

// unsafeLink returns a bad URL that the server's own renderers find in blocks, or "".
func unsafeLink(blocks []richtext.Block) string {
	for _, block := range blocks {
		found := cmp.Or(unsafeInline(block.Inlines), unsafeLink(block.Children))
		if found != "" {
			return found
		}
	}
	return ""
}

func unsafeInline(inlines []richtext.Inline) string {
	for _, inline := range inlines {
		isImage := inline.Kind == richtext.Image
		if (isImage || inline.Kind == richtext.Link) && !isGood(inline.Text, isImage) {
			return fmt.Sprintf("richtext: a link to %q", inline.Text)
		}
		found := unsafeInline(inline.Children)
		if found != "" {
			return found
		}
	}
	return ""
}

// flaw streams source a character at a time, and returns the first promise that is broken, or "".
func flaw(source string) string {
	f := New(testJudge{})
	sent := ""
	check := func(text string) string {
		found := cmp.Or(unsafeIn(text), unsafeLink(richtext.Parse(text)))
		if found != "" {
			return fmt.Sprintf("%q renders %s", text, found)
		}
		if again := Clean(text, testJudge{}); again != text {
			return fmt.Sprintf("%q changes to %q on a second pass", text, again)
		}
		return ""
	}
	for _, r := range source {
		f.Write(string(r))
		if fresh := f.Take(); len(fresh) > 0 {
			sent += string(fresh)
			if len(sent) > 200 && len(sent)%23 != 0 {
				continue
			}
			if problem := check(sent); problem != "" {
				return problem
			}
		}
	}
	f.Flush()
	sent += string(f.Take())
	whole := New(testJudge{})
	whole.Write(source)
	whole.Flush()
	if want := string(whole.Take()); sent != want {
		return fmt.Sprintf("streamed %q, but whole %q", sent, want)
	}
	if revised, ok := f.Revised(); ok && check(revised) != "" {
		return check(revised)
	}
	// A plain turn goes on after a Flush.
	f.Write("\n\n    <b>\n\n`<i>` [a](x) ![r]\n```\n<b>")
	f.Flush()
	if problem := check(sent); problem != "" {
		return problem
	}
	return check(sent + string(f.Take()))
}

var (
	inlineParts = []string{
		"[", "[", "]", "]", "![", "!", "](", "](", "(", ")", ")", "]:", "]: ", ":", "<", "<", ">", "`", "`", "``", `\`, `"`, "'", "|",
		" ", " ", "\n", "\n", "\n\n", "a", "r", "b c", "é", "1", "@", "/", "=", "&", "&lt;", "&#58;", "*", "-", "\t", "\r", "\x00", "\f",
		"x:y", "https://ok/", "https://ok/a.png", "me@ok", "<b>", "</b>", "<a b=", "<!--", "-->", "<?", "<div", "<x:y>", "<xy:z>", "<a@b>",
		"[a](x)", "[](x)", "![a](x)", "](x)", "](https://ok/)", "](https://ok/a.png)", "](https://ok/ \"", "<https://ok/>",
		"[r]", "![r]", "[r]: x:y", "\n[r]: https://ok/\n", "\n\n[r]: https://ok/a.png", "`<b>`", "\n-|-\n", "\n|-|\n", `\\`, "  \n", `\<b>`,
	}
	blockParts = []string{
		"\n", "\n", "\n", "\n", "\n\n", "\r\n", " ", "  ", "   ", "    ", "\t", ">", "> ", "- ", "-", "* ", "+", "1. ", "2. ", "1.", "10) ",
		"```", "```", "````", "~~~", "`", "#", "# ", "---", "===", "***", "|", "-|-", "a|b", ":-",
		"a", "a", "<b>", "<b>", "`<b>`", "`|<b>`",
		"[a](x)", "[](x)", "[", "](x)", "[r]: x", "[r]: /x", "> 5", "+ 5", "[r]: https://ok/", "[r]:", "[r]", `"`,
	}
)

// shrink leaves out every part that the flaw does not need.
func shrink(parts []string) []string {
	for i := 0; i < len(parts); i++ {
		if fewer := append(parts[:i:i], parts[i+1:]...); flaw(strings.Join(fewer, "")) != "" {
			parts = fewer
			i = -1
		}
	}
	return parts
}

func checkParts(t *testing.T, parts []string) {
	t.Helper()
	if flaw(strings.Join(parts, "")) != "" {
		source := strings.Join(shrink(parts), "")
		t.Errorf("%q: %s", source, flaw(source))
	}
}

func TestRandomMarkdownIsSafeAtEveryStep(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 2000 {
		vocabulary := [][]string{inlineParts, blockParts}[i%2]
		parts := make([]string, 3+random.IntN(20))
		for j := range parts {
			parts[j] = vocabulary[random.IntN(len(vocabulary))]
		}
		checkParts(t, parts)
	}
}

// Each limit on reading ahead must fail safe, wherever a long run meets it.
func TestLongRunsInsideUnsafeSyntax(t *testing.T) {
	for _, source := range []string{
		`[a](x "t")`, "[a](<x>)", "> [a](\n> x\n> )", `[r]: x "t"`, "[r]:\nx", "![r]\n\n[r]: https://ok/", "![[a]](https://ok/)",
		"a<b c=d>", "</b>", "<ab:c>", "<a@b>", "`a` <b> `", "a\\  \n\\<b>", "- ```\n<b>", "`|<b>`\n-|-",
	} {
		for i := range len(source) + 1 {
			for _, pad := range " \t\na1>([`\\" {
				for _, n := range []int{maxGap, maxGap + 1, maxTag + 1, 2*maxGap + 1, maxLabel + 1, maxSpan + 1} {
					padded := source[:i] + strings.Repeat(string(pad), n) + source[i:]
					if found := unsafeIn(Clean(padded, testJudge{})); found != "" {
						t.Errorf("%q with %d of %q at %d renders %s", source, n, pad, i, found)
					}
				}
			}
		}
	}
}

// FuzzFilter reads its input both as text and as a list of pieces of syntax.
func FuzzFilter(f *testing.F) {
	for _, c := range rewritten {
		f.Add(c.in)
	}
	for _, source := range untouched {
		f.Add(source)
	}
	vocabulary := append(inlineParts[:len(inlineParts):len(inlineParts)], blockParts...)
	f.Fuzz(func(t *testing.T, source string) {
		if utf8.ValidString(source) && len(source) < 1000 {
			checkParts(t, strings.Split(source, ""))
		}
		var parts []string
		for _, b := range []byte(source[:min(len(source), 30)]) {
			parts = append(parts, vocabulary[int(b)%len(vocabulary)])
		}
		checkParts(t, parts)
	})
}
