package follow

import (
	"strings"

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

// advance gives the Encoder what a snapshot adds in its first messages, of which `settled` are settled.
func (a *appender) advance(to Encoder, turnID string, snapshot []byte, settled int) error {
	messages := messagesOf(snapshot)
	messages = messages[:min(settled, len(messages))]
	last := len(messages) - 1
	if last >= 0 && messages[last].kind == uiengine.TypeCarousel {
		messages = messages[:last] // it may get more cards, or become single ones
	}
	if !continues(messages, a.sent) && continues(a.sent, messages) {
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
	if !continues(messages, a.sent) {
		return a.errTakenBack()
	}
	for i, sent := range a.sent {
		message := messages[i]
		switch {
		case message == sent:
		case message.isText():
			to.Text(Text{TurnID: turnID, MID: message.mid, Delta: unescape(message.content[len(sent.content):])})
		default:
			to.Event(message.asUI())
		}
		a.sent[i] = message // which frees the earlier snapshot
	}

	for _, message := range messages[len(a.sent):] {
		a.endText(to)
		if message.isText() {
			to.Event(TextStart{MID: message.mid})
			to.Text(Text{TurnID: turnID, MID: message.mid, Delta: unescape(message.content)})
		} else {
			to.Event(message.asUI())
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
	return fault.New(fault.Conflict, "the agent took back a part of its reply; repeat the request with the same mid")
}

// continues reports whether a client that has earlier can be given messages: by adding
// messages, appending to the last text, and replacing messages that are not text.
func continues(messages, earlier []replyMessage) bool {
	if len(earlier) > len(messages) {
		return false
	}
	for i, before := range earlier {
		after := messages[i]
		replaced := !before.isText() && !after.isText()
		grown := i == len(earlier)-1 && before.isText() && after.isText() && strings.HasPrefix(after.content, before.content)
		if after != before && !replaced && !grown {
			return false
		}
	}
	return true
}
