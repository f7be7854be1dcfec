package channels

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/stream"
)

const maxNameLength = 100

// An arrival is one inbound message on its way into a session.
type arrival struct {
	*Service
	channel *Channel
	message channel.Inbound

	agent   *agent.Agent
	sender  sender
	session *session.Session
	inputs  map[string]any
}

// receive stores a message once, however often and wherever it comes.
func (s *Service) receive(ctx context.Context, c *Channel, message channel.Inbound) error {
	a := &arrival{Service: s, channel: c, message: message}
	if err := a.findAgent(ctx); err != nil {
		return err
	}
	if err := a.findSender(ctx); err != nil {
		return err
	}
	if err := a.openSession(ctx); err != nil {
		return err
	}

	earlier, err := a.session.Find(ctx, a.tag())
	if err != nil || earlier.Seq != 0 {
		return err
	}
	if err := a.take(ctx); err != nil {
		return err
	}
	a.markRead()
	return nil
}

// tag finds the event that stored the message.
func (a *arrival) tag() string { return session.InputTag(a.message.ID) }

func (a *arrival) findAgent(ctx context.Context) (err error) {
	a.agent, err = a.Agents.Get(ctx, a.channel.Agent)
	if fault.Is(err, fault.NotFound) {
		return fault.New(fault.Unavailable,
			"the channel's agent, %s, does not exist; create it, or correct the config file", a.channel.Agent)
	}
	return err
}

func (a *arrival) findSender(ctx context.Context) error {
	id, err := a.identify(ctx, a.channel, a.message.From)
	if err != nil {
		return err
	}
	if err := a.noteHeard(ctx, a.channel, id, a.message.From, a.message.Time); err != nil {
		return err
	}
	a.sender, err = a.loadSender(ctx, id)
	return err
}

// openSession loads the sender's session, and begins it if need be.
func (a *arrival) openSession(ctx context.Context) (err error) {
	name := strings.Join(strings.FieldsFunc(a.message.Name, unicode.IsControl), " ")
	name = render.Shorten(name, maxNameLength)
	a.inputs = a.channel.inputsOf(name, a.message.From)

	key := stream.Key{Account: a.agent.Account, Agent: a.agent.ID, Session: a.channel.sessionOf(a.sender.id)}
	a.session, err = a.Sessions.Load(ctx, key)
	if err != nil || a.session.Exists() {
		return err
	}

	contactID, err := a.Contacts.ForSender(ctx, a.agent.Account, a.channel.ID, a.sender.id, name, a.message.From.Phone)
	if err != nil {
		return err
	}
	return a.update(ctx, func(tx *session.Tx) error {
		if tx.Base.Exists() {
			return nil
		}
		tx.Add(&session.Created{
			Kind:      session.KindLive,
			Origin:    a.channel.Target.Origin,
			Markings:  a.agent.Markings,
			Inputs:    a.inputs,
			ContactID: contactID,
		})
		if a.sender.optedOut { // in a session that was erased
			tx.Add(&session.Consent{OptedOut: true})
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

// take stores a keyword with its automatic answer, or gives a message to the agent.
func (a *arrival) take(ctx context.Context) error {
	texts := a.channel.Texts
	keyword := a.keyword()
	switch {
	case keyword == channel.Stop:
		return a.takeConsent(ctx, true, session.NoticeStopped, texts.Stopped)
	case keyword == channel.Start:
		return a.takeConsent(ctx, false, session.NoticeStarted, texts.Started)
	case a.sender.optedOut:
		return a.addNotice(ctx, notice{tag: a.tag(), kind: session.NoticeOptedOut})
	case a.message.Answered == channel.Help:
		return a.addNotice(ctx, notice{tag: a.tag(), kind: session.NoticeHelp})
	case keyword == channel.Help:
		return a.addNotice(ctx, notice{tag: a.tag(), kind: session.NoticeHelp, answer: texts.Help})
	}
	return a.takeMessage(ctx)
}

// keyword returns what the message asks of the channel itself, or "".
func (a *arrival) keyword() channel.Keyword {
	optedOut := a.sender.optedOut || a.session.OptedOut
	switch {
	case a.message.Answered != "":
		return a.message.Answered
	case a.message.Tapped != nil:
		return ""
	case optedOut && render.IsYes(a.message.Text):
		return channel.Start
	}
	return a.channel.Target.KeywordOf(a.message.Text)
}

// takeConsent changes the sender's record and then the log. If it fails between
// them, only the log still knows what held before the message, which comes again.
func (a *arrival) takeConsent(ctx context.Context, optedOut bool, kind, answer string) error {
	isLatest, err := a.setConsent(ctx, a.sender.id, optedOut, a.message.Time)
	if err != nil {
		return err
	}
	n := notice{tag: a.tag(), kind: kind}
	if !isLatest {
		return a.addNotice(ctx, n)
	}

	n.consent = &session.Consent{OptedOut: optedOut, Keyword: strings.ToUpper(strings.TrimSpace(a.message.Text))}
	alreadyConfirmed := optedOut && a.sender.optedOut && a.session.OptedOut
	if !a.channel.traits.ConfirmsConsent && !alreadyConfirmed {
		n.answer = answer
	}
	return a.addNotice(ctx, n)
}

// A notice records a message that the agent does not get.
type notice struct {
	tag  string
	kind string
	// answer is sent to the user, unless it is empty.
	answer string
	// consent may be nil.
	consent *session.Consent
	// attachment names what came beside the text. It defaults to the message's own attachments.
	attachment string
}

func (a *arrival) addNotice(ctx context.Context, n notice) error {
	received := a.message.Text
	if kind := cmp.Or(n.attachment, attachmentKind(a.message)); kind != "" {
		received = strings.TrimSpace("[" + kind + "] " + received)
	}
	return a.update(ctx, func(tx *session.Tx) error {
		earlier, err := tx.Base.Find(ctx, n.tag)
		if err != nil || earlier.Seq != 0 {
			return err
		}
		if n.consent != nil {
			tx.Add(n.consent)
		}
		tx.Add(&session.ChannelNotice{Kind: n.kind, Received: received, Text: n.answer}, n.tag)
		return nil
	})
}

// takeMessage gives the agent what can be read, and apologizes for the rest.
func (a *arrival) takeMessage(ctx context.Context) error {
	images, unreadable := a.keepImages(ctx)
	m := session.UserMessage{MID: a.message.ID, Inputs: a.inputs, Images: images}
	err := a.catchPanic(func() error { return a.interpret(ctx, &m) })
	if errors.Is(err, errPanicked) {
		m.Text = a.message.Text // or a reply that cannot be rendered would block every later message
	} else if err != nil {
		return err
	}

	apology := notice{tag: a.tag(), kind: session.NoticeUnsupported, answer: a.channel.Texts.Unsupported, attachment: unreadable}
	if strings.TrimSpace(m.Text) == "" && len(m.Images) == 0 {
		return a.addNotice(ctx, apology)
	}
	if unreadable != "" {
		apology.tag = "unread:" + a.message.ID
		if err := a.addNotice(ctx, apology); err != nil {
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

// markRead tells the service, in the background, that the message is stored.
func (a *arrival) markRead() {
	marker, ok := a.channel.adapter.(channel.ReadMarker)
	if !ok || a.sender.optedOut || len(a.session.Added) == 0 {
		return
	}
	select {
	case a.receiptSlots <- struct{}{}:
	default:
		return // under load, replies matter more
	}

	receipt := channel.ReadReceipt{Message: a.message, Typing: a.session.Status() == session.Running}
	go func() {
		defer func() { <-a.receiptSlots }()
		ctx, cancel := context.WithTimeout(context.Background(), sendTimeout)
		defer cancel()
		if err := a.catchPanic(func() error { return marker.MarkRead(ctx, receipt) }); err != nil {
			a.Logger.Debug("a message could not be marked as read", "channel", a.channel.ID, "error", err)
		}
	}()
}
