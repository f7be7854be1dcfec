package sanitize

import (
	"strings"
	"testing"
)

func TestConvert(t *testing.T) {
	for _, c := range []struct{ markdown, whatsApp, plain string }{
		{"***Today*** only: **https://shop.example/sale**", "*_Today_* only: https://shop.example/sale",
			"Today only: https://shop.example/sale"},
		{"**See https://a.example/x_y_, now**", "*See* https://a.example/x_y_, *now*", "See https://a.example/x_y_, now"},
		{"# Tents\r\n\r\n* ~~old~~\r\n* `new`", "*Tents*\n\n- ~old~\n- `new`", "Tents\n\n- old\n- new"},
		{"**two\nlines**", "*two*\n*lines*", "two\nlines"},
		{"[**Help**](https://a.example/?a=1&amp;b=2).", "*Help* (https://a.example/?a=1&b=2).", "Help (https://a.example/?a=1&b=2)."},
		{"[a@b.example](mailto:a@b.example) ![](https://a.example/i.png)", "a@b.example https://a.example/i.png",
			"a@b.example https://a.example/i.png"},
		{"3. a\n   - b\n4. c\n\n> q\n> r", "3. a\n  - b\n4. c\n\n> q\n> r", "3. a\n  - b\n4. c\n\n> q\n> r"},
		{"|Size|Price|\n|-|-|\n|S|5|", "*Size* | *Price*\nS | 5", "Size | Price\nS | 5"},
		{"```go\na **b** &lt;\n```", "```a **b** &lt;```", "a **b** &lt;"},
		{`&lt;b> 2 \* 3 &amp;lt; snake_case_name`, "<b> 2 * 3 &lt; snake_case_name", "<b> 2 * 3 &lt; snake_case_name"},
		{"42.", "42.", "42."},
		{"From ~5 kg to ~7 kg", "From ~5 kg to ~7 kg", "From ~5 kg to ~7 kg"},
	} {
		if got := WhatsAppText(c.markdown); got != c.whatsApp {
			t.Errorf("WhatsAppText(%q) = %q, want %q", c.markdown, got, c.whatsApp)
		}
		if got := PlainText(c.markdown); got != c.plain {
			t.Errorf("PlainText(%q) = %q, want %q", c.markdown, got, c.plain)
		}
	}
}

func TestConvertKeepsALongTextWhole(t *testing.T) {
	for _, unit := range []string{"жук ", "ж", "One line.\n", "A paragraph.\n\n"} {
		text := strings.TrimSpace(strings.Repeat(unit, 3*maxConverted/len(unit)))
		if PlainText(text) != text {
			t.Errorf("a long run of %q has changed", unit)
		}
	}
}
