package channels

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/channels/transport"
	"github.com/turnway/turnway/internal/session"
)

const (
	// sendTimeout bounds all that is done under one claim of the outbox.
	sendTimeout = 15 * time.Second
	// sendGrace is how long a Send whose time is up may take to say how far it got.
	sendGrace = time.Second
	// maxAge keeps what was held up by a long outage from surprising the user.
	maxAge = 24 * time.Hour
	// unknownChannelWait leaves a row to the nodes that have its channel.
	unknownChannelWait = 10 * time.Second
)

// retryWaits are the pauses after each refusal that is safe to retry.
var retryWaits = []time.Duration{
	time.Second, 4 * time.Second, 16 * time.Second, time.Minute, 4 * time.Minute, 10 * time.Minute, 10 * time.Minute,
}

// statusSuppressed is the outcome of a message that is not sent because its recipient has opted out.
const statusSuppressed channel.Status = session.DeliverySuppressed

// sendStatuses are those that Send may return.
var sendStatuses = []channel.Status{
	channel.Accepted, channel.Sent, channel.Delivered, channel.Read, channel.Retrying, channel.Failed, channel.Unknown,
}

// A dispatch is one attempt at one message.
type dispatch struct {
	*Service
	row row

	session *session.Session
	event   session.Entry
	channel *Channel // nil if this node's config lacks it
	sender  sender
	reply   channel.Reply
}

// step moves a row on by one message. The row is marked before the request, so
// whoever finds an old mark knows that the message may have left.
func (d *dispatch) step(ctx context.Context) error {
	found := d.row
	if found.part > found.parts {
		return d.remove(ctx, found)
	}
	if err := d.load(ctx); err != nil {
		return err
	}
	switch {
	case found.sending != 0:
		return d.finish(ctx, outcome(channel.Unknown, "the server stopped while it was sending this message"))
	case time.Since(d.event.Time) > maxAge:
		return d.finish(ctx, outcome(channel.Failed, "no server could send this message within a day"))
	case d.channel == nil:
		_, err := d.move(ctx, found, found, unknownChannelWait)
		return err
	}

	err := d.catchPanic(func() error { return d.prepare(ctx) })
	if errors.Is(err, errPanicked) {
		return d.finish(ctx, outcome(channel.Failed, err.Error()))
	}
	if err != nil {
		return err
	}
	if found.part > len(d.reply.Messages) {
		return d.remove(ctx, found)
	}

	d.row.parts = len(d.reply.Messages)
	d.row.sending = 1
	claimed, err := d.move(ctx, found, d.row, claimLifetime)
	if !claimed {
		return err
	}
	return d.finish(ctx, d.attempt(ctx))
}

func outcome(status channel.Status, reason string) delivery {
	return delivery{Delivery: channel.Delivery{Status: status, Reason: reason}}
}

func (d *dispatch) load(ctx context.Context) (err error) {
	d.session, err = d.Sessions.LoadByID(ctx, d.row.session)
	if err != nil {
		return err
	}
	channelID, _ := parseSession(d.session.Head.Session)
	d.channel = d.byID[channelID]
	d.event, err = d.session.Entry(ctx, d.row.seq)
	return err
}

// prepare renders the event, and reads its recipient's record.
func (d *dispatch) prepare(ctx context.Context) (err error) {
	turn := turnOf(d.event)
	if _, failed := d.event.Payload.(*session.Failure); failed {
		a, err := d.Agents.Get(ctx, d.session.Head.Agent)
		if err != nil {
			//nolint:errorlint // its NOT_FOUND is not the session's
			return fmt.Errorf("read the agent's fallback message: %v", err)
		}
		turn = textTurn(a.FallbackMessage)
	}
	d.reply = d.channel.Target.Render(turn)

	_, senderID := parseSession(d.session.Head.Session)
	d.sender, err = d.loadSender(ctx, senderID)
	return err
}

func (d *dispatch) attempt(ctx context.Context) delivery {
	notice, _ := d.event.Payload.(*session.ChannelNotice)
	confirmsOptOut := notice != nil && notice.Kind == session.NoticeStopped
	if d.sender.optedOut && !confirmsOptOut {
		return outcome(statusSuppressed, "the recipient has opted out")
	}

	message := d.reply.Messages[d.row.part-1]
	sent := d.send(ctx, channel.Outbound{
		To:        d.channel.addressOf(d.session),
		Message:   message,
		Reply:     d.reply,
		Part:      d.row.part,
		LastHeard: d.sender.heardAt,
	})
	if sent.Template != "" && sent.Status != channel.Retrying {
		d.row.parts = d.row.part // the template stands for the rest of the reply
	}
	if sent.Status == channel.Retrying && d.row.attempts == len(retryWaits) {
		sent.Status = channel.Failed
		sent.Alert = true
	}
	if sent.Alert {
		d.Logger.Error("a channel cannot send; check its credentials and its account", "channel", d.channel.ID, "code", sent.Code)
	}
	return delivery{Delivery: sent, segments: message.Segments}
}

// send calls the adapter once. Whatever goes wrong in it, the message may have left.
func (d *dispatch) send(ctx context.Context, out channel.Outbound) channel.Delivery {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()

	// The call has its own goroutine, so that one that ignores ctx cannot outlast the claim.
	done := make(chan channel.Delivery, 1)
	go func() {
		sent := channel.Delivery{Status: channel.Unknown, Reason: errPanicked.Error()}
		_ = d.catchPanic(func() error { // which logs
			sent = checkDelivery(d.channel.adapter.Send(ctx, out))
			return nil
		})
		done <- sent
	}()

	select {
	case sent := <-done:
		return sent
	case <-time.After(sendTimeout + sendGrace):
		return channel.Delivery{Status: channel.Unknown, Reason: "the channel did not finish in time"}
	}
}

// checkDelivery turns what Send returned into a Delivery with a known status.
func checkDelivery(sent channel.Delivery, err error) channel.Delivery {
	sent.Status = cmp.Or(sent.Status, channel.Accepted)
	switch {
	case err != nil:
		return channel.Delivery{Status: channel.Unknown, Reason: transport.WithoutURL(err).Error()}
	case !slices.Contains(sendStatuses, sent.Status):
		return channel.Delivery{Status: channel.Unknown, Reason: fmt.Sprintf("the channel returned the status %.40q", sent.Status)}
	}
	return sent
}

// finish logs the outcome, and then moves the row past it.
func (d *dispatch) finish(ctx context.Context, result delivery) error {
	if result.MessageID != "" {
		if err := d.keepSent(ctx, d.channel, result.MessageID, d.row.position); err != nil {
			return err
		}
	}
	if err := d.record(ctx, d.row.position, result); err != nil {
		return err
	}

	if result.Status == channel.Retrying {
		_, err := d.move(ctx, d.row, d.row.retry(), retryWaits[d.row.attempts])
		return err
	}
	if d.channel == nil || !result.mayStillArrive() {
		_, err := d.move(ctx, d.row, d.row.next(), 0)
		return err
	}
	return d.holdNext(ctx)
}

// holdNext makes the next message wait for a report of this one, or for orderWait.
func (d *dispatch) holdNext(ctx context.Context) error {
	if _, err := d.move(ctx, d.row, d.row.next(), time.Duration(*d.channel.OrderWait)); err != nil {
		return err
	}

	// A report that came before that move found nothing to release.
	current, err := d.Sessions.LoadByID(ctx, d.row.session)
	if err != nil {
		return err
	}
	ended, err := reached(ctx, current, d.row.position, channel.Failed)
	if !ended {
		return err
	}
	return d.release(ctx, d.row.position)
}
