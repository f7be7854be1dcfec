package crm

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
)

const (
	holdTime      = 10 * time.Minute
	defaultLength = 30 * time.Minute
	defaultSlots  = 5
	maxSlots      = 20
)

// A slot is a time that was offered.
type slot struct {
	period
	id    string
	agent string
	// holder names the conversation, or the request, for which the slot is held.
	holder    string
	seller    string
	heldUntil time.Time
}

// A search is what one check of availability looks for.
type search struct {
	account string
	agent   string
	holder  string
	pool    string // the agent's bookWith
	sellers []*seller
	from    time.Time      // the first date wanted, or zero
	zone    *time.Location // to answer in; nil for the seller's
	length  time.Duration
	limit   int
}

func (s *Service) newSearch(r *request) (q search, err error) {
	q = search{
		account: r.scope.Account,
		agent:   r.scope.AgentID,
		holder:  r.holder(),
		pool:    r.settings.BookWith,
		length:  r.settings.MeetingLength.Or(defaultLength),
		limit:   cmp.Or(int(r.Limit), defaultSlots),
	}
	if q.holder == "" {
		q.holder = joinKey("request", q.agent, cmp.Or(r.IdempotencyKey, s.newID("key")))
	}
	if r.Timezone != "" {
		q.zone, err = agent.LoadZone("timezone", r.Timezone)
		if err != nil {
			return q, err
		}
	}
	if r.From != "" {
		q.from, err = time.Parse(time.DateOnly, r.From)
		if err != nil {
			return q, fault.At("from", "%q is not a date such as 2027-03-01", r.From)
		}
	}
	q.sellers, err = s.sellersFor(r)
	return q, err
}

// holder names the request's conversation, if it has one.
func (r *request) holder() string {
	if r.scope.SessionID == "" {
		return ""
	}
	return sessionOrigin(r.scope.AgentID, r.scope.SessionID, r.scope.Sandbox)
}

func (s *Service) sellersFor(r *request) (sellers []*seller, err error) {
	for _, id := range s.Config.pool(r.scope.Account, r.settings.BookWith) {
		sellers = append(sellers, s.seller(r.scope.Account, id))
	}
	switch {
	case len(sellers) > 0:
		return sellers, nil
	case r.scope.Sandbox:
		sandboxSeller, err := Seller{ID: "sandbox", Name: "Sandbox seller", Timezone: "UTC"}.parse("")
		return []*seller{sandboxSeller}, err
	case r.settings.BookWith != "":
		return nil, fault.New(NotConfigured,
			"the agent's crm.bookWith is %q, which is neither a seller nor a sector with sellers", r.settings.BookWith)
	}
	return nil, fault.New(NotConfigured, "this account has no sellers; add crm.sellers to the config file")
}

func (s *Service) seller(account, id string) *seller {
	for _, candidate := range s.sellers {
		if candidate.account == account && candidate.id == id {
			return candidate
		}
	}
	return nil
}

func (s *Service) checkAvailability(ctx context.Context, r *request) (any, error) {
	q, err := s.newSearch(r)
	if err != nil {
		return nil, err
	}
	if r.scope.Sandbox {
		return s.simulateOffer(ctx, r, q)
	}

	var output object
	err = s.write(ctx, false, func(ctx context.Context, tx transaction) (err error) {
		output, err = s.offer(ctx, tx, r, q)
		return err
	})
	return output, err
}

// offer finds free slots and holds them. While they are held, the same idempotency key gives them again.
func (s *Service) offer(ctx context.Context, tx transaction, r *request, q search) (object, error) {
	if err := lockCalendar(ctx, tx, q.account); err != nil {
		return nil, err
	}
	if r.IdempotencyKey != "" {
		const stillHeld = `holder = $2 AND offer = $3 AND held_until > $4`
		held, err := slotsWhere(ctx, tx, q.account, stillHeld, q.holder, r.IdempotencyKey, s.now().UnixMilli())
		if err != nil {
			return nil, err
		}
		if len(held) > 0 && s.seller(q.account, held[0].seller) != nil {
			return q.describe(s.seller(q.account, held[0].seller), held), nil
		}
	}

	chosen, slots, assigned, err := s.chooseSeller(ctx, tx, q)
	if err != nil {
		return nil, err
	}
	if err := s.holdSlots(ctx, tx, q, r.IdempotencyKey, slots); err != nil {
		return nil, err
	}
	if len(slots) > 0 && !assigned && !r.DryRun {
		inConversation := r.holder() != ""
		if err := assignSeller(ctx, tx, q, chosen, inConversation); err != nil {
			return nil, err
		}
	}
	return q.describe(chosen, slots), nil
}

// chooseSeller returns the seller assigned to the conversation, or else the next in
// the rotation who has time, with their free slots.
func (s *Service) chooseSeller(
	ctx context.Context, from querier, q search,
) (chosen *seller, slots []slot, assigned bool, err error) {
	candidates, assigned, err := q.candidates(ctx, from)
	if err != nil {
		return nil, nil, false, err
	}
	for _, candidate := range candidates {
		slots, err = s.freeSlots(ctx, from, q, candidate)
		if err != nil || len(slots) > 0 {
			return candidate, slots, assigned, err
		}
	}
	return candidates[0], nil, assigned, nil
}

// candidates returns the conversation's assigned seller alone, or else every seller in the rotation's order.
func (q search) candidates(ctx context.Context, from querier) (sellers []*seller, assigned bool, err error) {
	indexOf := func(id string) int {
		return slices.IndexFunc(q.sellers, func(candidate *seller) bool { return candidate.id == id })
	}

	const assignment = `SELECT seller FROM assignments WHERE account = $1 AND holder = $2`
	assignedID, err := queryString(ctx, from, assignment, q.account, q.holder)
	if err != nil {
		return nil, false, err
	}
	if i := indexOf(assignedID); i >= 0 {
		return q.sellers[i : i+1], true, nil
	}

	const rotation = `SELECT seller FROM rotations WHERE account = $1 AND pool = $2`
	lastID, err := queryString(ctx, from, rotation, q.account, q.pool)
	if err != nil {
		return nil, false, err
	}
	next := indexOf(lastID) + 1
	return slices.Concat(q.sellers[next:], q.sellers[:next]), false, nil
}

func (s *Service) freeSlots(ctx context.Context, from querier, q search, who *seller) (slots []slot, err error) {
	now := s.now()
	within := period{
		start: now.Add(s.Config.notice()),
		end:   now.Add(time.Duration(s.Config.bookingDays()) * 24 * time.Hour),
	}
	firstDay := instant(q.from, 0, cmp.Or(q.zone, who.zone))
	if !q.from.IsZero() && firstDay.After(within.start) {
		within.start = firstDay
	}

	busy, err := s.busyPeriods(ctx, from, q.account, who.id, q.holder)
	if err != nil {
		return nil, err
	}
	for p := range who.slots(within, q.length) {
		for len(busy) > 0 && !busy[0].end.After(p.start) {
			busy = busy[1:]
		}
		if len(busy) > 0 && busy[0].overlaps(p) {
			continue
		}
		slots = append(slots, slot{period: p, seller: who.id, heldUntil: now.Add(holdTime)})
		if len(slots) == q.limit {
			break
		}
	}
	return slots, nil
}

func (q search) describe(who *seller, slots []slot) object {
	zone := cmp.Or(q.zone, who.zone)
	listed := []object{}
	output := object{"seller": who.summary(), "timezone": zone.String()}
	for _, one := range slots {
		start := one.start.In(zone)
		listed = append(listed, object{
			"slot_id": one.id,
			"start":   start,
			"end":     one.end.In(zone),
			"label":   start.Format("Monday 2 January, 15:04"),
		})
		output["held_until"] = one.heldUntil.UTC().Truncate(time.Second)
	}
	output["slots"] = listed
	return output
}
