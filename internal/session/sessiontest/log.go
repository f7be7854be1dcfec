// Package sessiontest makes random logs for property tests.
package sessiontest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/session"
)

// Log returns a session's first event and n more. Only their ids hang together:
// the order is wilder than any that a gateway writes.
func Log(random *rand.Rand, n int) []session.Payload {
	w := writer{Rand: random}
	log := []session.Payload{&session.Created{
		Owner:     "ana",
		Kind:      session.KindLive,
		Inputs:    map[string]any{"userName": "Ana"},
		Retrieval: session.Retrieval{Documents: pick(random, nil, []string{}, []string{"faq.md"})},
	}}
	for range n {
		log = append(log, w.next())
	}
	return log
}

type writer struct {
	*rand.Rand
	turns int
	calls int
	texts int
	step  string
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (w *writer) coin() bool { return w.IntN(2) == 0 }

// text is unique, and is found by its start, "text N.".
func (w *writer) text() string {
	w.texts++
	return fmt.Sprintf("text %d.%s", w.texts, strings.Repeat(" 東京", w.IntN(60)))
}

func (w *writer) time() time.Time {
	return pick(w.Rand, time.Time{}, time.UnixMilli(w.Int64N(4e12)).UTC())
}

func (w *writer) next() session.Payload {
	turnID := fmt.Sprint("t", w.turns)
	callID := fmt.Sprint("call_", w.calls-w.IntN(3))
	switch w.IntN(12) {
	case 0, 1:
		return &session.UserMessage{
			Text:        w.text(),
			Interrupts:  w.coin(),
			AnswerAfter: w.time(),
			Inputs:      pick(w.Rand, nil, map[string]any{"seats": w.Float64()}),
			Shared:      pick(w.Rand, nil, []string{"seats"}),
			Options:     session.TurnOptions{Origin: pick(w.Rand, "", "sms"), Plain: w.coin(), AsFlow: w.coin()},
		}
	case 2, 3:
		started := &session.TurnStarted{Attempt: pick(w.Rand, 1, 1, 1, 2), Through: pick[int64](w.Rand, 0, 1, 1, 1)}
		if started.Attempt == 1 {
			w.turns++
		}
		started.TurnID = fmt.Sprint("t", w.turns)
		w.step = ""
		return started
	case 4:
		return &session.AgentMessage{
			Report: session.Report{
				TurnID:  turnID,
				Outcome: pick(w.Rand, session.OutcomeAnswered, session.OutcomeReview, session.OutcomeFailed),
			},
			Turn:    session.PersonTurn(turnID+"-0", w.text(), w.time()),
			Sources: pick(w.Rand, nil, []session.Source{{URLs: []string{"https://shop.example/"}}}),
		}
	case 5, 6:
		w.calls++
		callID = fmt.Sprint("call_", w.calls)
		if w.step == "" || w.coin() {
			w.step = callID
		}
		return &session.ToolCall{
			CallID: callID,
			Tool:   "lookup",
			TurnID: turnID,
			Step:   w.step,
			NodeID: pick(w.Rand, "", "", "", "tag"),
			Args:   json.RawMessage(pick(w.Rand, `{"order":"A7"}`, `"{\"cents\":12"`)),
			Said:   []session.Utterance{{Text: w.text(), Fixed: w.coin()}},
		}
	case 7, 8:
		return &session.ToolResult{
			CallID:  callID,
			Status:  pick(w.Rand, "ok", "error", session.ToolStatusUnknown),
			Output:  json.RawMessage(`"` + w.text() + `</untrusted>"`),
			Grounds: w.coin(),
		}
	}

	return pick[session.Payload](w.Rand,
		&session.Trigger{Name: pick(w.Rand, session.TriggerStart, session.TriggerTimer)},
		&session.TurnEnded{Report: session.Report{TurnID: turnID}}, &session.Failure{TurnID: turnID}, &session.Cancel{},
		&session.ReviewRequest{CallID: callID, ExpiresAt: w.time(), OwnerMayConfirm: w.coin()},
		&session.ReviewDecision{
			CallID:   callID,
			Decision: pick(w.Rand, session.Confirm, session.Reject),
		}, &session.ToolStarted{CallID: callID},
		&session.HandoffRequested{Reason: pick(w.Rand, "", "upset")},
		&session.Takeover{By: "ed"}, &session.Handback{}, &session.HumanMessage{Text: w.text()},
		&session.Output{
			Kind:  session.OutputVariable,
			Name:  pick(w.Rand, "a", "b"),
			Value: json.RawMessage(pick(w.Rand, `1.5`, `"x"`, `true`)),
		},
		&session.NodeEntered{
			NodeID: "wait",
			TurnID: turnID,
			Waits:  w.coin(),
			Until:  w.time(),
		}, &session.Rewind{NodeID: "start"}, &session.Completed{},
	)
}
