package follow

import (
	"encoding/json"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/uiengine"
)

// An appender turns a turn's snapshots into output that is only ever added to.
type appender struct {
	// sent is what the Encoder has been given. If the last is a text, it is still open.
	sent []replyMessage
	// begunAgain means that another attempt has taken the turn over.
	begunAgain bool
	// stored means that sent is the stored reply.
	stored bool
}

// advance gives the Encoder what a settled snapshot adds.
func (a *appender) advance(to Encoder, turnID string, snapshot []byte) error {
	messages := messagesOf(snapshot)
	last := len(messages) - 1
	if last >= 0 && messages[last].kind == uiengine.TypeCarousel {
		messages = messages[:last] // it may get more cards, or become single ones
	}
	if startsWith(a.sent, messages) {
		return nil // a new attempt may yet say the same
	}
	return a.send(to, turnID, messages)
}

// finish gives the Encoder the rest of the stored turn.
func (a *appender) finish(to Encoder, turnID string, turn []byte) error {
	if err := a.send(to, turnID, messagesOf(turn)); err != nil {
		return err
	}
	a.endText(to)
	a.stored = true
	return nil
}

func (a *appender) send(to Encoder, turnID string, messages []replyMessage) error {
	if !startsWith(messages, a.sent) {
		return a.errTakenBack()
	}
	if len(a.sent) > 0 {
		last := len(a.sent) - 1
		grown := messages[last].content[len(a.sent[last].content):]
		if grown != "" {
			to.Text(Text{TurnID: turnID, MID: messages[last].mid, Delta: unescape(grown)})
		}
		copy(a.sent, messages) // which frees the earlier snapshot
	}

	for _, message := range messages[len(a.sent):] {
		a.endText(to)
		if message.isText() {
			to.Event(TextStart{MID: message.mid})
			to.Text(Text{TurnID: turnID, MID: message.mid, Delta: unescape(message.content)})
		} else {
			to.Event(UIMessage{MID: message.mid, Item: json.RawMessage(message.content)})
		}
		a.sent = append(a.sent, message)
	}
	return nil
}

func (a *appender) endText(to Encoder) {
	last := len(a.sent) - 1
	if last >= 0 && a.sent[last].isText() {
		to.Event(TextEnd{MID: a.sent[last].mid})
	}
}

// checkStored fails if the Encoder was given a part of a reply that was never stored.
func (a *appender) checkStored(takenOver bool) error {
	switch {
	case a.stored || len(a.sent) == 0:
		return nil
	case takenOver:
		return fault.New(fault.Conflict, "a person has taken the chat over, so the reply so far is withdrawn; read the history again")
	}
	return fault.New(fault.Conflict, "the turn was stopped, and the reply so far was not stored; read the history again")
}

func (a *appender) errTakenBack() error {
	if a.begunAgain {
		return errBegunAgain
	}
	return fault.New(fault.Conflict, "the model took back a part of its reply; repeat the request with the same mid")
}

// startsWith reports whether messages only adds to earlier.
func startsWith(messages, earlier []replyMessage) bool {
	if len(earlier) == 0 {
		return true
	}
	last := len(earlier) - 1
	if last >= len(messages) {
		return false
	}
	for i := range last {
		if messages[i] != earlier[i] {
			return false
		}
	}
	return messages[last].startsWith(earlier[last])
}
