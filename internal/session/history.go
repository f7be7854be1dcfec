package session

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/uiengine"
)

// historyTurns is how many turns a client is sent.
const historyTurns = 50

// AppendHistory appends the last turns of a window as a JSON array of TurnProps.
func AppendHistory(dst []byte, window []Entry) []byte {
	window = lastTurns(window, historyTurns)
	submissions := latestSubmissions(window)

	dst = append(dst, '[')
	start := len(dst)
	for _, e := range window {
		var turn []byte
		switch p := e.Payload.(type) {
		case *UserMessage:
			turn = p.turn(e.Time)
		case *AgentMessage:
			turn = p.withSubmissions(submissions)
		case *HumanMessage:
			turn = p.Turn
		default:
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		dst = append(dst, turn...)
	}
	return append(dst, ']')
}

// lastTurns returns the end of a window that holds at most count chat turns.
func lastTurns(window []Entry, count int) []Entry {
	first := len(window)
	for first > 0 && count > 0 {
		first--
		if isChatTurn(window[first]) {
			count--
		}
	}
	return window[first:]
}

// latestSubmissions returns the last answer to each form or input, by its mid. It may be nil.
func latestSubmissions(window []Entry) map[string]*Submission {
	var submissions map[string]*Submission
	for _, e := range window {
		message, ok := e.Payload.(*UserMessage)
		if !ok || message.Submission == nil {
			continue
		}
		if submissions == nil {
			submissions = map[string]*Submission{}
		}
		submissions[message.Submission.MID] = message.Submission
	}
	return submissions
}

type userTurn struct {
	uiengine.TurnProps
	ReplyTo *ReplyTo `json:"replyTo,omitempty"`
}

func (m *UserMessage) turn(at time.Time) []byte {
	var items []uiengine.Item
	if m.Text != "" {
		items = append(items, uiengine.TextItem(m.Text))
	}
	for _, image := range m.Images {
		items = append(items, uiengine.Item{Type: uiengine.TypeVisual, Payload: &uiengine.Visual{Image: image}})
	}
	return jsonx.Must(&userTurn{TurnProps: turnOf("human", m.MID, at, items), ReplyTo: m.ReplyTo})
}

// PersonTurn is the turn that shows a person's reply. It is on the bot's side of
// the chat, and its handledBy tells it apart.
func PersonTurn(mid, markdown string, at time.Time) json.RawMessage {
	items := []uiengine.Item{uiengine.TextItem(markdown)}
	return jsonx.Must(personTurn{TurnProps: turnOf("bot", mid, at, items), HandledBy: "human"})
}

type personTurn struct {
	uiengine.TurnProps
	HandledBy string `json:"handledBy"`
}

// turnOf gives the first item the mid itself, so that a sender finds its message.
func turnOf(from, mid string, at time.Time, items []uiengine.Item) uiengine.TurnProps {
	turn := uiengine.TurnProps{From: from, TS: at.Unix(), Messages: make([]uiengine.Message, len(items))}
	for i, item := range items {
		turn.Messages[i] = uiengine.Message{From: from, Type: item.Type, TS: turn.TS, MID: mid, Item: item}
		if i > 0 {
			turn.Messages[i].MID += "-" + strconv.Itoa(i)
		}
	}
	return turn
}

// Props decodes the turn. Only the sanitizer writes one, so it always decodes.
func (m *AgentMessage) Props() (turn uiengine.TurnProps) {
	_ = jsonx.Unmarshal(m.Turn, &turn)
	return turn
}

// withSubmissions returns the turn with its forms and inputs marked as answered.
// It decodes the turn only if one of them was: their mids begin with its id.
func (m *AgentMessage) withSubmissions(submissions map[string]*Submission) []byte {
	answered := false
	for mid := range submissions {
		answered = answered || strings.HasPrefix(mid, m.TurnID)
	}

	if !answered {
		return m.Turn
	}
	turn := m.Props()
	for _, message := range turn.Messages {
		submission := submissions[message.MID]
		if submission == nil {
			continue
		}
		switch p := message.Item.Payload.(type) {
		case *uiengine.Form:
			p.IsSubmitted = true
			p.SubmittedData = submission.Values
		case *uiengine.Input:
			p.IsSubmitted = true
			if len(submission.Values) > 0 {
				p.SubmittedValue = submission.Values[0].Value
			}
		}
	}
	return jsonx.Must(&turn)
}
