package sanitize_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/turnway/turnway/sanitize"
)

func ExampleTurn() {
	turn := sanitize.NewTurn(sanitize.Policy{}, sanitize.TurnOptions{ID: "t1", ModelID: "m", TS: 1790000000})
	turn.Write(`[{"type":"text","payload":{"message":"See [this](https://made.up) and`)

	snapshot := string(turn.AppendSnapshot(nil))
	fmt.Println(strings.Replace(snapshot, `"messages":`, "\"messages\":\n", 1)) // on two lines, to fit the page
	fmt.Println(turn.Drops())
	// Output:
	// {"from":"bot","ts":1790000000,"modelId":"m","messages":
	// [{"from":"bot","type":"text","ts":1790000000,"mid":"t1-0","item":{"type":"text","payload":{"message":"See this and"}}}]}
	// [{markdown_link messages[0].payload.message}]
}

func TestOutputsFollowOneAnother(t *testing.T) {
	turn := sanitize.NewTurn(policy(""), turnOptions)
	turn.Write("One moment")
	turn.Say("<b>Hello")
	turn.Write("Sure: " + list(text("a")))
	turn.Break()
	turn.Write("draft</think>" + list(text("b")))
	turn.SetModelID(`n"`)
	turn.Finish()
	turn.Write(hi)
	snapshot := string(turn.AppendSnapshot(nil))
	sameJSON(t, items(t, snapshot), list(text("One moment"), text("&lt;b>Hello"), text("a"), text("b")))
	if got := decode(t, snapshot); got.ModelID != `n"` || got.Messages[3].MID != "t1-3" {
		t.Errorf("snapshot = %s", snapshot)
	}
}

func TestAbortKeepsWhatWasSaidAndAddsNothing(t *testing.T) {
	for output, want := range map[string]string{
		"":           list(),
		"Hi":         hi,
		"<think>Hmm": list(),
		"[" + text("Hi") + `,{"type":"text","payload":{"message":"a [b`: list(text("Hi"), text("a [b")),
	} {
		turn := sanitize.NewTurn(policy(""), turnOptions)
		turn.Write(output)
		turn.Abort()
		turn.Finish()
		sameJSON(t, items(t, string(turn.AppendSnapshot(nil))), want)
	}
}

func TestABlankFallbackIsNotSilence(t *testing.T) {
	turn := sanitize.NewTurn(sanitize.Policy{Fallback: "[](x)"}, turnOptions)
	turn.Finish()
	if turn.Empty() {
		t.Error("the turn is empty")
	}
}

func plainTurn() *sanitize.Turn {
	return sanitize.NewTurn(policy(""), sanitize.TurnOptions{ID: "t1", Plain: true})
}

// shownText returns the text of a plain turn, which has one message at most.
func shownText(t *testing.T, turn *sanitize.Turn) string {
	t.Helper()
	var shown []struct{ Payload struct{ Message string } }
	if err := json.Unmarshal([]byte(items(t, string(turn.AppendSnapshot(nil)))), &shown); err != nil || len(shown) > 1 {
		t.Fatalf("messages = %v: %v", shown, err)
	}
	if len(shown) == 0 {
		return ""
	}
	return shown[0].Payload.Message
}

func TestPlainTextOnlyGrows(t *testing.T) {
	for _, c := range []struct {
		outputs []string
		want    string
	}{
		{[]string{"Hi [a](x) <b>é"}, "Hi a &lt;b>é"},
		{[]string{hi}, hi},
		{[]string{" <think>a < b</think>\n\nHi"}, "Hi"},
		{[]string{"<thin air"}, "&lt;thin air"},
		{[]string{"    <b>"}, "    <b>"},
		{[]string{" ", "One [", "", "<think>a</think>", "Two](x)", "\n"}, "One [\n\nTwo](x)"},
		{[]string{"```\na", "```\n<b>"}, "```\na\n\n```\n&lt;b>"},
		{[]string{"[](x) ", "<think>"}, "FALLBACK"},
	} {
		for _, size := range []int{1, 3, 1000} {
			turn := plainTurn()
			before := ""
			for _, output := range c.outputs {
				for _, token := range pieces(output, size) {
					changed := turn.Write(token)
					if !strings.HasPrefix(shownText(t, turn), before) || changed && shownText(t, turn) == before {
						t.Fatalf("text went from %q to %q, changed = %v", before, shownText(t, turn), changed)
					}
					before = shownText(t, turn)
				}
				turn.Break()
			}
			turn.Finish()
			if shownText(t, turn) != c.want {
				t.Errorf("%q: text = %q, want %q", c.outputs, shownText(t, turn), c.want)
			}
			sameJSON(t, items(t, string(turn.AppendSnapshot(nil))), list(text(c.want)))
		}
	}
}

func TestPlainTextStartsAtOnce(t *testing.T) {
	turn := plainTurn()
	turn.Say("Hello!")
	if !turn.Write("W") || shownText(t, turn) != "Hello!\n\nW" {
		t.Errorf("text = %q", shownText(t, turn))
	}
}

func TestDropsAreBounded(t *testing.T) {
	got, drops := sanitize.Markdown(strings.Repeat("<b>\xff", 1000), sanitize.Policy{})
	if got != strings.Repeat("&lt;b>�", 1000) || len(drops) != 100 {
		t.Errorf("%d drops, text %.40q", len(drops), got)
	}
}
