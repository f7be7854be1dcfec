package sanitize_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/turnway/turnway/sanitize"
)

// A shape makes an output of about n bytes.
type shape struct {
	name   string
	output func(n int) string
}

func repeated(start, unit, end string) func(int) string {
	return func(n int) string { return start + strings.Repeat(unit, max(1, n/len(unit))) + end }
}

func textOf(start, unit string) func(int) string {
	return repeated(`[{"type":"text","payload":{"message":"`+start, unit, `"}}]`)
}

const (
	sentence = `You can **return** any item within 30 days: see [our policy](https://shop.example/returns) for what \"unused\" means.\n\n`
	card     = `{"title":"Mug","imageUrl":` + mug + `,"description":{"text":"Holds 300 ml"},"buttons":[` + buyButton + `]}`
)

// padded fills a template's "~" with words, to make it size bytes long.
func padded(template string, size int) string {
	return strings.Replace(template, "~", strings.Repeat("and so on ", size)[:size+1-len(template)], 1)
}

var usualShapes = []shape{
	{"long message", textOf("", padded(sentence+"~", 256))},
	{"mixed", repeated("[", padded(message("text", `{"message":"`+sentence+`~"}`)+","+message("carousel",
		`{"cards":[`+card+","+card+`]}`)+","+
		form(nameField)+","+message("choice", `{"buttons":[`+buyButton+`]}`)+",", 1024), "]")},
}

var hardShapes = []shape{
	{"brackets", textOf("", "[")},
	{"nested links", textOf("", strings.Repeat("[", 50)+"a"+strings.Repeat("](x)", 50))},
	{"open links", textOf("", "[a](")},
	{"one URL", textOf("[a](https://a.example/", "a")},
	{"backticks", textOf("", "`")},
	{"code spans", textOf("", "`<b>`a")},
	{"open code span", textOf("`", "<b>")},
	{"tags", textOf("", "a<b ")},
	{"quotes", textOf("", ">")},
	{"list markers", textOf("", "- ")},
	{"long head", func(n int) string { return textOf(strings.Repeat("1", n/2), "[](x)")(n / 2) }},
	{"long indent", func(n int) string { return textOf("a"+strings.Repeat(" ", n/2), "[](x)")(n / 2) }},
	{"image label", func(n int) string { return textOf("!["+strings.Repeat("a", n/2), "[](x)]")(n / 2) }},
	{"definitions", textOf("", `[r]: /x\n[r] `)},
	{"code block", textOf("```\\n", `<b>[a](x)\n`)},
	{"white space", textOf("", " ")},
	{"prose", repeated("", "a [b] {c} <d ", "")},
	{"reasoning", repeated("<think>", "<a ", "</think>")},
	{"nesting", repeated("", `[{"a":`, "")},
	{"many messages", repeated("[", text("a")+",", "]")},
	{"many keys", repeated(`{"type":"text","payload":{`, `"a":1,`, "}}")},
	{"carousel", repeated(`{"type":"carousel","payload":{"cards":[`, card+",", "]}}")},
}

// stream plays 4-byte tokens, and takes a snapshot every fifth token, or less
// often in proportion to its size past 2 KB, as the server does.
func stream(p sanitize.Policy, output string, snapshot []byte) []byte {
	turn := sanitize.NewTurn(p, turnOptions)
	due := 0
	changed := false
	for i := 0; i < len(output); i += 4 {
		changed = turn.Write(output[i:min(i+4, len(output))]) || changed
		due--
		if changed && due <= 0 {
			snapshot = turn.AppendSnapshot(snapshot[:0])
			due = 5 * max(len(snapshot), 2048) / 2048
			changed = false
		}
	}
	turn.Finish()
	return turn.AppendSnapshot(snapshot[:0])
}

func benchmarkShapes(b *testing.B, shapes []shape, sizes ...int) {
	for _, s := range shapes {
		for _, size := range sizes {
			b.Run(fmt.Sprintf("%s/%dKB", s.name, size>>10), func(b *testing.B) {
				p := policy("")
				output := s.output(size)
				snapshot := stream(p, output, nil)
				b.SetBytes(int64(len(output)))
				b.ReportAllocs()
				for b.Loop() {
					snapshot = stream(p, output, snapshot)
				}
			})
		}
	}
}

// BenchmarkTurn reads, sanitizes and encodes a reply.
func BenchmarkTurn(b *testing.B) { benchmarkShapes(b, usualShapes, 2<<10, 20<<10) }

// BenchmarkHardShapes shows linear work as the same MB/s at both sizes.
func BenchmarkHardShapes(b *testing.B) { benchmarkShapes(b, hardShapes, 20<<10, 200<<10) }

func TestMemoryIsLinear(t *testing.T) {
	allocated := func(output string) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		stream(policy(""), output, nil)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	for _, s := range append(usualShapes, hardShapes...) {
		// Slices grow in steps, so linear is not quite tenfold. Quadratic is a hundredfold.
		if small, large := allocated(s.output(8<<10)), allocated(s.output(80<<10)); large > 25*small {
			t.Errorf("%s: ten times the output allocates %d bytes against %d", s.name, large, small)
		}
	}
}
