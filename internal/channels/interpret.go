package channels

import (
	"context"
	"slices"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/uiengine"
)

const maxQuoteLength = 1000

// interpret sets what the user said: the whole message of an option that they
// tapped or named, or else their own words, with what they quoted.
func (a *arrival) interpret(ctx context.Context, m *session.UserMessage) error {
	tapped := a.message.Tapped
	if tapped != nil && tapped.Message != "" {
		m.Text = tapped.Message
		return nil
	}

	m.Text = a.message.Text
	window, err := a.session.Window(ctx)
	if err != nil {
		return err
	}
	if tapped != nil {
		for _, e := range slices.Backward(window) {
			if message, ok := render.FindOption(a.render(e).Messages, tapped.ID); ok {
				m.Text = message
				break
			}
		}
		return nil
	}

	answered := lastReply(window)
	if a.message.QuotedID != "" {
		var quoted session.Entry
		m.ReplyTo, quoted, err = a.findQuoted(ctx)
		if err != nil {
			return err
		}
		if m.ReplyTo.MessageFrom == "bot" {
			answered = quoted
		}
	}
	if message, ok := render.Select(a.render(answered), a.message.Text); ok {
		m.Text = message
	}
	return nil
}

// render returns the messages that carried an event, if it says anything to the user.
func (a *arrival) render(e session.Entry) channel.Reply {
	return a.channel.Target.Render(turnOf(e))
}

// lastReply is the latest turn that the user was sent.
func lastReply(window []session.Entry) session.Entry {
	for _, e := range slices.Backward(window) {
		switch p := e.Payload.(type) {
		case *session.HumanMessage:
			return e
		case *session.AgentMessage:
			if !p.Incomplete {
				return e
			}
		}
	}
	return session.Entry{}
}

// findQuoted finds the quoted message, since services give only its id.
func (a *arrival) findQuoted(ctx context.Context) (*session.ReplyTo, session.Entry, error) {
	quote := &session.ReplyTo{MessageID: a.message.QuotedID}
	sent, found, err := a.findSent(ctx, a.channel, quote.MessageID)
	if err != nil {
		return nil, session.Entry{}, err
	}

	var e session.Entry
	if found && sent.session == a.session.Head.ID && sent.seq <= a.session.Seq {
		e, err = a.session.Entry(ctx, sent.seq)
		messages := a.render(e).Messages
		if sent.part <= len(messages) {
			quote.MessageFrom = "bot"
			quote.MessageContent = messages[sent.part-1].Text
		}
	} else {
		e, err = a.session.Find(ctx, session.InputTag(quote.MessageID))
		if own, ok := e.Payload.(*session.UserMessage); ok {
			quote.MessageFrom = "human"
			quote.MessageContent = own.Text
		}
	}
	quote.MessageContent = render.Shorten(quote.MessageContent, maxQuoteLength)
	return quote, e, err
}

// turnOf returns what an event says to the user.
func turnOf(e session.Entry) (turn uiengine.TurnProps) {
	switch p := e.Payload.(type) {
	case *session.AgentMessage:
		return p.Props()
	case *session.HumanMessage:
		_ = jsonx.Unmarshal(p.Turn, &turn) // session.PersonTurn wrote it
	case *session.ChannelNotice:
		return textTurn(p.Text)
	}
	return turn
}

func textTurn(markdown string) uiengine.TurnProps {
	item := uiengine.TextItem(markdown)
	return uiengine.TurnProps{From: "bot", Messages: []uiengine.Message{{From: "bot", Type: item.Type, Item: item}}}
}
