package sanitize_test

import (
	"encoding/json"
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnway/turnway/sanitize"
)

// A renderCase is a row of the table that the browser's renderer is tested with too.
type renderCase struct{ Markdown, Sanitized, Plain, WhatsApp string }

func sharedCases(t *testing.T) []renderCase {
	data, err := os.ReadFile("../internal/base/richtext/testdata/cases.json")
	if err != nil {
		t.Fatal(err)
	}
	var table struct {
		AsWritten map[string][]string
		Rendered  []renderCase
	}
	if err := json.Unmarshal(data, &table); err != nil {
		t.Fatal(err)
	}
	cases := table.Rendered
	for _, texts := range table.AsWritten {
		for _, text := range texts {
			cases = append(cases, renderCase{Markdown: text, Plain: text, WhatsApp: text})
		}
	}
	return cases
}

func sanitized(markdown string) string {
	text, _ := sanitize.Markdown(markdown, sanitize.Policy{AnyURL: true})
	return text
}

func TestSharedCases(t *testing.T) {
	for _, c := range sharedCases(t) {
		if c.Sanitized == "" {
			c.Sanitized = c.Markdown
		}
		for name, result := range map[string]struct{ got, want string }{
			"sanitized": {sanitized(c.Markdown), c.Sanitized},
			"plain":     {sanitize.PlainText(c.Sanitized), c.Plain},
			"WhatsApp":  {sanitize.WhatsAppText(c.Sanitized), c.WhatsApp},
		} {
			if result.got != result.want {
				t.Errorf("%q, %s:\n got %q\nwant %q", c.Markdown, name, result.got, result.want)
			}
		}
	}
}

var (
	words      = []string{"2", "40", "1990", "x", "cm", "Box", "жук"}
	separators = []string{
		"*", "**", "***", "****", "_", "__", "~", "~~", "`", "``", `\`, `\\`, `\*`, "|",
		"#", "<", ">", "&", "+", "-", "=", ".", ")*(", "[", "]",
		" ", " * ", "* ", "~ ", " ~", " | ", ". ", ") ", "<br>", "\n", "\n\n", "\n# ", "\n> ", "\n>",
		"\n- ", "\n+ ", "\n* ", "\n---\n", "\n===\n", "\n    ",
		" *a* ", " **a** ", " _a_ ", " ~~a~~ ", " `a` ",
	}
	wordPattern = regexp.MustCompile(`[\pL\d]+`)
)

// phrase draws words with markup characters between them. Some separators hold a formatted word.
func phrase(t *rapid.T) (markdown string) {
	markdown = rapid.SampledFrom(words).Draw(t, "first")
	for _, word := range rapid.SliceOfN(rapid.SampledFrom(words), 1, 7).Draw(t, "words") {
		markdown += rapid.SampledFrom(separators).Draw(t, "separator") + word
	}
	return markdown
}

func seedRapid(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		option := flag.Lookup(name)
		if option.Value.String() != option.DefValue {
			continue
		}
		if err := option.Value.Set(value); err != nil {
			t.Fatal(err)
		}
	}
}

// Each prefix is checked too, as it is what a stream shows on the way.
func TestNoRenderingJoinsOrLosesWords(t *testing.T) {
	seedRapid(t)
	rapid.Check(t, func(t *rapid.T) {
		markdown := phrase(t)
		untagged := strings.ReplaceAll(markdown, "<br>", "    ")
		all := wordPattern.FindAllString(untagged, -1)
		for i, word := range wordPattern.FindAllStringIndex(untagged, -1) {
			prefix := sanitized(markdown[:word[1]])
			for _, shown := range []string{sanitize.PlainText(prefix), sanitize.WhatsAppText(prefix)} {
				shown = strings.ReplaceAll(shown, "<br>", " ") // code shows the tag
				if !slices.Equal(wordPattern.FindAllString(shown, -1), all[:i+1]) {
					t.Fatalf("%q is shown as %q", prefix, shown)
				}
			}
		}
	})
}
