package channels

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/stream"
)

// statusOrder ranks the statuses, which come in any order. From failed on, the next
// message has nothing to wait for. The log spells them as package channel does.
var statusOrder = []channel.Status{
	channel.Retrying,
	channel.Unknown,
	channel.Accepted,
	channel.Sent,
	statusSuppressed,
	channel.Failed,
	channel.Delivered,
	channel.Read,
}

// reportStatuses are those that a Report may have.
var reportStatuses = []channel.Status{channel.Sent, channel.Failed, channel.Delivered, channel.Read}

const (
	maxReasonLength = 500
	// sendWaitLimit keeps a report's webhook inside the 15 seconds that services allow.
	sendWaitLimit = 10 * time.Second
	sendWaitPoll  = 50 * time.Millisecond
)

// A delivery is a status as it is logged.
type delivery struct {
	channel.Delivery
	segments int
}

// mayStillArrive reports whether the message could be overtaken by the next one. Without
// an id no report can come, so there is nothing to wait for after a success.
func (d delivery) mayStillArrive() bool {
	onItsWay := d.Status == channel.Accepted || d.Status == channel.Sent
	return d.Status == channel.Unknown || onItsWay && d.MessageID != ""
}

func (p position) tag(status channel.Status) string {
	return fmt.Sprintf("delivery:%d:%d:%s", p.seq, p.part, status)
}

// reached reports whether a message has this status or a later one.
func reached(ctx context.Context, s *session.Session, p position, status channel.Status) (bool, error) {
	for _, later := range statusOrder[slices.Index(statusOrder, status):] {
		e, err := s.Find(ctx, p.tag(later))
		if err != nil {
			return false, err
		}
		if e.Seq != 0 {
			return true, nil
		}
	}
	return false, nil
}

// record logs a status if it takes its message forward.
func (s *Service) record(ctx context.Context, p position, d delivery) error {
	base, err := s.Sessions.LoadByID(ctx, p.session)
	if err != nil {
		return err
	}
	optedOut := false
	if d.OptedOut {
		optedOut, err = s.optOutAt(ctx, base, p.seq)
		if err != nil {
			return err
		}
	}

	event := &session.Delivery{
		Of:        p.seq,
		Part:      p.part,
		Parts:     p.parts,
		Status:    string(d.Status),
		MessageID: d.MessageID,
		Code:      d.Code,
		Reason:    render.Shorten(d.Reason, maxReasonLength),
		Segments:  d.segments,
		Template:  d.Template,
	}
	_, err = s.Engine.Update(ctx, base, func(tx *session.Tx) error {
		known, err := reached(ctx, tx.Base, p, d.Status)
		if known || err != nil {
			return err
		}
		tx.Add(event, p.tag(d.Status))
		if optedOut {
			tx.Add(&session.Consent{OptedOut: true})
		}
		return nil
	})
	return err
}

// optOutAt records an opt-out as of the time of the reply at seq, so that a START since then stands.
func (s *Service) optOutAt(ctx context.Context, in *session.Session, seq int64) (isLatest bool, err error) {
	refused, err := in.Entry(ctx, seq)
	if err != nil {
		return false, err
	}
	_, senderID := parseSession(in.Head.Session)
	return s.setConsent(ctx, senderID, true, refused.Time)
}

// takeReport ignores a report whose id no send was answered with: something else
// sent that message, or its outcome was unknown.
func (s *Service) takeReport(ctx context.Context, c *Channel, report channel.Report) error {
	reported := report.Delivery
	if !slices.Contains(reportStatuses, reported.Status) {
		return nil
	}

	p, found, err := s.findSent(ctx, c, reported.MessageID)
	if err == nil && !found {
		// The report may have overtaken the answer that gives the id. A send stores
		// its id before it stops being on its way, so a second look is enough.
		if err := s.awaitSend(ctx, c, report.To); err != nil {
			return err
		}
		p, found, err = s.findSent(ctx, c, reported.MessageID)
	}
	if err != nil || !found {
		return err
	}

	err = s.record(ctx, p, delivery{Delivery: reported})
	if err == nil && reported.Status != channel.Sent {
		err = s.release(ctx, p)
	}
	if fault.Is(err, fault.NotFound) {
		return nil // the session has been erased
	}
	return err
}

// awaitSend waits for the outcome of the message, if there is one, that any node is sending to this address.
func (s *Service) awaitSend(ctx context.Context, c *Channel, to channel.Address) error {
	sessionID, err := s.sessionID(ctx, c, to)
	if err != nil {
		return err
	}
	awaited, sending, err := s.findSending(ctx, sessionID)
	if err != nil || !sending {
		return err
	}

	deadline := time.Now().Add(sendWaitLimit)
	for time.Now().Before(deadline) {
		time.Sleep(sendWaitPoll)
		current, sending, err := s.findSending(ctx, sessionID)
		if err != nil || !sending || current != awaited {
			return err
		}
	}
	return fault.New(fault.Unavailable, "this status may be for a message that is still being sent; send it again")
}

// storedID is an id as both databases can hold it.
func storedID(id string) string { return strings.Trim(fmt.Sprintf("%+.256q", id), `"`) }

func (s *Service) keepSent(ctx context.Context, c *Channel, id string, p position) error {
	_, err := s.db.Exec(ctx, `INSERT INTO channel_messages (channel, id, session, seq, part, parts)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`, c.ID, storedID(id), p.session, p.seq, p.part, p.parts)
	if db.IsMissingParent(err) {
		return nil // the session has been erased
	}
	return err
}

func (s *Service) findSent(ctx context.Context, c *Channel, id string) (p position, found bool, err error) {
	const query = `SELECT ` + positionColumns + ` FROM channel_messages o WHERE o.channel = $1 AND o.id = $2`
	found, err = s.db.Row(ctx, query, []any{c.ID, storedID(id)}, p.fields()...)
	return p, found, err
}

func (s *Service) findSending(ctx context.Context, sessionID int64) (p position, found bool, err error) {
	const query = `SELECT ` + positionColumns + ` FROM outbox o WHERE o.session = $1 AND o.sending = 1`
	found, err = s.db.Row(ctx, query, []any{sessionID}, p.fields()...)
	return p, found, err
}

// sessionID returns the Head.ID of the session with this address, or 0 if there is none.
func (s *Service) sessionID(ctx context.Context, c *Channel, to channel.Address) (int64, error) {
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
