package channels

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
)

const (
	// maxSenders bounds the recipients that one node sends to at once.
	maxSenders = 64
	// pollInterval finds retries, and what other nodes have left.
	pollInterval = 500 * time.Millisecond
	// claimLifetime outlasts a send and the storing of its outcome.
	claimLifetime = sendTimeout + 10*time.Second
)

// A place is one of the messages that carry an event.
type place struct {
	session, seq int64
	part, parts  int
}

// placeColumns are read from a table o, into place.fields.
const placeColumns = `o.session, o.seq, o.part, o.parts`

func (p *place) fields() []any {
	return []any{&p.session, &p.seq, &p.part, &p.parts}
}

// A row is the first of a session's rows in the outbox.
type row struct {
	place
	attempts, sending int
}

// KeepSending sends the outbox until ctx ends, and then waits for the requests
// on their way. Every node may run it.
func (s *Service) KeepSending(ctx context.Context) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	var senders sync.WaitGroup
	defer senders.Wait()
	busy := map[int64]bool{}
	finished := make(chan int64, maxSenders)
	for {
		select {
		case <-ctx.Done():
			return
		case id := <-finished:
			delete(busy, id)
			for len(finished) > 0 {
				delete(busy, <-finished)
			}
		case <-ticker.C:
		case <-s.ready:
		case <-s.Sessions.Outgoing():
		}
		rows, _ := s.due(ctx) // the log reports an outage
		for _, r := range rows {
			if busy[r.session] || len(busy) == maxSenders {
				continue
			}
			busy[r.session] = true
			senders.Go(func() {
				d := &dispatch{Service: s, row: r}
				err := s.contain(func() error { return d.step(context.WithoutCancel(ctx)) })
				if err != nil && !fault.Is(err, fault.NotFound) {
					s.Logger.Warn("a step of the outbox failed, and will be taken up again", "agent", d.key.Agent, "error", err)
					time.Sleep(pollInterval)
				}
				finished <- r.session
			})
		}
	}
}

func (s *Service) due(ctx context.Context) (rows []row, err error) {
	query := `SELECT ` + placeColumns + `, o.attempts, o.sending FROM outbox o
		WHERE o.due_at <= ` + s.db.Now() + `
		AND NOT EXISTS (SELECT 1 FROM outbox earlier WHERE earlier.session = o.session AND earlier.seq < o.seq)
		ORDER BY o.due_at LIMIT $1`
	err = s.db.Rows(ctx, query, []any{2 * maxSenders}, func(result *sql.Rows) error {
		var r row
		err := result.Scan(append(r.fields(), &r.attempts, &r.sending)...)
		if err == nil {
			rows = append(rows, r)
		}
		return err
	})
	return rows, err
}

// move replaces a row, if it is still as this node saw it, and makes it due
// after a wait. Of several nodes that make the same move, one succeeds.
func (s *Service) move(ctx context.Context, from, to row, wait time.Duration) (bool, error) {
	changed, err := s.db.Exec(ctx, `UPDATE outbox SET part = $6, parts = $7, attempts = $8, sending = $9, due_at = `+s.db.Now()+` + $10
		WHERE session = $1 AND seq = $2 AND part = $3 AND attempts = $4 AND sending = $5`,
		from.session, from.seq, from.part, from.attempts, from.sending, to.part, to.parts, to.attempts, to.sending, wait.Milliseconds())
	return changed > 0, err
}

func (r row) next() row {
	r.part = r.part + 1
	r.attempts = 0
	r.sending = 0
	return r
}

func (s *Service) remove(ctx context.Context, r row) error {
	_, err := s.db.Exec(ctx, `DELETE FROM outbox WHERE session = $1 AND seq = $2`, r.session, r.seq)
	return err
}

// release ends the wait of whatever follows a message.
func (s *Service) release(ctx context.Context, p place) error {
	_, err := s.db.Exec(ctx, `UPDATE outbox SET due_at = 0 WHERE session = $1 AND seq = $2 AND part = $3 AND attempts = 0 AND sending = 0`, p.session, p.seq, p.part+1)
	select {
	case s.ready <- struct{}{}:
	default:
	}
	return err
}

// Depth counts the events, on all nodes, that have yet to be sent whole.
func (s *Service) Depth(ctx context.Context) (depth float64, err error) {
	_, err = s.db.Row(ctx, `SELECT COUNT(*) FROM outbox WHERE part <= parts`, nil, &depth)
	return depth, err
}
