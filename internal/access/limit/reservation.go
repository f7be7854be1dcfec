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
	// reserved and running are this turn's part of each counter's.
	reserved int
	running  int
	hasBegun bool
}

// newReservation is for a caller that holds the ledger's mu.
func (b *Budget) newReservation(limits []tokenLimit, estimate int) *Reservation {
	r := &Reservation{ledger: b.ledger, limits: limits}
	for _, limit := range limits {
		limit.counter.limit = limit.tokens
		limit.counter.turns++
	}
	r.hold(estimate, 0)
	return r
}

// hold replaces what the turn holds in each counter. The caller holds the ledger's mu.
func (r *Reservation) hold(reserved, running int) {
	for _, limit := range r.limits {
		limit.counter.reserved += reserved - r.reserved
		limit.counter.running += running - r.running
	}
	r.reserved = reserved
	r.running = running
}

// Begin returns once a request fits, even if all those that are running cost their most.
// It refuses with RATE_LIMITED if what has been spent leaves no room for it.
func (r *Reservation) Begin(ctx context.Context, cost Cost) error {
	agent := r.limits[0]
	needsClaim := agent.tokens != 0
	for tries := 0; ; tries++ {
		obstacle, err := r.tryBegin(cost, needsClaim)
		if err != nil || obstacle == noObstacle {
			return err
		}
		if tries > 0 || obstacle == otherRequests {
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case <-time.After(requestPollInterval):
			}
		}
		if obstacle == smallClaim {
			// Without the database, the node goes by what it knows.
			needsClaim = r.ledger.claimMore(context.WithoutCancel(ctx), agent, cost) == nil
		}
	}
}

// An obstacle is why a request cannot begin yet.
type obstacle int

const (
	noObstacle    obstacle = iota
	otherRequests          // those that run on this node may use the rest
	smallClaim             // this node must claim more of the agent's budget
)

func (r *Reservation) tryBegin(cost Cost, needsClaim bool) (obstacle, error) {
	r.ledger.mu.Lock()
	defer r.ledger.mu.Unlock()
	for _, limit := range r.limits {
		if err := limit.checkSpent(cost.Likely, r.hasBegun); err != nil {
			return noObstacle, err
		}
	}

	r.hold(cost.Likely, 0)
	for _, limit := range r.limits {
		if !limit.fitsBeside(limit.counter.running, cost.Likely) {
			return otherRequests, nil
		}
	}
	if needsClaim && !r.limits[0].counter.claimCovers(cost) {
		return smallClaim, nil
	}
	r.hold(cost.Likely, max(cost.Most, cost.Likely+r.limits[0].counter.overrun))
	r.hasBegun = true
	return noObstacle, nil
}

// Spend ends the request that Begin began, and counts what it used.
func (r *Reservation) Spend(tokens int) {
	r.ledger.mu.Lock()
	defer r.ledger.mu.Unlock()
	agent := r.limits[0].counter
	agent.overrun = max(agent.overrun, tokens-r.reserved)
	r.hold(0, 0)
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
	r.hold(0, 0)
	for _, limit := range r.limits {
		limit.counter.turns--
	}
	r.limits = nil
}
