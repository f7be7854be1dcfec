package sanitize_test

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

type replyCase struct {
	Name, Origin, Output string
	Want                 json.RawMessage
	Never                []string
}

var replies = func() (file struct {
	Grounded []string
	Cases    []replyCase
}) {
	data, err := os.ReadFile("testdata/replies.json")
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err != nil {
		panic(err)
	}
	return file
}()

func policy(origin string) sanitize.Policy {
	return sanitize.Policy{
		Channel:  sanitize.ChannelOf(origin),
		Grounded: func(url string) bool { return slices.Contains(replies.Grounded, url) },
		Fallback: "FALLBACK",
	}
}

var turnOptions = sanitize.TurnOptions{ID: "t1", ModelID: "m", TS: 1790000000}

// play writes tokens to a turn and finishes it. It returns each distinct snapshot.
func play(t testing.TB, turn *sanitize.Turn, tokens ...string) []string {
	t.Helper()
	snapshots := []string{string(turn.AppendSnapshot(nil))}
	for _, token := range tokens {
		changed := turn.Write(token)
		snapshot := string(turn.AppendSnapshot(nil))
		if differs := snapshot != last(snapshots); differs && !changed || changed && !differs && len(token) == 1 {
			t.Fatalf("Write(%q) = %v, going from %s to %s", token, changed, last(snapshots), snapshot)
		} else if differs {
			snapshots = append(snapshots, snapshot)
		}
	}
	turn.Finish()
	return append(snapshots, string(turn.AppendSnapshot(nil)))
}

func last(snapshots []string) string { return snapshots[len(snapshots)-1] }

func pieces(s string, size int) []string {
	var all []string
	for ; len(s) > size; s = s[size:] {
		all = append(all, s[:size])
	}
	return append(all, s)
}

func decode(t testing.TB, snapshot string) uiengine.TurnProps {
	t.Helper()
	var turn uiengine.TurnProps
	if err := json.Unmarshal([]byte(snapshot), &turn); err != nil || !utf8.ValidString(snapshot) {
		t.Fatalf("snapshot %q: %v", snapshot, err)
	}
	return turn
}

// items returns messages[].item as written in a snapshot, which is also a model's output.
func items(t testing.TB, snapshot string) string {
	t.Helper()
	var turn struct {
		Messages []struct{ Item json.RawMessage }
	}
	if err := json.Unmarshal([]byte(snapshot), &turn); err != nil {
		t.Fatalf("snapshot %q: %v", snapshot, err)
	}
	var all []string
	for _, m := range turn.Messages {
		all = append(all, string(m.Item))
	}
	return "[" + strings.Join(all, ",") + "]"
}

func sameJSON(t testing.TB, got, want string) {
	t.Helper()
	var a, b any
	if json.Unmarshal([]byte(got), &a) != nil || json.Unmarshal([]byte(want), &b) != nil || !reflect.DeepEqual(a, b) {
		t.Fatalf("\n got %s\nwant %s", got, want)
	}
}

// check plays a case byte by byte, and in two pieces split at every byte.
func (c replyCase) check(t *testing.T) {
	t.Helper()
	splits := [][]string{pieces(c.Output, 1)}
	for i := range len(c.Output) {
		splits = append(splits, []string{c.Output[:i], c.Output[i:]})
	}
	var final string
	for _, tokens := range splits {
		snapshots := play(t, sanitize.NewTurn(policy(c.Origin), turnOptions), tokens...)
		if final == "" {
			final = last(snapshots)
			sameJSON(t, items(t, final), string(c.Want))
		} else if last(snapshots) != final {
			t.Fatalf("split as %q:\n got %s\nwant %s", tokens, last(snapshots), final)
		}
		for _, snapshot := range snapshots {
			_, messages, _ := strings.Cut(snapshot, `"messages":`)
			for _, never := range c.Never {
				// The key "payload" is in every message; only a text must not have the word.
				if strings.Contains(strings.ReplaceAll(messages, `,"payload":`, ""), never) {
					t.Fatalf("snapshot shows %q: %s", never, snapshot)
				}
			}
		}
	}
}

func TestRepliesSplitAtEveryByte(t *testing.T) {
	for _, c := range replies.Cases {
		t.Run(c.Name, c.check)
	}
}
