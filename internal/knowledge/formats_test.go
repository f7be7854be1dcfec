package knowledge

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"

	"github.com/turnway/turnway/internal/base/fault"
)

// read returns each passage as title|url|text.
func read(t *testing.T, name, content string) (got []string) {
	t.Helper()
	d, err := newDocument(Document{}, name, []byte(content))
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range d.passages {
		got = append(got, p.title+"|"+p.url+"|"+p.text)
	}
	return got
}

var samples = []struct {
	name    string
	content string
	want    []string
}{
	{"a.md", "---\ntitle: Café\nurl: https://s.example/a\n---\nIntro.\n\n" +
		"## Returns ##\nSee [the form][f].\n<!-- a\nnote -->\n\n```\n# code\n\nx\n```\n\n" +
		"Size\n----\n### Boots\nRun small.\n## Closed on Sundays\n\n[F]: https://s.example/form\n", []string{
		"Café|https://s.example/a|Intro.",
		"Café › Returns|https://s.example/a|See [the form][f].\n\n```\n# code\n\nx\n```\n\n[F]: https://s.example/form",
		"Café › Size › Boots|https://s.example/a|Run small.",
		"Café › Closed on Sundays|https://s.example/a|Closed on Sundays",
	}},
	{"a.TXT", "# Café\nline two\n\n\nhttps://s.example/x\n", []string{"||# Café\nline two\n\nhttps://s.example/x"}},
	{"a.html", `<title>Help</title><link rel=canonical href="https://s.example/help/"><style>p{}</style><nav>Home</nav>
		<h2>Café &amp; <b>bar</b></h2><p>See <a href="../menu?a=1&amp;b=2">the
		menu</a>, <a href="javascript:x()">this</a>.<img src=/m.png alt=Menu><script>x()</script><p hidden>Old
		<ul><li><p>One<li>Two</ul><table><tr><th>Size<th>cm<tr><td>S<td>90</table>
		<details><summary>Open late?</summary>No.</details><a href=/card><p>Card</p></a>`, []string{
		"Help › Café & bar|https://s.example/help/|See [the menu](https://s.example/menu?a=1&b=2), this." +
			"![Menu](https://s.example/m.png)\n\n- One\n- Two\n\nSize | cm\nS | 90",
		"Help › Café & bar › Open late?|https://s.example/help/|No.",
		"Help › Café & bar|https://s.example/help/|Card\n\nhttps://s.example/card",
	}},
	{"a.csv", "id,Name,url\n1,\"Café, \"\"big\"\"\",https://s.example/1\n2,Mug,\n", []string{
		"Café, \"big\"|https://s.example/1|id: 1\nName: Café, \"big\"\nurl: https://s.example/1",
		"Mug||id: 2\nName: Mug",
	}},
}

func TestFormatsAsPeopleSaveThem(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for name, save := range map[string]func(string) string{
		"clean":      func(s string) string { return s },
		"Windows":    func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", " \r\n") },
		"old Mac":    func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"decomposed": norm.NFD.String,
		"UTF-16": func(s string) string {
			encoded, _ := utf16.String(s)
			return encoded
		},
	} {
		for _, sample := range samples {
			if diff := cmp.Diff(sample.want, read(t, sample.name, save(sample.content))); diff != "" {
				t.Errorf("%s, %s: %s", sample.name, name, diff)
			}
		}
	}
}

func TestSpreadsheets(t *testing.T) {
	rows := []string{"Mug||name: Mug\nnote: red, 5\" tall", "Cup||name: Cup\nnote: blue, small"}
	for _, content := range []string{
		"name;note\nMug;red, 5\" tall\nCup;blue, small",
		"name\tnote\t\n\t\t\nMug\tred, 5\" tall\t\nname\tnote\nCup\tblue, small\t\n",
		"sep=|\nname|note\nMug|red, 5\" tall\n\nCup|blue, small\n",
		"name , note\nMug, \"red, 5\"\" tall\"\nCup, \"blue, small\"\n,\n",
	} {
		if diff := cmp.Diff(rows, read(t, "a.csv", content)); diff != "" {
			t.Errorf("%q: %s", content, diff)
		}
	}
	for content, want := range map[string][]string{
		"Stock, May;\n;\nname;note\nMug;red, 5\" tall\nCup;blue, small": append([]string{"||Stock, May"}, rows...),
		"tip\nPack light, go far\nStay dry": {
			"Pack light, go far||tip: Pack light, go far",
			"Stay dry||tip: Stay dry",
		},
		"q,a,note\nx,1\ny,2": {"x||q: x\na: 1", "y||q: y\na: 2"},
	} {
		if diff := cmp.Diff(want, read(t, "a.csv", content)); diff != "" {
			t.Errorf("%q: %s", content, diff)
		}
	}
}

func TestUnreadableFilesNameTheCause(t *testing.T) {
	for _, c := range []struct {
		name    string
		content string
		want    string
		code    fault.Code
	}{
		{"a.pdf", "%PDF", "only .md", fault.InvalidRequest},
		{"a.txt", "caf\xe9", "not UTF-8", fault.InvalidRequest},
		{"a.txt", "a\x00b\x00", "not UTF-8", fault.InvalidRequest},
		{"a.html", "<script>app()</script>", "no text", fault.InvalidRequest},
		{"a.csv", "q,a\nx,1\ny,\"open\nz,3\n", "line 3 has a quoted value", fault.InvalidRequest},
		{"a.csv", "q,a\nx,5\" tall\ny,\"open\nz,3\n", "line 3 has a quoted value", fault.InvalidRequest},
		{"a.csv", "q,a\nx,1\ny,2\nz,1,5\n", "line 4 has 3 values", fault.InvalidRequest},
		{"a.csv", "q,a\nx,red, big\ny,blue, small\nz,1\n", "line 2 has 3 values", fault.InvalidRequest},
		{"a.csv", "q,a\n" + strings.Repeat("x,1\n", maxPassages+100), "over the limit", fault.TooLarge},
		{"a.md", strings.Repeat("x", MaxDocumentBytes+1), "over the limit", fault.TooLarge},
	} {
		_, err := newDocument(Document{}, c.name, []byte(c.content))
		if !fault.Is(err, c.code) || !strings.Contains(err.Error(), c.want) || !strings.HasPrefix(err.Error(), c.name) {
			t.Errorf("%.30q: error = %v, want %q", c.content, err, c.want)
		}
	}
}

func TestLongBlocksKeepTheirLinksWhole(t *testing.T) {
	var text strings.Builder
	var links []string
	for i := range 200 {
		link := fmt.Sprintf("[see the guide. Part %d](https://s.example/%s)", i, strings.Repeat("p", i*3))
		links = append(links, link)
		text.WriteString(strings.Repeat("東", i*7%500) + link)
	}
	passages := read(t, "a.md", text.String())
	for _, p := range passages {
		if !utf8.ValidString(p) || len(p) > 2*passageSize {
			t.Errorf("a passage of %d bytes: %q", len(p), p)
		}
	}
	all := strings.Join(passages, "\n")
	for _, link := range links {
		if !strings.Contains(all, link) {
			t.Fatalf("%s was cut", link)
		}
	}
	if got, want := strings.Count(all, "東"), strings.Count(text.String(), "東"); got != want {
		t.Errorf("%d characters are left of %d", got, want)
	}
}

func TestLongTablesRepeatTheirHeader(t *testing.T) {
	const header = "| Size | cm |\n|-|-|\n"
	passages := read(t, "a.md", header+strings.Repeat("| medium | 102 |\n", 300))
	for _, p := range passages {
		if !strings.HasPrefix(p, "||"+header+"| medium") || len(passages) < 4 {
			t.Fatalf("one of %d passages is %q", len(passages), p)
		}
	}
}
