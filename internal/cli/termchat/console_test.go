package termchat

import (
	"bytes"
	"strings"
	"testing"

	"github.com/rivo/uniseg"
	"pgregory.net/rapid"

	"github.com/turnway/turnway/uiengine"
)

func TestATerminalIsRewrittenFromTheFirstChangedLine(t *testing.T) {
	var screen bytes.Buffer
	c := &console{out: &screen, size: func() (int, int) { return 13, 24 }}
	for _, step := range [][2]string{
		{"one two three", "one two\nthree\n"},
		{"one two three **four**", "\x1b[1A\r\x1b[Jthree four\n"},
		{"one two three four", ""},
		{"`**x**` &lt;", "\x1b[2A\r\x1b[J**x** <\n"},
		{"2**3 4**5&lt;br>6", "\x1b[1A\r\x1b[J2**3 4**5\n6\n"},
	} {
		screen.Reset()
		c.draw([]uiengine.Message{{Item: uiengine.TextItem(step[0])}})
		if screen.String() != step[1] {
			t.Errorf("%q wrote %q, want %q", step[0], screen.String(), step[1])
		}
	}
}

func TestWrappedLinesFitAndLoseNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"a", "word", " ", "東京", "📦", "e\u0301"})).Draw(t, "text"), "")
		width := rapid.IntRange(2, 20).Draw(t, "width")
		lines := wrap(text, width)
		for _, line := range lines {
			if uniseg.StringWidth(line) > width {
				t.Fatalf("%q is wider than %d", line, width)
			}
		}
		if strings.ReplaceAll(strings.Join(lines, ""), " ", "") != strings.ReplaceAll(text, " ", "") {
			t.Fatalf("wrapped to %q", lines)
		}
	})
}

func TestAPipeGetsMarkdownWithItsLineBreaks(t *testing.T) {
	var pipe bytes.Buffer
	c := &console{out: &pipe}
	c.draw([]uiengine.Message{{Item: uiengine.TextItem("**2*3** 9-12&lt;br>14-18 `<br>`")}})
	c.settle()
	if pipe.String() != "**2*3** 9-12\n14-18 `<br>`\n" {
		t.Errorf("printed %q", pipe.String())
	}
}
