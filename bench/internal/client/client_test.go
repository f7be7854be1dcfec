package client

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/turnway/turnway/bench/internal/mock"
)

var reply = mock.Marked(1, 16)

const goodTurn = `{"from":"bot","messages":[{"item":{"type":"text","payload":{"message":"Mark00000 and ."}}}]}`

func TestOnlyTheRightFinalContentPasses(t *testing.T) {
	const history = `{"type":"sync_chat_history","turns":[]}`
	chunk := func(turn string) string { return fmt.Sprintf(`{"type":"chunk","chunk":%q}`, turn) }
	metadata := func(turn string) string { return `{"type":"metadata","metadata":{"turns":[` + turn + `]}}` }
	patch := func(head, tail int, insert string) string {
		return fmt.Sprintf(`{"type":"patch","head":%d,"tail":%d,"insert":%q}`, head, tail, insert)
	}
	short := strings.Replace(goodTurn, " and .", "", 1)
	cut := strings.Index(goodTurn, " and .")
	for name, c := range map[string]struct {
		frames  []string
		patches bool
		problem string
	}{
		"snapshots": {frames: []string{history, chunk(short), chunk(goodTurn), metadata(goodTurn)}},
		"patches": {
			frames:  []string{history, patch(0, 0, short), patch(cut, len(short)-cut, " and ."), metadata(goodTurn)},
			patches: true,
		},
		"a lost patch": {
			frames:  []string{history, patch(cut, 1, " and ."), metadata(goodTurn)},
			patches: true,
			problem: "a patch keeps",
		},
		"patches ignored":   {frames: []string{history, chunk(goodTurn), metadata(goodTurn)}, patches: true, problem: "unexpected frame"},
		"a stale snapshot":  {frames: []string{history, chunk(goodTurn), chunk(short), metadata(goodTurn)}, problem: "last snapshot"},
		"a wrong history":   {frames: []string{history, chunk(goodTurn), metadata(short)}, problem: "history: message 0"},
		"a missing message": {frames: []string{history, chunk(`{"from":"bot","messages":[]}`), metadata(goodTurn)}, problem: "0 messages"},
		"no metadata":       {frames: []string{history, chunk(goodTurn)}, problem: "closed without"},
		"an error":          {frames: []string{history, `{"type":"error","error":{"code":"BUSY"}}`}, problem: "BUSY"},
	} {
		r := receiver{Turn: Turn{Want: reply, Patches: c.patches}}
		var err error
		for _, frame := range c.frames {
			err = cmp.Or(err, r.take([]byte(frame), len(frame)))
		}
		err = cmp.Or(err, r.check())
		if (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) {
			t.Errorf("%s: got %v, want %q", name, err, c.problem)
		}
	}
}

func TestWatcherChecksItsSessionAndContent(t *testing.T) {
	event := `{"type":"event","sessionId":"a","event":{"type":"agent_message","data":{"turn":` + goodTurn + `}}}`
	for name, c := range map[string]struct {
		watcher  Watcher
		delivery string
		right    bool
	}{
		"bare":            {Watcher{Session: "a"}, event, true},
		"in Centrifuge's": {Watcher{Session: "a", centrifuge: true}, `{"push":{"pub":{"data":` + event + `}}}`, true},
		"another session": {Watcher{Session: "b"}, event, false},
		"other words":     {Watcher{Session: "a"}, strings.Replace(event, "and", "or", 1), false},
	} {
		if err := c.watcher.CheckFinal([]byte(c.delivery), reply); (err == nil) != c.right {
			t.Errorf("%s: %v", name, err)
		}
	}
}
