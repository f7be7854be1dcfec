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
	first := len(window)
	var submissions map[string]*Submission
	for turns := 0; first > 0 && turns < historyTurns; {
		first--
		if isChatTurn(window[first]) {
			turns++
		}
		if m, ok := window[first].Payload.(*UserMessage); ok && m.Submission != nil {
			if submissions == nil {
				submissions = map[string]*Submission{}
			}
			if submissions[m.Submission.MID] == nil { // the latest stands
				submissions[m.Submission.MID] = m.Submission
			}
		}
	}
	dst = append(dst, '[')
	empty := len(dst)
	for _, e := range window[first:] {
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
		if len(dst) > empty {
			dst = append(dst, ',')
		}
		dst = append(dst, turn...)
	}
	return append(dst, ']')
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
	return jsonx.Must(&userTurn{turnOf("human", m.MID, at, items), m.ReplyTo})
}

// PersonTurn is the turn that shows a person's reply. It is on the bot's side of
// the chat, and its handledBy tells it apart.
func PersonTurn(mid, markdown string, at time.Time) json.RawMessage {
	return jsonx.Must(struct {
		uiengine.TurnProps
		HandledBy string `json:"handledBy"`
	}{turnOf("bot", mid, at, []uiengine.Item{uiengine.TextItem(markdown)}), "human"})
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
