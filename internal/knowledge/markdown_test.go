package knowledge

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestMarkdownBlocks(t *testing.T) {
	for name, c := range map[string]struct {
		content string
		want    []string
	}{
		"indented at the start": {"\n    indented\n# Title\ntext", []string{"||indented", "Title||text"}},
		"code in a list": {
			"1. Run:\n    ```\n    <!-- kept -->\n\n    x\n    ```\n# Next\ntext",
			[]string{"||1. Run:\n    ```\n    <!-- kept -->\n\n    x\n    ```", "Next||text"},
		},
		"code left open":       {"# Title\n```\n# code", []string{"Title||```\n# code"}},
		"indented comment":     {"<div>\n\t\t<!-- a\n\n# note -->\n</div>", []string{"||<div>\n</div>"}},
		"text after a comment": {"<!-- a note --> Shown", []string{"||Shown"}},
		"heading after a tag":  {"<details>\n## Title\ntext", []string{"||<details>", "Title||text"}},
		"rule under a list":    {"- one\n- two\n---\ntext", []string{"||- one\n- two\n---\ntext"}},
		"not definitions":      {"[^1]: a/b\n[Note]: important", []string{"||[^1]: a/b\n[Note]: important"}},
		"label in another case": {
			"[The  Form]\n[the form]: <https://s.example/f> 'Title'",
			[]string{"||[The  Form]\n\n[the form]: <https://s.example/f> 'Title'"},
		},
	} {
		if diff := cmp.Diff(c.want, read(t, "a.md", c.content)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestMarkdownLongerThanAParseWindow(t *testing.T) {
	longBody := strings.Repeat("# hidden\n\n", parseWindow/4)
	var content strings.Builder
	var want []string
	for i := range parseWindow / 10 {
		fmt.Fprintf(&content, "Part %d\n===\n<!--\n# hidden\n-->\n```\n# code\n```\n\n", i)
		want = append(want, fmt.Sprintf("Part %d||```\n# code\n```", i))
	}
	content.WriteString("<!--\n" + longBody + "-->\n# Last\ntext")
	want = append(want, "Last||text")

	if diff := cmp.Diff(want, read(t, "a.md", content.String())); diff != "" {
		t.Errorf("%.1000s", diff)
	}
	for _, passage := range read(t, "a.md", "# Code\n```\n"+longBody+"```") {
		if !strings.HasPrefix(passage, "Code||") {
			t.Fatalf("a passage of long code is %.50q", passage)
		}
	}
}

// A reader that took the square of these lengths would run into the test's timeout.
func TestMarkdownThatNestsOrRepeatsLosesNothing(t *testing.T) {
	const repeats = 100_000
	for _, unit := range []string{"> x ", "- x ", "[x", "*x ", "x\n"} {
		passages := read(t, "a.md", strings.Repeat(unit, repeats))
		if got := strings.Count(strings.Join(passages, ""), "x"); got != repeats {
			t.Errorf("%q: %d are left of %d", unit, got, repeats)
		}
	}

	got := read(t, "a.md", strings.Repeat("[a]: /b\n", repeats)+"See [a].")
	if diff := cmp.Diff([]string{"||See [a].\n\n[a]: /b"}, got); diff != "" {
		t.Error(diff)
	}
}
