package main

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/turnway/turnway/bench/internal/client"
	"github.com/turnway/turnway/bench/internal/mock"
	"github.com/turnway/turnway/bench/internal/report"
)

// A sequence is the numbered events that one watcher got.
type sequence struct {
	order []int
	seen  []bool
}

func (s *sequence) add(mark int) error {
	if mark >= len(s.seen) || s.seen[mark] {
		return fmt.Errorf("event %d came twice, or was never sent", mark)
	}
	s.seen[mark] = true
	s.order = append(s.order, mark)
	return nil
}

// A burstRun is what the publisher and the watchers of some bursts share.
type burstRun struct {
	// sent holds the time at which each event was published.
	sent []atomic.Int64
	// delivered holds a latch for each burst, which opens when every watcher has all of it.
	delivered []*latch
}

func newBurstRun(bursts, watchers int) *burstRun {
	run := &burstRun{sent: make([]atomic.Int64, bursts*burstEvents)}
	for range bursts {
		run.delivered = append(run.delivered, newLatch(watchers))
	}
	return run
}

// follow reads every event. The first burst is left out of the tally.
func (r *burstRun) follow(w *client.Watcher, events *sequence, got *tally) error {
	got.delays = make([]time.Duration, 0, len(r.sent))
	events.seen = make([]bool, len(r.sent))
	for len(events.order) < len(r.sent) {
		frame, err := w.Next()
		if err != nil {
			return err
		}
		mark, ok := mock.LastMark(frame)
		if !ok || !bytes.Contains(frame, []byte(eventText)) {
			return fmt.Errorf("unexpected frame %.300s", frame)
		}
		if err := events.add(mark); err != nil {
			return err
		}

		if mark >= burstEvents {
			got.deliveries++
			got.bytes += len(frame)
			got.delays = append(got.delays, mock.Now()-time.Duration(r.sent[mark].Load()))
		}
		if len(events.order)%burstEvents == 0 {
			r.delivered[mark/burstEvents].countDown()
		}
	}
	return nil
}

// bursts posts burstEvents at once, waits until every watcher has them all, and
// repeats. One more burst comes first, to warm up.
func bursts(watchers, count int) measure {
	return func(t *trial) (report.Sample, error) {
		session, publish, err := t.startPublishing()
		if err != nil {
			return nil, err
		}
		run := newBurstRun(count+1, watchers)
		tallies := make([]tally, watchers)
		sequences := make([]sequence, watchers)
		err = t.watchAll([]string{session}, watchers, func(i int, w *client.Watcher) error {
			return run.follow(w, &sequences[i], &tallies[i])
		})
		if err != nil {
			return nil, err
		}

		burst := func(n int) error {
			_ = t.each(burstEvents, burstEvents, func(i int) error { // await returns its error
				run.sent[n*burstEvents+i].Store(int64(mock.Now()))
				return publish(n*burstEvents + i)
			})
			return t.await(run.delivered[n].open)
		}
		if err := burst(0); err != nil {
			return nil, err
		}

		t.sleep(settleTime)
		u, err := t.meter(time.Duration(count)*settleTime, func() error {
			return t.each(count, 1, func(n int) error { return burst(n + 1) })
		})
		if err != nil {
			return nil, err
		}

		if slices.ContainsFunc(sequences, func(s sequence) bool { return !slices.Equal(s.order, sequences[0].order) }) {
			return nil, errors.New("two watchers got the events in different orders")
		}
		return t.deliverySample(u, tallies), nil
	}
}

// startPublishing starts a cluster with one session, and returns the way to put a numbered event in it.
func (t *trial) startPublishing() (session string, publish func(mark int) error, err error) {
	if !t.isTurnway() {
		tape, err := t.watchTape()
		if err != nil {
			return "", nil, err
		}
		publish = func(mark int) error {
			event := bytes.ReplaceAll(tape.event, []byte(mock.Mark(0)), []byte(mock.Mark(mark)))
			return t.post("/publish/"+tape.session, "%s", event)
		}
		return tape.session, publish, t.startCluster()
	}

	if err := t.startCluster(); err != nil {
		return "", nil, err
	}
	sessions, err := t.openSessions(1)
	if err != nil {
		return "", nil, err
	}
	publish = func(mark int) error { return t.say(sessions[0], mark) }
	return sessions[0], publish, t.takeOver(sessions[0])
}
