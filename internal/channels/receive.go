package channels

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"
	"time"
	"unicode"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/stream"
)

// An arrival is one inbound message on its way into a session.
type arrival struct {
	*Service
	*inbound
	channel *channel
	agent   *agent.Agent
	sender  sender
	session *session.Session
	inputs  map[string]any
}

// receive stores a message once, however often and wherever it comes.
func (s *Service) receive(ctx context.Context, c *channel, from address, in *inbound) error {
	a := &arrival{Service: s, inbound: in, channel: c}
	if err := a.open(ctx, from); err != nil {
		return err
	}
	if earlier, err := a.session.Find(ctx, session.InputTag(in.id)); err != nil || earlier.Seq != 0 {
		return err
	}
	err := a.take(ctx)
	if err == nil {
		a.sendReceipt()
	}
	return err
}

// open finds the sender and their session, and begins it if need be.
func (a *arrival) open(ctx context.Context, from address) (err error) {
	a.agent, err = a.Agents.Get(ctx, a.channel.Agent)
	if fault.Is(err, fault.NotFound) {
		return fault.New(fault.Unavailable, "the channel's agent, %s, does not exist; create it, or correct the config file", a.channel.Agent)
	} else if err != nil {
		return err
	}
	id, err := a.identify(ctx, a.channel, from)
	if err == nil {
		err = a.hear(ctx, a.channel, id, from, a.at)
	}
	if err == nil {
		a.sender, err = a.Service.sender(ctx, id)
	}
	if err == nil {
		a.session, err = a.Sessions.Load(ctx, stream.Key{Account: a.agent.Account, Agent: a.agent.ID, Session: a.channel.sessionOf(id)})
	}
	name := render.Shorten(strings.Join(strings.FieldsFunc(a.name, unicode.IsControl), " "), 100)
	a.inputs = map[string]any{"userName": name, phoneInput: from.phone, userIDInput: from.userID}
	maps.DeleteFunc(a.inputs, func(_ string, value any) bool { return value == "" })
	if err != nil || a.session.Exists() {
		return err
	}
	contact, err := a.CRM.ContactForSender(ctx, a.agent.Account, a.channel.ID, id, name, from.phone)
	if err != nil {
		return err
	}
	return a.update(ctx, func(tx *session.Tx) error {
		if !tx.Base.Exists() {
			tx.Add(&session.Created{Kind: session.KindLive, Origin: a.channel.Target().Channel, Markings: a.agent.Markings, Inputs: a.inputs, ContactID: contact.ID})
			if a.sender.optedOut { // in a session that was erased
				tx.Add(&session.Consent{OptedOut: true})
			}
		}
		return nil
	})
}

func (a *arrival) update(ctx context.Context, decide func(*session.Tx) error) error {
	updated, err := a.Engine.Update(ctx, a.session, decide)
	if err == nil {
		a.session = updated
	}
	return err
}

func (a *arrival) take(ctx context.Context) error {
	keyword := a.keyword
	if keyword == render.NoKeyword && !a.isOurTap() {
		keyword = render.KeywordOf(a.channel.Target().Channel, a.text)
	}
	switch {
	case keyword == render.Stop:
		return a.takeConsent(ctx, true, session.NoticeStopped, a.channel.Texts.Stopped)
	case keyword == render.Start, keyword == render.Yes && (a.sender.optedOut || a.session.OptedOut):
		return a.takeConsent(ctx, false, session.NoticeStarted, a.channel.Texts.Started)
	case a.sender.optedOut:
		return a.notice(ctx, session.InputTag(a.id), session.NoticeOptedOut, "", nil)
	case a.keyword == render.Help:
		return a.notice(ctx, session.InputTag(a.id), session.NoticeHelp, "", nil)
	case keyword == render.Help:
		return a.notice(ctx, session.InputTag(a.id), session.NoticeHelp, a.channel.Texts.Help, nil)
	}
	return a.takeMessage(ctx)
}

// takeConsent changes the sender's record and then the log. If it fails between
// them, only the log still knows what held before the message, which comes again.
func (a *arrival) takeConsent(ctx context.Context, optedOut bool, kind, answer string) error {
	current, err := a.setConsent(ctx, a.sender.id, optedOut, a.at)
	if err != nil {
		return err
	}
	var consent *session.Consent
	if current {
		consent = &session.Consent{OptedOut: optedOut, Keyword: strings.ToUpper(strings.TrimSpace(a.text))}
	}
	// Twilio confirms these itself, and an opt-out is confirmed only once.
	if !current || a.channel.Type == TypeTwilio || optedOut && a.sender.optedOut && a.session.OptedOut {
		answer = ""
	}
	return a.notice(ctx, session.InputTag(a.id), kind, answer, consent)
}

func (a *arrival) notice(ctx context.Context, tag, kind, answer string, consent *session.Consent) error {
	received := a.text
	if a.unreadable != "" || len(a.images) > 0 {
		received = strings.TrimSpace("[" + cmp.Or(a.unreadable, "image") + "] " + received)
	}
	return a.update(ctx, func(tx *session.Tx) error {
		if earlier, err := tx.Base.Find(ctx, tag); err != nil || earlier.Seq != 0 {
			return err
		}
		if consent != nil {
			tx.Add(consent)
		}
		tx.Add(&session.ChannelNotice{Kind: kind, Received: received, Text: answer}, tag)
		return nil
	})
}

// takeMessage gives the agent what can be read, and apologizes for the rest.
func (a *arrival) takeMessage(ctx context.Context) error {
	m := session.UserMessage{MID: a.id, Inputs: a.inputs, Images: a.keepImages(ctx)}
	if err := a.contain(func() error { return a.interpret(ctx, &m) }); errors.Is(err, errPanicked) {
		m.Text = a.text // or an offer that cannot be rendered would block every later message
	} else if err != nil {
		return err
	}
	if strings.TrimSpace(m.Text) == "" && len(m.Images) == 0 {
		return a.notice(ctx, session.InputTag(a.id), session.NoticeUnsupported, a.channel.Texts.Unsupported, nil)
	}
	if a.unreadable != "" {
		if err := a.notice(ctx, "unread:"+a.id, session.NoticeUnsupported, a.channel.Texts.Unsupported, nil); err != nil {
			return err
		}
	}
	if wait := time.Duration(*a.channel.BurstWindow); wait > 0 {
		m.AnswerAfter = time.Now().Add(wait).UTC().Truncate(time.Millisecond)
	}
	receipt, err := a.Engine.Submit(ctx, a.session, turn.Input{Agent: a.agent, Message: m, Always: true})
	if err == nil {
		a.session = receipt.Session
	}
	return err
}

// sendReceipt marks a WhatsApp message read, and shows typing if the bot will answer.
func (a *arrival) sendReceipt() {
	wa, ok := a.channel.carrier.(whatsApp)
	if !ok || a.sender.optedOut || len(a.session.Added) == 0 {
		return
	}
	select {
	case a.receipts <- struct{}{}:
		go func() {
			ctx, done := context.WithTimeout(context.Background(), sendTimeout)
			defer done()
			_ = a.contain(func() error { // which logs
				wa.markRead(ctx, a.id, a.session.Status() == session.Running)
				return nil
			})
			<-a.receipts
		}()
	default: // under load, replies matter more
	}
}
