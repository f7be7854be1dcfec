package crm

import (
	"context"
	"slices"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
)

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

func (s *seller) summary() sellerSummary {
	return sellerSummary{ID: s.id, Name: s.name, Timezone: s.zone.String()}
}

func (s *Service) newMeeting(r *request, contactID string, who *seller, when period) meeting {
	return meeting{
		ID:        s.newID("meet"),
		ContactID: contactID,
		AgentID:   r.scope.AgentID,
		SlotID:    r.SlotID,
		Seller:    who.summary(),
		Start:     when.start.In(who.zone),
		End:       when.end.In(who.zone),
		Title:     oneLine(r.Title),
		Notes:     r.Notes,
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
		c, err := s.lockContact(ctx, tx, refOf(r.scope))
		if err != nil {
			return err
		}
		offered, err := s.bookable(ctx, tx, r, c.ID)
		if err != nil {
			return err
		}

		booked = s.newMeeting(r, c.ID, s.seller(account, offered.seller), offered.period)
		if err := releaseSlots(ctx, tx, account, offered.holder); err != nil {
			return err
		}
		const insert = `INSERT INTO meetings (id, account, seller, contact, starts_at, ends_at, data)
			VALUES ($1, $2, $3, $4, $5, $6, $7)`
		return tx.exec(ctx, insert,
			booked.ID, account, offered.seller, c.ID, offered.start.UnixMilli(), offered.end.UnixMilli(), encode(booked))
	})
	return booking{meeting: booked, Booked: true}, err
}

// bookable returns the slot that r names, or why it cannot be booked.
func (s *Service) bookable(ctx context.Context, tx transaction, r *request, contactID string) (slot, error) {
	const retry = "; check availability again and offer another"
	account := r.scope.Account
	found, err := slotsWhere(ctx, tx, account, `id = $2 AND agent = $3`, r.SlotID, r.scope.AgentID)
	if err != nil {
		return slot{}, err
	}
	offeredHere := len(found) > 0 && (!r.native || found[0].holder == r.holder())
	if !offeredHere {
		return slot{}, fault.New(fault.NotFound,
			"slot %q was not offered here; check availability, and use a slot_id from its answer", r.SlotID)
	}

	offered := found[0]
	if who := s.seller(account, offered.seller); who == nil || !who.works(offered.period) {
		return offered, fault.New(fault.Conflict, "the seller no longer works at that time"+retry)
	}
	if !offered.start.After(s.now()) {
		return offered, fault.New(fault.Conflict, "that time has passed"+retry)
	}

	const ownMeeting = `SELECT id FROM meetings WHERE contact = $1 AND seller = $2 AND starts_at = $3`
	own, err := queryString(ctx, tx, ownMeeting, contactID, offered.seller, offered.start.UnixMilli())
	if err != nil {
		return offered, err
	}
	if own != "" {
		return offered, fault.New(fault.Conflict, "that time is already booked for this contact").With("meeting_id", own)
	}

	busy, err := s.busyPeriods(ctx, tx, account, offered.seller, offered.holder)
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
