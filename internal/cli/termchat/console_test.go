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
	for _, step := range []struct{ text, want string }{
		{"one two three", "one two\nthree\n"},
		{"one two three **four**", "\x1b[1A\r\x1b[Jthree four\n"},
		{"one two three four", ""},
		{"`**x**` &lt;", "\x1b[2A\r\x1b[J**x** <\n"},
		{"2**3 4**5&lt;br>6", "\x1b[1A\r\x1b[J2**3 4**5\n6\n"},
	} {
		screen.Reset()
		c.draw([]uiengine.Message{{Item: uiengine.TextItem(step.text)}})
		if screen.String() != step.want {
			t.Errorf("%q wrote %q, want %q", step.text, screen.String(), step.want)
		}
	}
}

func TestWrappedLinesFitAndLoseNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		piece := rapid.SampledFrom([]string{"a", "word", " ", "東京", "📦", "e\u0301"})
		text := strings.Join(rapid.SliceOf(piece).Draw(t, "text"), "")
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
	c.finishReply()
	if pipe.String() != "**2*3** 9-12\n14-18 `<br>`\n" {
		t.Errorf("printed %q", pipe.String())
	}
}
