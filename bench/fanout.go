package main

import (
	"fmt"
	"time"

	"github.com/turnway/turnway/bench/internal/client"
	"github.com/turnway/turnway/bench/internal/mock"
	"github.com/turnway/turnway/bench/internal/report"
)

// settleTime lets a server finish with what came before a measurement.
const settleTime = 300 * time.Millisecond

var watchedReply = mock.Marked(watchedPieces, watchedPieceBytes)

// An audience is some sessions, the watchers of each, and the time between its snapshots.
type audience struct {
	sessions int
	watchers int
	gap      time.Duration
}

func (a audience) tenth() audience {
	if a.sessions > a.watchers {
		a.sessions /= 10
	} else {
		a.watchers /= 10
	}
	return a
}

// A tally is what one watcher got while the meter ran.
type tally struct {
	deliveries int
	bytes      int
	delays     []time.Duration
}

// A broadcast is one reply in every session. Its first piece and its end are
// outside the measurement, which so holds live frames and nothing else.
type broadcast struct {
	scripts []*mock.Script
	// Each watcher counts these down: at the first piece, at the last, and at the stored message.
	joined   *latch
	caughtUp *latch
	checked  *latch
	// These are closed to release the measured pieces, and then the reply's end.
	begin chan struct{}
	end   chan struct{}
	began time.Time
}

func (a audience) fanOut(t *trial) (report.Sample, error) {
	var tape *watchTape
	var err error
	if !t.isTurnway() {
		tape, err = t.watchTape()
		if err != nil {
			return nil, err
		}
	}

	if err := t.startCluster(); err != nil {
		return nil, err
	}
	sessions, err := t.openSessions(a.sessions)
	if err != nil {
		return nil, err
	}

	n := a.sessions * a.watchers
	b := &broadcast{
		joined:   newLatch(n),
		caughtUp: newLatch(n),
		checked:  newLatch(n),
		begin:    make(chan struct{}),
		end:      make(chan struct{}),
	}
	for i, session := range sessions {
		offset := a.gap * time.Duration(i) / time.Duration(a.sessions)
		script := &mock.Script{Pieces: watchedReply.Pieces, Wait: b.schedule(t, offset, a.gap)}
		if tape != nil {
			script.Pieces = tape.lines
			script.Edit = func(frame []byte) []byte { return tape.rename(frame, session) }
		}
		b.scripts = append(b.scripts, script)
	}

	tallies := make([]tally, n)
	err = t.watchAll(sessions, n, func(i int, w *client.Watcher) error {
		return b.follow(w, b.scripts[i%a.sessions], &tallies[i])
	})
	if err != nil {
		return nil, err
	}
	err = t.each(a.sessions, setUpConcurrency, func(i int) error { return t.startReply(sessions[i], b.scripts[i]) })
	if err != nil {
		return nil, err
	}
	if err := t.await(b.joined.open); err != nil {
		return nil, err
	}

	t.sleep(settleTime)
	u, err := t.meter(a.gap*(watchedPieces-1), func() error {
		b.began = time.Now()
		close(b.begin)
		return t.await(b.caughtUp.open)
	})
	if err != nil {
		return nil, err
	}

	close(b.end)
	if err := t.await(b.checked.open); err != nil {
		return nil, err
	}
	return t.deliverySample(u, tallies), nil
}

// schedule returns the Wait of a session whose pieces come offset into each gap.
func (b *broadcast) schedule(t *trial, offset, gap time.Duration) func(int) {
	return func(piece int) {
		switch {
		case piece == watchedPieces:
			_ = t.await(b.end) // nobody reads the reply of a failed trial
		case piece > 0 && t.await(b.begin) == nil:
			time.Sleep(time.Until(b.began.Add(offset + gap*time.Duration(piece-1))))
		}
	}
}

// follow charges a piece whose frame was skipped with the wait for the frame that overtook it.
func (b *broadcast) follow(w *client.Watcher, script *mock.Script, got *tally) error {
	got.delays = make([]time.Duration, 0, watchedPieces)
	shown := -1
	for {
		frame, err := w.Next()
		if err != nil {
			return err
		}
		now := mock.Now()
		mark, ok := mock.LastMark(frame)
		switch {
		case client.IsFinal(frame):
			if shown != watchedPieces-1 {
				return fmt.Errorf("the reply in %s ended after piece %d: %.300s", w.Session, shown, frame)
			}
			if err := w.CheckFinal(frame, watchedReply); err != nil {
				return err
			}
			b.checked.countDown()
			return nil
		case !ok || mark == shown:
			continue
		case mark < shown:
			return fmt.Errorf("a watcher of %s got snapshot %d after %d", w.Session, mark, shown)
		case shown < 0:
			b.joined.countDown()
		default:
			got.deliveries++
			got.bytes += len(frame)
			for piece := shown + 1; piece <= mark; piece++ {
				got.delays = append(got.delays, now-script.Sent(piece))
			}
		}
		shown = mark
		if shown == watchedPieces-1 {
			b.caughtUp.countDown()
		}
	}
}

func (t *trial) deliverySample(u usage, tallies []tally) report.Sample {
	var all tally
	for _, got := range tallies {
		all.deliveries += got.deliveries
		all.bytes += got.bytes
		all.delays = append(all.delays, got.delays...)
	}

	s := u.sample()
	n := all.deliveries
	s[cpuPerDelivery] = per(u.cpu, n, time.Microsecond)
	s[edgePerDelivery] = per(u.edge, n, time.Microsecond)
	s[redisPerDelivery] = per(u.redis, n, time.Microsecond)
	if t.database != nil {
		s[postgresPerDelivery] = per(u.postgres, n, time.Microsecond)
	}
	s[deliveries] = float64(n)
	s[bytesPerDelivery] = float64(all.bytes) / float64(n)
	s[deliveryP50] = percentile(all.delays, 50)
	s[deliveryP99] = percentile(all.delays, 99)
	return s
}
