package sanitize_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/turnway/turnway/sanitize"
)

func message(kind, payload string) string { return `{"type":"` + kind + `","payload":` + payload + `}` }

func text(markdown string) string {
	quoted, _ := json.Marshal(markdown)
	return message("text", `{"message":`+string(quoted)+`}`)
}

func list(messages ...string) string { return "[" + strings.Join(messages, ",") + "]" }

var (
	hi       = list(text("Hi"))
	fallback = list(text("FALLBACK"))
)

func TestLooseOutput(t *testing.T) {
	long := strings.Repeat("Words and words. ", 35)
	inText := func(s string) string { return `[{"type":"text","payload":{"message":"` + s }
	for _, c := range []struct{ name, output, want, never string }{
		{"nothing", "", fallback, ""},
		{"only white space", " \n", fallback, ""},
		{"only reasoning", "<think>secret", fallback, "secret"},
		{"only a fence", "```json\n", fallback, "`"},
		{"an empty array in a fence", "```JSON\n[]\n```", fallback, "`"},
		{"an empty wrapper", `{"messages":[]}`, fallback, ""},
		{"JSON that is no message", `{"answer":"secret"}`, fallback, "secret"},
		{"cut in the first key", `[{"ty`, fallback, `\"`},
		{"cut after a preamble", `Sure: [{"ty`, list(text("Sure: ")), `\"`},
		{"a byte order mark", "\uFEFF" + hi, hi, "\uFEFF"},

		{"prose that starts with a link", "[terms](https://shop.example/terms.pdf) apply", list(text(
			"[terms](https://shop.example/terms.pdf) apply")), ""},
		{"prose that starts with a citation", "[1] says so", list(text("[1] says so")), ""},
		{"prose that is a bracketed number", "[1]", list(text("[1]")), ""},
		{"prose with JSON in it", `Send {"type":"GET","payload":1} or [{"a":1}] <3`, list(text(
			`Send {"type":"GET","payload":1} or [{"a":1}] <3`)), ""},
		{"prose with an open brace", `Type { and then [`, list(text(`Type { and then [`)), ""},
		{"prose in a fence", "```go\nx := a[0]\n```", list(text("```go\nx := a[0]\n```")), ""},
		{"prose that names the tag", "Use `<think>` here", list(text("Use `<think>` here")), ""},
		{"prose is sanitized", "<b>[a](https://x.example)", list(text("&lt;b>a")), "x.example"},
		{"long prose", long, list(text(long)), ""},
		{"long prose before the array", long + hi, hi, "payload"},
		{"an open quote before the array", `He said ["no] ` + hi, hi, "said"},
		{"an example after the array", hi + " Or: " + list(text("secret")), hi, "secret"},

		{"reasoning before prose", "<think>secret</think>\n\nHi", hi, "secret"},
		{"long reasoning", "<thinking>" + long + "<</thinking>Sure: " + hi, hi, "Words"},
		{"a draft in untagged reasoning", "Maybe " + list(text("secret")) + " no.</think>" + hi, hi, "secret"},
		{"half a draft in untagged reasoning", `So [{"type":"text","payload":{"message":"secret", hm</think>` + hi, hi, "secret"},
		{"long untagged reasoning", long + "</think>Hi", hi, ""},
		{"a stray tag after the array", hi + "</think>", hi, "think"},
		{"the tag in a text", list(text("a</think>b")), list(text("a&lt;/think>b")), ""},

		{"messages without an array", text("a") + "\n" + text("b"), list(text("a"), text("b")), ""},
		{"an array in an array", "[" + hi + "]", hi, ""},
		{"other keys first", `{"id":1,"messages":[{"n":[{}],"type":"text","payload":{"x":{"message":"no"},` +
			`"message":"Hi",},},]}`, hi, "no\""},
		{"repeated keys", `[{"type":"text","payload":{"message":"Hi","message":"no"},"type":"visual"}]`, hi, ""},
		{"elements that are no messages", list("null", "1", `"a"`, "{}", text("Hi")), hi, ""},
		{"a brace too many", "[" + text("a") + "}," + text("b") + "]", list(text("a"), text("b")), ""},
		{"deep nesting", list(message("x", strings.Repeat("[", 100)+strings.Repeat("]", 100)), text("Hi")), hi, ""},

		{"single quotes", `[{'type': 'text', 'payload': {'message': 'It's "on"'}}]`, list(text(`It's "on"`)), ""},
		{"keys without quotes", `[{type: "text", payload: {message: "Hi"}}]`, hi, ""},
		{"a brace too few", `[{"type":"text","payload":{"message":"Hi"}] Bye`, hi, "Bye"},
		{"unescaped quotes", inText(`The "big" one"}}]`), list(text(`The "big" one`)), ""},
		{"unknown escapes", inText(`C:\dir \u12 it\'s"}}]`), list(text(`C:\dir \u12 it's`)), ""},
		{"surrogates", inText(`\ud83d\ude00 \ud83d \ude00 \ud83d\ud83d\ude00 \ud83d"}}]`), list(text("😀 � � �😀 �")), "ud8"},
		{"invalid UTF-8", inText("é😀\xff\xfe \xe2\x82 \"}}]"), list(text("é😀�� �� ")), ""},
		{"control characters", inText("a\x01\t\\u0000\"}}]"), list(text("a\x01\t\x00")), ""},
		{"cut in an escape", inText(`Hi\ud83d\ud`), hi, "ud"},
		{"cut in a character", inText("Hi\xf0\x9f"), hi, "�"},
		{"cut in a link", inText(`[Hi](https://shop.example/ret`), hi, "shop"},
		{"cut in a carousel", `[{"type":"carousel","payload":{"cards":[{"title":"A"},{"title":"B`,
			list(message("carousel", `{"cards":[{"title":"A"}]}`)), "B"},
	} {
		t.Run(c.name, func(t *testing.T) {
			replyCase{Output: c.output, Want: []byte(c.want), Never: strings.Fields(c.never)}.check(t)
		})
	}
}

func TestLeadingProseIsHeldFor512Bytes(t *testing.T) {
	turn := sanitize.NewTurn(policy(""), turnOptions)
	if turn.Write(strings.Repeat("a", 512)) || !turn.Empty() {
		t.Fatal("512 bytes of prose were shown")
	}
	if !turn.Write("b") {
		t.Fatal("513 bytes of prose were not shown")
	}
}

func TestTextStreamsAndCarouselsGrow(t *testing.T) {
	for _, start := range []string{"[", "```json\n[", "<think>a</think>\n[", `{"messages":[`} {
		turn := sanitize.NewTurn(policy(""), turnOptions)
		for _, step := range []struct{ token, want string }{
			{start + `{"type":"text","payload":{"message":" `, list()},
			{`H`, list(text(" H"))},
			{`i"}},{"type":"carousel","payload":{"cards":[{"title":"A"`, list(text(" Hi"))},
			{`},{"title":"B"`, list(text(" Hi"), message("carousel", `{"cards":[{"title":"A"}]}`))},
			{`}`, list(text(" Hi"), message("carousel", `{"cards":[{"title":"A"},{"title":"B"}]}`))},
		} {
			turn.Write(step.token)
			sameJSON(t, items(t, string(turn.AppendSnapshot(nil))), step.want)
		}
	}
}
