package channels

import (
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/uiengine"
)

const (
	// downloadTimeout keeps a webhook with images inside Twilio's 15 seconds.
	downloadTimeout = 10 * time.Second
	maxQuote        = 1000
)

var optionID = regexp.MustCompile(`^\d+[:#].`)

// isOurTap is false for a template's button, whose text counts as typed.
func (a *arrival) isOurTap() bool { return optionID.MatchString(a.tapped) }

// interpret sets what the user said: the whole message of an option that they
// tapped or named, or else their own words, with what they quoted.
func (a *arrival) interpret(ctx context.Context, m *session.UserMessage) (err error) {
	var held bool
	m.Text, held = render.Tapped(a.tapped)
	if held && a.isOurTap() {
		return nil
	}
	m.Text = a.text
	window, err := a.session.Window(ctx)
	if err != nil {
		return err
	}
	if a.isOurTap() {
		for _, e := range window {
			if message, ok := render.TappedIn(messagesOf(e), a.tapped); ok {
				m.Text = message
				break
			}
		}
		return nil
	}
	offer := lastOffer(window)
	if a.quoted != "" {
		var quoted session.Entry
		m.ReplyTo, quoted, err = a.quote(ctx)
		if m.ReplyTo.MessageFrom == "bot" {
			offer = quoted
		}
	}
	if message, ok := a.channel.Target().Render(messagesOf(offer)).Select(a.text); ok {
		m.Text = message
	}
	return err
}

// lastOffer is the latest turn that the user was sent.
func lastOffer(window []session.Entry) session.Entry {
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

// quote finds the quoted message, since WhatsApp gives only its id.
func (a *arrival) quote(ctx context.Context) (_ *session.ReplyTo, e session.Entry, err error) {
	quote := &session.ReplyTo{MessageID: a.quoted}
	sent, found, err := a.findSent(ctx, a.channel, a.quoted)
	switch {
	case err != nil:
	case found && sent.session == a.session.Head.ID && sent.seq <= a.session.Seq:
		e, err = a.session.Entry(ctx, sent.seq)
		if messages := a.channel.Target().Render(messagesOf(e)).Messages; sent.part <= len(messages) {
			quote.MessageFrom = "bot"
			quote.MessageContent = messages[sent.part-1].Text
		}
	default:
		e, err = a.session.Find(ctx, session.InputTag(a.quoted))
		if own, ok := e.Payload.(*session.UserMessage); ok {
			quote.MessageFrom = "human"
			quote.MessageContent = own.Text
		}
	}
	quote.MessageContent = render.Shorten(quote.MessageContent, maxQuote)
	return quote, e, err
}

// messagesOf returns what an event says to the user.
func messagesOf(e session.Entry) []uiengine.Message {
	var turn uiengine.TurnProps
	switch p := e.Payload.(type) {
	case *session.AgentMessage:
		turn = p.Props()
	case *session.HumanMessage:
		_ = jsonx.Unmarshal(p.Turn, &turn) // PersonTurn wrote it
	case *session.ChannelNotice:
		return textMessage(p.Text)
	}
	return turn.Messages
}

func textMessage(markdown string) []uiengine.Message {
	return []uiengine.Message{{Item: uiengine.TextItem(markdown)}}
}

// keepImages copies the message's images, since the services' own URLs need
// credentials and expire. One that cannot be had counts as unreadable.
func (a *arrival) keepImages(ctx context.Context) (urls []string) {
	downloading, done := context.WithTimeout(ctx, downloadTimeout)
	defer done()
	for _, media := range a.images {
		var url string
		content, err := a.channel.download(downloading, media)
		if err == nil {
			url, err = a.Uploads.KeepImage(ctx, a.session.Head.ID, content)
		}
		if err != nil {
			a.Logger.Warn("an image that a user sent could not be kept", "channel", a.channel.ID, "error", err)
			a.unreadable = "image"
			continue
		}
		urls = append(urls, url)
	}
	return urls
}
