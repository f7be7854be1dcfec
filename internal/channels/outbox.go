package channels

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/db"
)

const (
	// maxConcurrentSends bounds the recipients that one node sends to at once.
	maxConcurrentSends = 64
	// pollInterval finds retries, and what other nodes have left.
	pollInterval = 500 * time.Millisecond
	// claimLifetime outlasts a send and the storing of its outcome.
	claimLifetime = sendTimeout + 10*time.Second
	// rejectedWait is the pause after a step that the database rejected. It outlasts a claim.
	rejectedWait = time.Minute
)

// A position identifies one of the messages that carry an event.
type position struct {
	session int64
	seq     int64
	part    int // counts from 1
	parts   int
}

// positionColumns are read from a table o, into position.fields.
const positionColumns = `o.session, o.seq, o.part, o.parts`

func (p *position) fields() []any {
	return []any{&p.session, &p.seq, &p.part, &p.parts}
}

// A row is the first of a session's rows in the outbox.
type row struct {
	position
	attempts int
	// sending is 1 while a node has claimed the row, and 0 otherwise.
	sending int
}

// KeepSending sends the outbox until ctx ends, and then waits for the requests
// on their way. Every node may run it.
func (s *Service) KeepSending(ctx context.Context) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	var senders sync.WaitGroup
	defer senders.Wait()
	busy := map[int64]bool{}
	finished := make(chan int64, maxConcurrentSends)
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
		case <-s.rowDue:
		case <-s.Sessions.Outgoing():
		}

		rows, _ := s.due(ctx) // the log reports an outage
		for _, r := range rows {
			if busy[r.session] || len(busy) == maxConcurrentSends {
				continue
			}
			busy[r.session] = true
			senders.Go(func() {
				s.sendRow(context.WithoutCancel(ctx), r)
				finished <- r.session
			})
		}
	}
}

func (s *Service) sendRow(ctx context.Context, r row) {
	d := &dispatch{Service: s, row: r}
	err := s.catchPanic(func() error { return d.step(ctx) })
	if err == nil || fault.Is(err, fault.NotFound) {
		return
	}
	agentID := ""
	if d.session != nil {
		agentID = d.session.Head.Agent
	}
	if db.IsRejected(err) {
		s.Logger.Error("the database rejected a step of the outbox", "agent", agentID, "error", err)
		err = d.setAside(ctx)
	}
	if err == nil {
		return
	}
	s.Logger.Warn("a step of the outbox failed, and will be taken up again", "agent", agentID, "error", err)
	time.Sleep(pollInterval)
}

// setAside delays a row whose step the database rejects, as only a person can mend that.
// After maxAge it gives the row up.
func (d *dispatch) setAside(ctx context.Context) error {
	loaded := !d.event.Time.IsZero()
	if loaded && time.Since(d.event.Time) > maxAge {
		return d.remove(ctx, d.row)
	}
	update := `UPDATE outbox SET due_at = ` + d.db.Now() + ` + $3 WHERE session = $1 AND seq = $2`
	_, err := d.db.Exec(ctx, update, d.row.session, d.row.seq, rejectedWait.Milliseconds())
	return err
}

func (s *Service) due(ctx context.Context) (rows []row, err error) {
	query := `SELECT ` + positionColumns + `, o.attempts, o.sending FROM outbox o
		WHERE o.due_at <= ` + s.db.Now() + `
		AND NOT EXISTS (SELECT 1 FROM outbox earlier WHERE earlier.session = o.session AND earlier.seq < o.seq)
		ORDER BY o.due_at LIMIT $1`
	err = s.db.Rows(ctx, query, []any{2 * maxConcurrentSends}, func(result *sql.Rows) error {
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
	update := `
		UPDATE outbox SET part = $6, parts = $7, attempts = $8, sending = $9, due_at = ` + s.db.Now() + ` + $10
		WHERE session = $1 AND seq = $2 AND part = $3 AND attempts = $4 AND sending = $5`
	changed, err := s.db.Exec(ctx, update,
		from.session, from.seq, from.part, from.attempts, from.sending,
		to.part, to.parts, to.attempts, to.sending, wait.Milliseconds())
	return changed > 0, err
}

// retry returns the row for another attempt at the same message.
func (r row) retry() row {
	r.attempts++
	r.sending = 0
	return r
}

// next returns the row for the following message.
func (r row) next() row {
	r.part++
	r.attempts = 0
	r.sending = 0
	return r
}

func (s *Service) remove(ctx context.Context, r row) error {
	_, err := s.db.Exec(ctx, `DELETE FROM outbox WHERE session = $1 AND seq = $2`, r.session, r.seq)
	return err
}

// release ends the wait of whatever follows a message.
func (s *Service) release(ctx context.Context, p position) error {
	const update = `UPDATE outbox SET due_at = 0
		WHERE session = $1 AND seq = $2 AND part = $3 AND attempts = 0 AND sending = 0`
	_, err := s.db.Exec(ctx, update, p.session, p.seq, p.part+1)
	select {
	case s.rowDue <- struct{}{}:
	default:
	}
	return err
}

// Depth counts the events, on all nodes, that have yet to be sent whole.
func (s *Service) Depth(ctx context.Context) (depth float64, err error) {
	_, err = s.db.Row(ctx, `SELECT COUNT(*) FROM outbox WHERE part <= parts`, nil, &depth)
	return depth, err
}
