package channels

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/store/db"
	"github.com/turnway/turnway/stream"
)

// progress orders the statuses, which come in any order. From failed on, the
// next message has nothing to wait for.
var progress = []string{
	session.DeliveryRetrying, session.DeliveryUnknown, session.DeliveryAccepted, session.DeliverySent,
	session.DeliverySuppressed, session.DeliveryFailed, session.DeliveryDelivered, session.DeliveryRead,
}

const (
	maxReason = 500
	// settlePatience keeps a status's webhook inside Twilio's 15 seconds.
	settlePatience = 10 * time.Second
	settlePoll     = 50 * time.Millisecond
)

func (p place) tag(status string) string {
	return fmt.Sprintf("delivery:%d:%d:%s", p.seq, p.part, status)
}

// reached reports whether a message has this status or a later one.
func reached(ctx context.Context, s *session.Session, p place, status string) (bool, error) {
	for _, later := range progress[slices.Index(progress, status):] {
		if e, err := s.Find(ctx, p.tag(later)); err != nil || e.Seq != 0 {
			return err == nil, err
		}
	}
	return false, nil
}

// record logs a status if it takes its message forward.
func (s *Service) record(ctx context.Context, p place, d session.Delivery) error {
	d.Of = p.seq
	d.Part = p.part
	d.Parts = p.parts
	d.Reason = render.Shorten(d.Reason, maxReason)
	base, err := s.Sessions.LoadByID(ctx, p.session)
	if err != nil {
		return err
	}
	var optedOut bool
	if d.Code == twilioOptedOut { // as of the reply's time, so that a START since then stands
		refused, err := base.Entry(ctx, p.seq)
		if _, sender := parseSession(base.Head.Session); err == nil {
			optedOut, err = s.setConsent(ctx, sender, true, refused.Time)
		}
		if err != nil {
			return err
		}
	}
	_, err = s.Engine.Update(ctx, base, func(tx *session.Tx) error {
		if known, err := reached(ctx, tx.Base, p, d.Status); known || err != nil {
			return err
		}
		tx.Add(&d, p.tag(d.Status))
		if optedOut {
			tx.Add(&session.Consent{OptedOut: true})
		}
		return nil
	})
	return err
}

// takeStatus ignores a status whose id no send was answered with: something else
// sent that message, or its outcome was unknown.
func (s *Service) takeStatus(ctx context.Context, c *channel, to address, d session.Delivery) error {
	p, found, err := s.findSent(ctx, c, d.MessageID)
	if err == nil && !found {
		// The status may have overtaken the answer that gives the id. A send stores
		// its id before it stops being on its way, so a second look settles it.
		if err := s.awaitSettled(ctx, c, to); err != nil {
			return err
		}
		p, found, err = s.findSent(ctx, c, d.MessageID)
	}
	if err != nil || !found {
		return err
	}
	err = s.record(ctx, p, d)
	if err == nil && d.Status != session.DeliverySent {
		err = s.release(ctx, p)
	}
	if fault.Is(err, fault.NotFound) {
		return nil
	}
	return err
}

// awaitSettled waits for the outcome of the message, if there is one, that any
// node is sending to this address.
func (s *Service) awaitSettled(ctx context.Context, c *channel, to address) error {
	sessionID, err := s.sessionID(ctx, c, to)
	if err != nil {
		return err
	}
	onItsWay, sending, err := s.findSending(ctx, sessionID)
	if err != nil || !sending {
		return err
	}

	for deadline := time.Now().Add(settlePatience); time.Now().Before(deadline); {
		time.Sleep(settlePoll)
		if current, sending, err := s.findSending(ctx, sessionID); err != nil || !sending || current != onItsWay {
			return err
		}
	}
	return fault.New(fault.Unavailable, "this status may be for a message that is still being sent; send it again")
}

// storedID is an id as both databases can hold it.
func storedID(id string) string { return strings.Trim(fmt.Sprintf("%+.256q", id), `"`) }

func (s *Service) keepSent(ctx context.Context, c *channel, id string, p place) error {
	_, err := s.db.Exec(ctx, `INSERT INTO channel_messages (channel, id, session, seq, part, parts)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`, c.ID, storedID(id), p.session, p.seq, p.part, p.parts)
	if db.IsMissingParent(err) {
		return nil // the session has been erased
	}
	return err
}

func (s *Service) findSent(ctx context.Context, c *channel, id string) (p place, found bool, err error) {
	const query = `SELECT ` + placeColumns + ` FROM channel_messages o WHERE o.channel = $1 AND o.id = $2`
	found, err = s.db.Row(ctx, query, []any{c.ID, storedID(id)}, p.fields()...)
	return p, found, err
}

func (s *Service) findSending(ctx context.Context, sessionID int64) (p place, found bool, err error) {
	const query = `SELECT ` + placeColumns + ` FROM outbox o WHERE o.session = $1 AND o.sending = 1`
	found, err = s.db.Row(ctx, query, []any{sessionID}, p.fields()...)
	return p, found, err
}

// sessionID returns the Head.ID of the session with this address, or 0 if there is none.
func (s *Service) sessionID(ctx context.Context, c *channel, to address) (int64, error) {
	sender, err := s.identify(ctx, c, to)
	if err != nil {
		return 0, err
	}
	a, err := s.Agents.Get(ctx, c.Agent)
	if fault.Is(err, fault.NotFound) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	head, err := s.Sessions.Log.Load(ctx, stream.Key{Account: a.Account, Agent: a.ID, Session: c.sessionOf(sender)})
	return head.ID, err
}
