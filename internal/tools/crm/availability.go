package crm

import (
	"cmp"
	"context"
	"database/sql"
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
	id, agent, holder, seller string
	heldUntil                 time.Time
}

// A search is what one check of availability looks for.
type search struct {
	account, agent, holder string
	pool                   string // the agent's bookWith
	sellers                []*seller
	from                   time.Time      // the first date wanted, or zero
	zone                   *time.Location // to answer in; nil for the seller's
	length                 time.Duration
	limit                  int
}

func (s *Service) newSearch(r *request) (q search, err error) {
	q = search{
		account: r.scope.Account, agent: r.scope.AgentID, holder: r.holder(), pool: r.settings.BookWith,
		length: r.settings.MeetingLength.Or(defaultLength), limit: cmp.Or(int(r.Limit), defaultSlots),
	}
	if q.holder == "" {
		q.holder = key("request", q.agent, cmp.Or(r.IdempotencyKey, s.newID("key")))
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
		standIn, err := Seller{ID: "sandbox", Name: "Sandbox seller", Timezone: "UTC"}.parse("")
		return []*seller{standIn}, err
	case r.settings.BookWith != "":
		return nil, fault.New(NotConfigured, "the agent's crm.bookWith is %q, which is neither a seller nor a sector with sellers", r.settings.BookWith)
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
	err = s.write(ctx, false, func(ctx context.Context, tx transaction) error {
		if err := lockCalendar(ctx, tx, q.account); err != nil {
			return err
		}
		if r.IdempotencyKey != "" {
			held, err := slotsWhere(ctx, tx, q.account, `holder = $2 AND offer = $3 AND held_until > $4`, q.holder, r.IdempotencyKey, s.now().UnixMilli())
			if err != nil {
				return err
			}
			if len(held) > 0 && s.seller(q.account, held[0].seller) != nil {
				output = q.describe(s.seller(q.account, held[0].seller), held)
				return nil
			}
		}
		chosen, slots, locked, err := s.choose(ctx, tx, q)
		if err == nil {
			err = s.hold(ctx, tx, q, r.IdempotencyKey, slots)
		}
		if err == nil && len(slots) > 0 && !locked && !r.DryRun {
			err = assign(ctx, tx, q, chosen, r.holder() != "")
		}
		output = q.describe(chosen, slots)
		return err
	})
	return output, err
}

func lockCalendar(ctx context.Context, tx transaction, account string) error {
	return tx.exec(ctx, `INSERT INTO calendars (account, version) VALUES ($1, 1) ON CONFLICT (account) DO UPDATE SET version = calendars.version + 1`, account)
}

// choose returns the seller locked to the conversation, or else the next in
// turn who has time, with their free slots.
func (s *Service) choose(ctx context.Context, from source, q search) (chosen *seller, slots []slot, locked bool, err error) {
	index := func(query, name string) int {
		id, failure := text(ctx, from, query, q.account, name)
		err = cmp.Or(err, failure)
		return slices.IndexFunc(q.sellers, func(candidate *seller) bool { return candidate.id == id })
	}
	var candidates []*seller
	if i := index(`SELECT seller FROM assignments WHERE account = $1 AND holder = $2`, q.holder); i >= 0 {
		candidates = q.sellers[i : i+1]
		locked = true
	} else {
		next := index(`SELECT seller FROM rotations WHERE account = $1 AND pool = $2`, q.pool) + 1
		candidates = slices.Concat(q.sellers[next:], q.sellers[:next])
	}
	for i := 0; i < len(candidates) && err == nil; i++ {
		slots, err = s.free(ctx, from, q, candidates[i])
		if len(slots) > 0 {
			return candidates[i], slots, locked, err
		}
	}
	return candidates[0], nil, locked, err
}

func (s *Service) free(ctx context.Context, from source, q search, who *seller) (slots []slot, err error) {
	now := s.now()
	within := period{now.Add(s.Config.notice()), now.Add(time.Duration(s.Config.bookingDays()) * 24 * time.Hour)}
	if first := instant(q.from, 0, cmp.Or(q.zone, who.zone)); !q.from.IsZero() && first.After(within.start) {
		within.start = first
	}
	busy, err := s.busy(ctx, from, q.account, who.id, q.holder)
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

// busy lists by their start a seller's coming meetings and others' holds.
func (s *Service) busy(ctx context.Context, from source, account, sellerID, holder string) (periods []period, err error) {
	const query = `SELECT starts_at, ends_at FROM meetings WHERE account = $1 AND seller = $2 AND ends_at > $3
		UNION ALL SELECT starts_at, ends_at FROM slots WHERE account = $1 AND seller = $2 AND held_until > $3 AND holder <> $4 ORDER BY 1`
	err = from.Rows(ctx, query, []any{account, sellerID, s.now().UnixMilli(), holder}, func(rows *sql.Rows) error {
		var start, end int64
		err := rows.Scan(&start, &end)
		periods = append(periods, period{time.UnixMilli(start), time.UnixMilli(end)})
		return err
	})
	return periods, err
}

// hold replaces the holder's earlier holds, so that one chat cannot hoard a
// calendar, and gives each slot its id.
func (s *Service) hold(ctx context.Context, tx transaction, q search, offer string, slots []slot) (err error) {
	if err := tx.exec(ctx, `DELETE FROM slots WHERE account = $1 AND ends_at < $2`, q.account, s.now().Add(-24*time.Hour).UnixMilli()); err != nil {
		return err
	}
	if err := release(ctx, tx, q.account, q.holder); err != nil {
		return err
	}
	const upsert = `INSERT INTO slots (id, account, agent, holder, offer, seller, starts_at, ends_at, held_until) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (account, holder, seller, starts_at, ends_at) DO UPDATE SET offer = excluded.offer, held_until = excluded.held_until RETURNING id`
	for i, one := range slots {
		slots[i].id, err = text(ctx, tx, upsert, s.newID("slot"), q.account, q.agent, q.holder, offer, one.seller, one.start.UnixMilli(), one.end.UnixMilli(), one.heldUntil.UnixMilli())
		if err != nil {
			return err
		}
	}
	return nil
}

func release(ctx context.Context, tx transaction, account, holder string) error {
	return tx.exec(ctx, `UPDATE slots SET held_until = 0 WHERE account = $1 AND holder = $2 AND held_until > 0`, account, holder)
}

// assign uses up a seller's turn.
func assign(ctx context.Context, tx transaction, q search, chosen *seller, lock bool) error {
	err := tx.exec(ctx, `INSERT INTO rotations (account, pool, seller) VALUES ($1, $2, $3) ON CONFLICT (account, pool) DO UPDATE SET seller = excluded.seller`, q.account, q.pool, chosen.id)
	if err != nil || !lock {
		return err
	}
	return tx.exec(ctx, `INSERT INTO assignments (account, holder, seller) VALUES ($1, $2, $3) ON CONFLICT (account, holder) DO UPDATE SET seller = excluded.seller`, q.account, q.holder, chosen.id)
}

func slotsWhere(ctx context.Context, from source, account, condition string, args ...any) (slots []slot, err error) {
	query := `SELECT id, agent, holder, seller, starts_at, ends_at, held_until FROM slots WHERE account = $1 AND ` + condition + ` ORDER BY starts_at`
	err = from.Rows(ctx, query, append([]any{account}, args...), func(rows *sql.Rows) error {
		var one slot
		var start, end, held int64
		err := rows.Scan(&one.id, &one.agent, &one.holder, &one.seller, &start, &end, &held)
		one.period = period{time.UnixMilli(start), time.UnixMilli(end)}
		one.heldUntil = time.UnixMilli(held)
		slots = append(slots, one)
		return err
	})
	return slots, err
}

func (q search) describe(who *seller, slots []slot) object {
	zone := cmp.Or(q.zone, who.zone)
	listed := []object{}
	output := object{"seller": who.summary(), "timezone": zone.String()}
	for _, one := range slots {
		start := one.start.In(zone)
		listed = append(listed, object{"slot_id": one.id, "start": start, "end": one.end.In(zone), "label": start.Format("Monday 2 January, 15:04")})
		output["held_until"] = one.heldUntil.UTC().Truncate(time.Second)
	}
	output["slots"] = listed
	return output
}
