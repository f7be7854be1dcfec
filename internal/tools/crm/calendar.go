package crm

import (
	"context"
	"database/sql"
	"time"
)

// lockCalendar makes other transactions on the account's calendar wait until tx ends.
func lockCalendar(ctx context.Context, tx transaction, account string) error {
	const upsert = `INSERT INTO calendars (account, version) VALUES ($1, 1)
		ON CONFLICT (account) DO UPDATE SET version = calendars.version + 1`
	return tx.exec(ctx, upsert, account)
}

// busyPeriods lists a seller's coming meetings and others' holds, in order of their start.
func (s *Service) busyPeriods(ctx context.Context, from querier, account, sellerID, holder string) (periods []period, err error) {
	const query = `SELECT starts_at, ends_at FROM meetings WHERE account = $1 AND seller = $2 AND ends_at > $3
		UNION ALL
		SELECT starts_at, ends_at FROM slots WHERE account = $1 AND seller = $2 AND held_until > $3 AND holder <> $4
		ORDER BY 1`
	err = from.Rows(ctx, query, []any{account, sellerID, s.now().UnixMilli(), holder}, func(rows *sql.Rows) error {
		var start, end int64
		err := rows.Scan(&start, &end)
		periods = append(periods, period{start: time.UnixMilli(start), end: time.UnixMilli(end)})
		return err
	})
	return periods, err
}

// holdSlots gives each slot its id. It replaces the holder's earlier holds, so that
// one chat cannot fill a calendar.
func (s *Service) holdSlots(ctx context.Context, tx transaction, q search, offer string, slots []slot) (err error) {
	dayAgo := s.now().Add(-24 * time.Hour).UnixMilli()
	if err := tx.exec(ctx, `DELETE FROM slots WHERE account = $1 AND ends_at < $2`, q.account, dayAgo); err != nil {
		return err
	}
	if err := releaseSlots(ctx, tx, q.account, q.holder); err != nil {
		return err
	}

	const upsert = `INSERT INTO slots (id, account, agent, holder, offer, seller, starts_at, ends_at, held_until)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (account, holder, seller, starts_at, ends_at)
		DO UPDATE SET offer = excluded.offer, held_until = excluded.held_until RETURNING id`
	for i, one := range slots {
		slots[i].id, err = queryString(ctx, tx, upsert, s.newID("slot"), q.account, q.agent, q.holder, offer,
			one.seller, one.start.UnixMilli(), one.end.UnixMilli(), one.heldUntil.UnixMilli())
		if err != nil {
			return err
		}
	}
	return nil
}

func releaseSlots(ctx context.Context, tx transaction, account, holder string) error {
	const update = `UPDATE slots SET held_until = 0 WHERE account = $1 AND holder = $2 AND held_until > 0`
	return tx.exec(ctx, update, account, holder)
}

// assignSeller moves the rotation on to chosen. A conversation also keeps that seller from now on.
func assignSeller(ctx context.Context, tx transaction, q search, chosen *seller, inConversation bool) error {
	const rotate = `INSERT INTO rotations (account, pool, seller) VALUES ($1, $2, $3)
		ON CONFLICT (account, pool) DO UPDATE SET seller = excluded.seller`
	err := tx.exec(ctx, rotate, q.account, q.pool, chosen.id)
	if err != nil || !inConversation {
		return err
	}

	const assign = `INSERT INTO assignments (account, holder, seller) VALUES ($1, $2, $3)
		ON CONFLICT (account, holder) DO UPDATE SET seller = excluded.seller`
	return tx.exec(ctx, assign, q.account, q.holder, chosen.id)
}

func slotsWhere(ctx context.Context, from querier, account, condition string, args ...any) (slots []slot, err error) {
	query := `SELECT id, agent, holder, seller, starts_at, ends_at, held_until FROM slots WHERE account = $1 AND ` +
		condition + ` ORDER BY starts_at`
	err = from.Rows(ctx, query, append([]any{account}, args...), func(rows *sql.Rows) error {
		var one slot
		var start, end, held int64
		err := rows.Scan(&one.id, &one.agent, &one.holder, &one.seller, &start, &end, &held)
		one.period = period{start: time.UnixMilli(start), end: time.UnixMilli(end)}
		one.heldUntil = time.UnixMilli(held)
		slots = append(slots, one)
		return err
	})
	return slots, err
}
