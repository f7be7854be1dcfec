package crm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
)

// simulatedSlot is the id of a slot that was offered in a sandbox and is stored nowhere.
const simulatedSlot = "slot_simulated_%d_%s"

type meeting struct {
	ID        string        `json:"id"`
	ContactID string        `json:"contact_id"`
	AgentID   string        `json:"agent_id"`
	SlotID    string        `json:"slot_id"`
	Seller    sellerSummary `json:"seller"`
	Start     time.Time     `json:"start"`
	End       time.Time     `json:"end"`
	Title     string        `json:"title,omitempty"`
	Notes     string        `json:"notes,omitempty"`
}

// A booking is the result of booking a meeting.
type booking struct {
	meeting
	Booked bool `json:"booked"`
}

type sellerSummary struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Timezone string `json:"timezone"`
}

func (s *seller) summary() sellerSummary { return sellerSummary{s.id, s.name, s.zone.String()} }

func (s *Service) newMeeting(r *request, contactID string, who *seller, when period) meeting {
	return meeting{
		ID: s.newID("meet"), ContactID: contactID, AgentID: r.scope.AgentID, SlotID: r.SlotID, Seller: who.summary(),
		Start: when.start.In(who.zone), End: when.end.In(who.zone), Title: oneLine(r.Title), Notes: r.Notes,
	}
}

// bookMeeting takes a slot whose hold has run out if it is still free, as a
// review can take much longer than a hold lasts.
func (s *Service) bookMeeting(ctx context.Context, r *request) (any, error) {
	if r.scope.Sandbox {
		return s.simulateBooking(ctx, r)
	}
	var booked meeting
	account := r.scope.Account
	err := s.write(ctx, r.DryRun, func(ctx context.Context, tx transaction) error {
		if err := lockCalendar(ctx, tx, account); err != nil {
			return err
		}
		c, err := s.claim(ctx, tx, refOf(r.scope))
		if err != nil {
			return err
		}
		offered, err := s.bookable(ctx, tx, r, c.ID)
		if err != nil {
			return err
		}
		booked = s.newMeeting(r, c.ID, s.seller(account, offered.seller), offered.period)
		if err := release(ctx, tx, account, offered.holder); err != nil {
			return err
		}
		return tx.exec(ctx, `INSERT INTO meetings (id, account, seller, contact, starts_at, ends_at, data) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			booked.ID, account, offered.seller, c.ID, offered.start.UnixMilli(), offered.end.UnixMilli(), encode(booked))
	})
	return booking{booked, true}, err
}

func (s *Service) bookable(ctx context.Context, tx transaction, r *request, contactID string) (slot, error) {
	const retry = "; check availability again and offer another"
	account := r.scope.Account
	found, err := slotsWhere(ctx, tx, account, `id = $2 AND agent = $3`, r.SlotID, r.scope.AgentID)
	if err != nil {
		return slot{}, err
	}
	if len(found) == 0 || r.native && found[0].holder != r.holder() {
		return slot{}, fault.New(fault.NotFound, "slot %q was not offered here; check availability, and use a slot_id from its answer", r.SlotID)
	}
	offered := found[0]
	if who := s.seller(account, offered.seller); who == nil || !who.works(offered.period) {
		return offered, fault.New(fault.Conflict, "the seller no longer works at that time"+retry)
	}
	if !offered.start.After(s.now()) {
		return offered, fault.New(fault.Conflict, "that time has passed"+retry)
	}
	own, err := text(ctx, tx, `SELECT id FROM meetings WHERE contact = $1 AND seller = $2 AND starts_at = $3`, contactID, offered.seller, offered.start.UnixMilli())
	if err != nil {
		return offered, err
	}
	if own != "" {
		return offered, fault.New(fault.Conflict, "that time is already booked for this contact").With("meeting_id", own)
	}
	busy, err := s.busy(ctx, tx, account, offered.seller, offered.holder)
	if err == nil && slices.ContainsFunc(busy, offered.overlaps) {
		err = fault.New(fault.Conflict, "that time has been taken"+retry)
	}
	return offered, err
}

// works reports whether the seller's hours, as they are now, offer p.
func (s *seller) works(p period) bool {
	for candidate := range s.slots(p, p.end.Sub(p.start)) {
		return candidate.start.Equal(p.start)
	}
	return false
}

func (s *Service) simulateOffer(ctx context.Context, r *request, q search) (any, error) {
	r.simulated = true
	chosen, slots, _, err := s.choose(ctx, s.DB, q)
	for i, one := range slots {
		slots[i].id = fmt.Sprintf(simulatedSlot, one.start.Unix(), chosen.id)
	}
	return q.describe(chosen, slots), err
}

func (s *Service) simulateBooking(ctx context.Context, r *request) (any, error) {
	r.simulated = true
	c, _, err := s.find(ctx, refOf(r.scope))
	sellers, noSellers := s.sellersFor(r)
	if err = cmp.Or(err, noSellers); err != nil {
		return nil, err
	}
	var start int64
	var sellerID string
	_, _ = fmt.Sscanf(r.SlotID, simulatedSlot, &start, &sellerID) // any other id leaves the seller empty
	for _, who := range sellers {
		when := period{time.Unix(start, 0), time.Unix(start, 0).Add(r.settings.MeetingLength.Or(defaultLength))}
		if who.id == sellerID && when.start.After(s.now()) && when.start.Before(s.now().AddDate(0, 0, maxBookingDays)) {
			return booking{s.newMeeting(r, c.ID, who, when), true}, nil
		}
	}
	return object{"booked": false, "slot_id": r.SlotID, "warning": "this slot was not offered, so a live chat would be refused it"}, nil
}
