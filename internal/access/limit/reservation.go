package limit

import (
	"context"
	"time"
)

// A Reservation is one turn's use of a Budget, for one goroutine at a time. The turn
// calls Begin and Spend for each request to a model, and Release at its end.
type Reservation struct {
	ledger *Ledger
	// limits starts with the agent's. It is nil after Release.
	limits []tokenLimit
	// held is what each counter has for this turn. Its Most is 0 unless a request is running.
	held Cost
	// expectedMost is the Most that the running request gave for itself.
	expectedMost int
	hasBegun     bool
	// withoutClaims means that the database has failed, so the node goes by what it knows.
	withoutClaims bool
}

// newReservation is for a caller that holds the ledger's mu.
func (b *Budget) newReservation(limits []tokenLimit, estimate int) *Reservation {
	r := &Reservation{ledger: b.ledger, limits: limits}
	for _, limit := range limits {
		limit.counter.limit = limit.tokens
		limit.counter.turns++
	}
	r.hold(Cost{Likely: estimate})
	return r
}

// hold replaces what the turn holds in each counter. The caller holds the ledger's mu.
func (r *Reservation) hold(cost Cost) {
	for _, limit := range r.limits {
		limit.counter.reserved += cost.Likely - r.held.Likely
		limit.counter.running += cost.Most - r.held.Most
	}
	r.held = cost
}

// Begin returns once a request fits, even if all those that are running cost their most.
// It refuses with RATE_LIMITED if what has been spent leaves no room for it.
func (r *Reservation) Begin(ctx context.Context, cost Cost) error {
	for {
		begun, unclaimed, err := r.tryBegin(cost)
		if begun || err != nil {
			return err
		}

		if len(unclaimed) > 0 {
			r.claim(context.WithoutCancel(ctx), unclaimed, cost)
			begun, _, err = r.tryBegin(cost)
			if begun || err != nil {
				return err
			}
		}

		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(requestPollInterval):
		}
	}
}

func (r *Reservation) claim(ctx context.Context, limits []tokenLimit, cost Cost) {
	for _, limit := range limits {
		if r.ledger.claimMore(ctx, limit, cost) != nil {
			r.withoutClaims = true
			return
		}
	}
}

// tryBegin begins a request if it fits. If only this node's claims are too small for it,
// unclaimed lists those limits.
func (r *Reservation) tryBegin(cost Cost) (begun bool, unclaimed []tokenLimit, err error) {
	r.ledger.mu.Lock()
	defer r.ledger.mu.Unlock()
	for _, limit := range r.limits {
		if err := limit.checkSpent(cost.Likely, r.hasBegun); err != nil {
			return false, nil, err
		}
	}

	r.hold(Cost{Likely: cost.Likely})
	for _, limit := range r.limits {
		if !limit.fitsBeside(limit.counter.running, cost.Likely) {
			return false, nil, nil
		}
		if limit.tokens != 0 && !r.withoutClaims && !limit.counter.claimCovers(cost) {
			unclaimed = append(unclaimed, limit)
		}
	}
	if len(unclaimed) > 0 {
		return false, unclaimed, nil
	}

	r.expectedMost = cost.Most
	r.hold(Cost{Likely: cost.Likely, Most: cost.Most + r.limits[0].counter.overrun})
	r.hasBegun = true
	return true, nil, nil
}

// Spend ends the request that Begin began, and counts what it used.
func (r *Reservation) Spend(tokens int) {
	r.ledger.mu.Lock()
	defer r.ledger.mu.Unlock()
	agent := r.limits[0].counter
	agent.overrun = max(agent.overrun*3/4, tokens-r.expectedMost)
	r.hold(Cost{})
	for _, limit := range r.limits {
		r.ledger.add(limit.counter, tokens)
	}
}

// Release gives back what the turn still holds. It does nothing on a nil Reservation, or a second time.
func (r *Reservation) Release() {
	if r == nil || r.limits == nil {
		return
	}
	r.ledger.mu.Lock()
	defer r.ledger.mu.Unlock()
	r.hold(Cost{})
	for _, limit := range r.limits {
		limit.counter.turns--
	}
	r.limits = nil
}
