package crm

import (
	"context"
	"fmt"
	"time"
)

// simulatedSlot is the id of a slot that was offered in a sandbox and is stored nowhere.
const simulatedSlot = "slot_simulated_%d_%s"

func (s *Service) simulateOffer(ctx context.Context, r *request, q search) (any, error) {
	r.simulated = true
	chosen, slots, _, err := s.chooseSeller(ctx, s.DB, q)
	if err != nil {
		return nil, err
	}
	for i, one := range slots {
		slots[i].id = fmt.Sprintf(simulatedSlot, one.start.Unix(), chosen.id)
	}
	return q.describe(chosen, slots), nil
}

func (s *Service) simulateBooking(ctx context.Context, r *request) (any, error) {
	r.simulated = true
	c, _, err := s.find(ctx, refOf(r.scope))
	if err != nil {
		return nil, err
	}
	sellers, err := s.sellersFor(r)
	if err != nil {
		return nil, err
	}

	var start int64
	var sellerID string
	_, _ = fmt.Sscanf(r.SlotID, simulatedSlot, &start, &sellerID) // any other id leaves the seller empty
	when := period{start: time.Unix(start, 0)}
	when.end = when.start.Add(r.settings.MeetingLength.Or(defaultLength))
	inRange := when.start.After(s.now()) && when.start.Before(s.now().AddDate(0, 0, maxBookingDays))
	for _, who := range sellers {
		if who.id == sellerID && inRange {
			return booking{meeting: s.newMeeting(r, c.ID, who, when), Booked: true}, nil
		}
	}
	return object{
		"booked":  false,
		"slot_id": r.SlotID,
		"warning": "this slot was not offered, so a live chat would be refused it",
	}, nil
}
