package markdown

import (
	"strings"
	"testing"
)

var untouched = []string{
	"1 < 2, a <= b, x << 3, I <3 you, </3, if a<b, then", "for i<n", "a<b\n\nc>d",
	"We close at [6pm]. a[i][j], f[0](x, y), [x] done, [ ] open!",
	"See https://bad/x?a=[1] and www.bad.example or me@bad.",
	`\<b> \[a](x) &lt;b>`,
	"[a](https://ok/a_(b)) [a](<https://ok/>) [a]( https://ok/ 'title' ) [a](https://ok/?a=1&amp;b\\_c)",
	"[a](https://ok/?ids[]=1) [a](mailto:me@ok) <https://ok/x> <me@ok>",
	"[![logo](https://ok/a.png)](https://ok/) and [`code`](https://ok/)",
	"[a][r] ![b][i]\n\n[r]: https://ok/ \"Title\"\n[i]: <https://ok/a.png>\n",
	"[Note]: this is important", "Log:\n[INFO]: started\n",
	"`<b>` ``a ` <b>`` `[a](x)` `a\\` `<i>` `Array<a | b>` `<x:y>`",
	"a `<b\nc>` d", "https://bad/ `<b>` `https://bad/`/`<b>`",
	"```html\n<b>[a](x)\n\n[r]: x\n```\n", "~~~\n<b>\n```\n<i>\n~~~", "````\n```\n<b>\n````",
	"1. Run:\n   ```sh\n   cat <f\n\n   <b>\n   ```\n2. Then `<i>`",
	"- a\n  - b\n\n    ```\n    <b>\n    ```", "> ```\n> <b>\n> ```", "a\r\n```\r\n<b>\r\n```\r\n",
	"a\n\n    <b>\n\t[a](x)", "- a\n\t- b\n\n```\n<b>\n```", "# `<b>`\n",
	"| a | b |\n|---|---|\n| `<b>` | `a \\| <i>` |\n| [a](https://ok/) | c |\n\n`<a|b>`",
}

var rewritten = []struct{ in, want string }{
	{"[a](https://bad/) ![b](https://ok/a.pdf) [c]() [d](<x y> 't')", "a b c d"},
	{"[a](javascript:alert(1)) [b](java&#115;cript:x) [c](https://ok/&amp;#1;)", "a b c"},
	{"[a [b] **c**\nd](\nx\n\"t\") e", "a [b] **c**\nd e"},
	{"[![a](x)](https://ok/) [![b](https://ok/a.png)](x)", "[a](https://ok/) ![b](https://ok/a.png)"},
	{"<https://bad/> <a@bad> Vec<std::string>", "https://bad/ a@bad Vec&lt;std::string>"},
	{"See [terms](https://ok/ter", "See terms"},
	{"![a](data:image/png;base64," + strings.Repeat("A", 5000) + ") b", "a b"},
	{"[" + strings.Repeat("a", 400) + "](x)", "[" + strings.Repeat("a", 400) + "]"},

	{"[a][r], [r][] and ![r]\n\n[r]: x:y 't'\nb", "a, r and r\n\nb"},
	{"[R]: /x\n[a][r] [b][other]", "a [b][other]"},
	{"> - [r]:\n>   x:y\n", "> - \n"},
	{"[r]: <https://ok/", ""},
	{"Sources:\n[1]: https://bad/\n", "Sources:\n"},
	{"![a][r]\n\n[r]: https://ok/a.pdf", "a\n\n"},
	{"[r]: https://ok/a.pdf\n\n![a][r] ![r] [b][r]", "[r]: https://ok/a.pdf\n\na r [b][r]"},

	{"<b>a</b> a<br/>b <!-- c --> <?d <svg/onload=x> <img src=x", "&lt;b>a&lt;/b> a&lt;br/>b &lt;!-- c --> &lt;?d " +
		"&lt;svg/onload=x> &lt;img src=x"},
	{"`<b>", "`&lt;b>"},
	{"`a\n\n<b>`", "`a\n\n&lt;b>`"},
	{"`a\n- <b>`", "`a\n- &lt;b>`"},
	{"\\`<b>`", "\\`&lt;b>`"},
	{"> ```\n<b>", "> ```\n&lt;b>"},
	{"- ```\n<b>", "- ```\n&lt;b>"},
	{"a\n    <b>", "a\n    &lt;b>"},
	{"``` a`\n<b>", "``` a`\n&lt;b>"},
	{"a|b\n-|-\n`a|<b>`", "a|b\n-|-\n`a|&lt;b>`"},
	{"`a|<b>`\n-|-", "`a|<b>`\n\\-|-"},
	{"https://bad/`<b>` https://bad/\\<b>", "https://bad/`&lt;b>` https://bad/&lt;b>"},
	{"[a](https://ok/ \"`\") <b>`", "[a](https://ok/ \"&#96;\") &lt;b>`"},
	{"a\\  \n\\<b>", "a\\\\  \n\\<b>"},
	{"* * \t<b>", "* * \t&lt;b>"},
	{"[r]: https://ok/\n''[s]: /x", "[r]: https://ok/\n''"},
	{"a\r<b>", "a\n&lt;b>"},

	// Text in the shape of a link keeps all its characters, and a label is kept apart from its neighbours.
	{"arr[0](x) m[i][j](x) [tel](7946) f[a](x", `arr[0]\(x) m[i][j]\(x) [tel]\(7946) f[a]\(x`},
	{"[1]: note\n\n[At]: 10:30", "[1]\\: note\n\n[At]\\: 10:30"},
	{"2024[1](https://bad/)[2](https://bad/) see[this](https://bad/)", "2024[1][2] see[this]"},
	{"2024[1]\n\n[1]: https://bad/", "2024[1]\n\n"},

	// Removals must not join their neighbours into new syntax.
	{"<[script](x)>", "&lt;script>"},
	{"[[a]](x)(y)", "a"},
	{"[a][](x)(y)", "[a]\\(y)"},
	{"[a](y [](x))", "[a]\\(y )"},
	{"`<b>`[`](x)", "`<b>` `"},
	{"[```](x)\n```\n<b>", "```\n```\n&lt;b>"},
}

func TestOrdinaryTextAndCodeStayByteForByte(t *testing.T) {
	for _, source := range untouched {
		if got := Clean(source, testJudge{}); got != source {
			t.Errorf("\n got %q\nwant %q", got, source)
		}
		checkParts(t, []string{source})
	}
}

func TestUnsafeSyntaxIsRewritten(t *testing.T) {
	for _, c := range rewritten {
		if got := Clean(c.in, testJudge{}); got != c.want {
			t.Errorf("%q:\n got %q\nwant %q", c.in, got, c.want)
		}
		checkParts(t, []string{c.in})
	}
}

func TestTextIsNotHeldBackForLong(t *testing.T) {
	prose := strings.Repeat("and so on ", 200)
	for start, limit := range map[string]int{
		"": 0, "a ` ": 0, "1 < 2 ": 0, "a ] ": 0, "```\n<b>[": 0, "a [b] ": 0, "<b ": 0,
		"a [": maxLabel + 1, "a<b ": maxTag, "` <b> ": maxSpan + 1, "[a](b \"": maxLabel + 50,
	} {
		f := New(testJudge{})
		sent := 0
		f.Write(start)
		for i := range len(prose) {
			f.Write(prose[i : i+1])
			sent += len(f.Take())
			if held := len(start) + i + 1 - sent; held > limit {
				t.Fatalf("after %q, %d bytes are held back, want at most %d", start, held, limit)
			}
		}
	}
}

func TestHalfALinkIsNeverSent(t *testing.T) {
	const source = `a [label](https://ok/page "title")`
	f := New(testJudge{})
	sent := ""
	for i := range len(source) {
		f.Write(source[i : i+1])
		sent += string(f.Take())
		if len(sent) > len("a ") && sent != source {
			t.Fatalf("sent %q", sent)
		}
	}
	if sent != source {
		t.Errorf("sent %q before the end of the text, want the whole link", sent)
	}
}
