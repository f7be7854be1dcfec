package channels

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/stream"
)

const (
	// serviceWindow is how long after a user's message WhatsApp takes free text.
	serviceWindow = 24 * time.Hour
	// maxAge keeps what was held up by a long outage from arriving out of the blue.
	maxAge = 24 * time.Hour
	// foreignWait leaves a row to the nodes that have its channel.
	foreignWait = 10 * time.Second
)

// retryWaits are the pauses after each refusal that is safe to retry.
var retryWaits = []time.Duration{time.Second, 4 * time.Second, 16 * time.Second, time.Minute, 4 * time.Minute, 10 * time.Minute, 10 * time.Minute}

// A dispatch is one attempt at one message.
type dispatch struct {
	*Service
	row     row
	key     stream.Key
	channel *channel
	session *session.Session
	event   session.Entry
	sender  sender
	reply   render.Reply
}

// step moves a row on by one message. The row is marked before the request, so
// whoever finds an old mark knows that the message may have left.
func (d *dispatch) step(ctx context.Context) (err error) {
	s := d.Service
	r := d.row
	if r.part > r.parts {
		return s.remove(ctx, r)
	}
	d.session, err = s.Sessions.LoadByID(ctx, r.session)
	if err != nil {
		return err
	}
	d.key = d.session.Head.Key
	channelID, senderID := parseSession(d.key.Session)
	d.channel = s.channels[channelID]
	d.event, err = d.session.Entry(ctx, r.seq)
	if err != nil {
		return err
	}
	switch {
	case r.sending != 0:
		return d.settle(ctx, session.Delivery{Status: session.DeliveryUnknown, Reason: "the server stopped while it was sending this message"})
	case time.Since(d.event.Time) > maxAge:
		return d.settle(ctx, session.Delivery{Status: session.DeliveryFailed, Reason: "no server could send this message within a day"})
	case d.channel == nil:
		_, err = s.move(ctx, r, r, foreignWait)
		return err
	}
	if err := s.contain(func() error { return d.prepare(ctx, senderID) }); errors.Is(err, errPanicked) {
		return d.settle(ctx, session.Delivery{Status: session.DeliveryFailed, Reason: err.Error()})
	} else if err != nil {
		return err
	}
	if r.part > len(d.reply.Messages) {
		return s.remove(ctx, r)
	}
	d.row.parts = len(d.reply.Messages)
	d.row.sending = 1
	if claimed, err := s.move(ctx, r, d.row, claimLifetime); !claimed {
		return err
	}
	return d.settle(ctx, d.attempt(ctx))
}

func (d *dispatch) prepare(ctx context.Context, senderID string) (err error) {
	messages := messagesOf(d.event)
	if _, failed := d.event.Payload.(*session.Failure); failed {
		a, err := d.Agents.Get(ctx, d.key.Agent)
		if err != nil {
			return fmt.Errorf("read the agent's fallback message: %v", err) //nolint:errorlint // its NOT_FOUND is not the session's
		}
		messages = textMessage(a.FallbackMessage)
	}
	d.reply = d.channel.Target().Render(messages)
	d.sender, err = d.Service.sender(ctx, senderID)
	return err
}

func (d *dispatch) attempt(ctx context.Context) (result session.Delivery) {
	if notice, ok := d.event.Payload.(*session.ChannelNotice); d.sender.optedOut && (!ok || notice.Kind != session.NoticeStopped) {
		return session.Delivery{Status: session.DeliverySuppressed, Reason: "the recipient has opted out"}
	}
	ctx, done := context.WithTimeout(ctx, sendTimeout)
	defer done()
	message := d.reply.Messages[d.row.part-1]
	to := addressOf(d.session)
	wa, _ := d.channel.carrier.(whatsApp)
	hasTemplate := d.channel.Template != nil && d.row.part == 1

	// Without a template Meta is left to judge, as a call opens the window too.
	o := outcome{code: metaWindowClosed}
	if !hasTemplate || time.Since(d.sender.heardAt) < serviceWindow {
		o = d.channel.send(ctx, to, message)
	}
	if hasTemplate && o.code == metaWindowClosed {
		o = wa.sendTemplate(ctx, to, d.reply)
		result.Template = d.channel.Template.Name
		if o.status != session.DeliveryRetrying {
			d.row.parts = 1
		}
	}
	if o.status == session.DeliveryRetrying && d.row.attempts == len(retryWaits) {
		o.status = session.DeliveryFailed
		o.alert = true
	}
	if o.alert {
		d.Logger.Error("a channel cannot send; check its credentials and its account", "channel", d.channel.ID, "code", o.code)
	}
	result.Status = o.status
	result.MessageID = o.messageID
	result.Code = o.code
	result.Reason = o.reason
	result.Segments = message.Segments
	return result
}

// settle logs the outcome, and then moves the row past it.
func (d *dispatch) settle(ctx context.Context, result session.Delivery) error {
	if result.MessageID != "" {
		if err := d.keepSent(ctx, d.channel, result.MessageID, d.row.place); err != nil {
			return err
		}
	}
	if err := d.record(ctx, d.row.place, result); err != nil {
		return err
	}
	to := d.row.next()
	wait := time.Duration(0)
	mayArrive := result.Status == session.DeliveryAccepted || result.Status == session.DeliveryUnknown
	switch {
	case result.Status == session.DeliveryRetrying:
		to = d.row
		wait = retryWaits[d.row.attempts]
		to.attempts = to.attempts + 1
		to.sending = 0
	case mayArrive && d.channel != nil:
		wait = time.Duration(*d.channel.OrderWait)
	}
	if _, err := d.move(ctx, d.row, to, wait); err != nil || !mayArrive {
		return err
	}
	// A status that came before that move found nothing to release.
	current, err := d.Sessions.LoadByID(ctx, d.row.session)
	if err != nil {
		return err
	}
	if over, err := reached(ctx, current, d.row.place, session.DeliveryFailed); !over {
		return err
	}
	return d.release(ctx, d.row.place)
}
