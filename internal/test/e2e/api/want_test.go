package api

import (
	"slices"
	"strings"
	"testing"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %.2000v, want %v", what, got, want)
	}
}

// wantAt compares the text at each path with the value that follows it.
func wantAt(t *testing.T, value gt.JSON, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := value.Text(pair[0]); got != pair[1] {
			t.Errorf("%s = %q, want %q, in %.1500s", pair[0], got, pair[1], value)
		}
	}
}

// wantIn looks for each part in text. One that starts with "!" must be absent.
func wantIn[T ~string](t *testing.T, text T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		part, absent := strings.CutPrefix(part, "!")
		if strings.Contains(string(text), part) == absent {
			t.Errorf("contains %q: %v, in %.2000s", part, absent, text)
		}
	}
}

func wantTypes(t *testing.T, events []gt.JSON, types string) {
	t.Helper()
	want(t, "types", strings.Join(gt.Types(events), " "), types)
}

// wantFrames checks a normal close after these frames, where a run of one type counts once.
func wantFrames(t *testing.T, x gt.Exchange, types string) {
	t.Helper()
	want(t, "frames", strings.Join(slices.Compact(gt.Types(x.Frames)), " "), types)
	want(t, "close code", x.Code, 1000)
}

// The frames of an exchange with a turn, and of one without.
const (
	answered   = "sync_chat_history chunk metadata"
	unanswered = "sync_chat_history metadata"
)

// wantFailure checks the last frame and the close, and looks for parts in the message.
func wantFailure(t *testing.T, x gt.Exchange, closeCode int, code string, parts ...string) {
	t.Helper()
	endsWithError := len(x.Frames) > 0 && x.Frames[len(x.Frames)-1].Text("error.code") == code
	if !endsWithError || x.Code != closeCode || x.Reason != code {
		t.Errorf("closed with %d %s after %.500v, want %d %s", x.Code, x.Reason, x.Frames, closeCode, code)
	}
	wantIn(t, x.Last("error").Text("error.message"), parts...)
}

// transcript writes turns as "human: Hi | bot: Hello".
func transcript(turns []gt.JSON) string {
	lines := make([]string, len(turns))
	for i, turn := range turns {
		lines[i] = turn.Text("from") + ": " + gt.TextOf(turn)
	}
	return strings.Join(lines, " | ")
}

func historyOf(x gt.Exchange) string { return transcript(x.Last("sync_chat_history").List("turns")) }
func turnsOf(x gt.Exchange) string   { return transcript(x.Metadata().List("turns")) }

func joined(values []gt.JSON) (all string) {
	for _, value := range values {
		all += string(value) + "\n"
	}
	return all
}
