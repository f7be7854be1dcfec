package main

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/turnway/turnway/bench/internal/client"
	"github.com/turnway/turnway/bench/internal/mock"
	"github.com/turnway/turnway/bench/internal/report"
)

const (
	warmUpTurns = 20
	// arrivalTime spreads the starts of the stream row, so that its tokens do not come in step.
	arrivalTime = time.Second
	// maxTurnRate and maxWholeTurns bound the loads that are set by a server's speed.
	maxTurnRate   = 1000
	maxWholeTurns = 20_000
	wholeClients  = 64
	// historyReplyBytes keeps a long session's turns small, so that any cost of its length shows.
	historyReplyBytes = 200
)

var (
	streamedReply = mock.Tokens(replyBytes)
	wholeReply    = streamedReply.Whole()
	sessionCount  atomic.Int64
)

// newSession returns an unused id. All have one length, and so have their frames.
func newSession() string { return fmt.Sprintf("session-%08d", sessionCount.Add(1)) }

// A turnResult is what the client measured of one turn.
type turnResult struct {
	client.Outcome
	// firstDelay is from the model's first visible token to the client's first frame.
	firstDelay time.Duration
}

// play runs a turn whose tokens come gap apart, in a new session unless it names one.
func (t *trial) play(turn client.Turn, gap time.Duration) (turnResult, error) {
	script := &mock.Script{Pieces: turn.Want.Pieces, Wait: mock.Every(gap)}
	turn.Prompt = t.model.Add(script)
	if turn.Session == "" {
		turn.Session = newSession()
	}
	outcome, err := turn.Run(t.ctx, t.nodes[0].address)
	firstDelay := outcome.FirstFrame - script.Sent(turn.Want.FirstVisible)
	return turnResult{Outcome: outcome, firstDelay: firstDelay}, err
}

// startWarm starts a single node and plays some fast turns, for Node's compiler and everyone's pools.
func (t *trial) startWarm(reply *mock.Reply) error {
	if err := t.startSingle(reply); err != nil {
		return err
	}
	return t.each(warmUpTurns, warmUpTurns, func(int) error {
		_, err := t.play(client.Turn{Want: reply}, tokenGap/10)
		return err
	})
}

// arrive starts streamed turns on a schedule, however the server is coping, and waits for them all.
func (t *trial) arrive(turns []turnResult, over time.Duration) error {
	start := time.Now()
	return t.each(len(turns), len(turns), func(i int) (err error) {
		t.sleep(time.Until(start.Add(over * time.Duration(i) / time.Duration(len(turns)))))
		turns[i], err = t.play(client.Turn{Want: streamedReply}, tokenGap)
		return err
	})
}

func addFirstDelays(s report.Sample, turns []turnResult) {
	delays := make([]time.Duration, len(turns))
	for i, turn := range turns {
		delays[i] = turn.firstDelay
	}
	s[firstP50] = percentile(delays, 50)
	s[firstP99] = percentile(delays, 99)
}

func streams(n int) measure {
	return func(t *trial) (report.Sample, error) {
		if err := t.startWarm(streamedReply); err != nil {
			return nil, err
		}
		turns := make([]turnResult, n)
		u, err := t.meter(arrivalTime+replyTime, func() error { return t.arrive(turns, arrivalTime) })
		if err != nil {
			return nil, err
		}
		if t.server == turnway {
			t.turnCosts = append(t.turnCosts, u.cpu/time.Duration(n))
		}

		s := u.sample()
		s[cpuPerTurn] = per(u.cpu, n, time.Millisecond)
		addFirstDelays(s, turns)
		for _, turn := range turns {
			s[framesPerTurn] += float64(turn.Frames) / float64(n)
			s[bytesPerTurn] += float64(turn.Bytes) / 1000 / float64(n)
		}
		return s, nil
	}
}

// halfCapacity takes as Turnway's capacity the turns that fill half of the
// machine's cores, since the generator needs the others.
func halfCapacity(size sizes) measure {
	return func(t *trial) (report.Sample, error) {
		if len(t.turnCosts) == 0 {
			if _, err := t.try(t.ctx, "", turnway, streams(size.streams)); err != nil {
				return nil, err
			}
		}
		capacity := float64(runtime.NumCPU()) / 2 / report.Percentile(t.turnCosts, 50).Seconds()
		rate := min(capacity/2, maxTurnRate)

		if err := t.startWarm(streamedReply); err != nil {
			return nil, err
		}
		// The load is whole only once the first turns are ending.
		buildUp := int(rate * replyTime.Seconds())
		turns := make([]turnResult, buildUp+1+int(rate*size.steady.Seconds()))
		ended := make(chan struct{})
		t.background(func() error {
			defer close(ended)
			return t.arrive(turns, replyTime+size.steady)
		})

		t.sleep(replyTime)
		u, err := t.meter(size.steady, func() error {
			t.sleep(size.steady)
			return nil
		})
		if err != nil {
			return nil, err
		}
		if err := t.await(ended); err != nil {
			return nil, err
		}

		s := u.sample()
		s[turnsPerSecond] = rate
		addFirstDelays(s, turns[buildUp:])
		return s, nil
	}
}

func wholeReplies(duration time.Duration) measure {
	return func(t *trial) (report.Sample, error) {
		if err := t.startWarm(wholeReply); err != nil {
			return nil, err
		}

		var done atomic.Int64
		load := func(d time.Duration) error {
			done.Store(0)
			end := time.Now().Add(d)
			return t.each(maxWholeTurns, wholeClients, func(int) (err error) {
				if time.Now().Before(end) {
					_, err = t.play(client.Turn{Want: wholeReply}, 0)
					done.Add(1)
				}
				return err
			})
		}

		if err := load(duration / 8); err != nil {
			return nil, err
		}
		u, err := t.meter(duration, func() error { return load(duration) })
		if err != nil {
			return nil, err
		}

		s := u.sample()
		n := int(done.Load())
		s[cpuPerTurn] = per(u.cpu, n, time.Millisecond)
		s[turnsPerCore] = float64(n) / u.cpu.Seconds()
		s[turnsPerSecond] = float64(n) / u.elapsed.Seconds()
		if t.database != nil {
			s[postgresPerTurn] = per(u.postgres, n, time.Millisecond)
		}
		return s, nil
	}
}

func wireBytes(t *trial) (report.Sample, error) {
	if err := t.startSingle(nil); err != nil {
		return nil, err
	}
	long := mock.Tokens(longReplyBytes)
	turns := []client.Turn{{Want: long}, {Want: streamedReply}, {Want: streamedReply, Patches: true}}
	gaps := []time.Duration{longReplyTime / time.Duration(len(long.Pieces)), tokenGap, tokenGap}
	results := make([]turnResult, len(turns))
	err := t.each(len(turns), len(turns), func(i int) (err error) {
		results[i], err = t.play(turns[i], gaps[i])
		return err
	})
	return report.Sample{
		longWire:     float64(results[0].Bytes) / 1000,
		snapshotWire: float64(results[1].FrameBytes) / 1000,
		patchWire:    float64(results[2].FrameBytes) / 1000,
	}, err
}

func longSession(lengths []int, measured int) measure {
	return func(t *trial) (report.Sample, error) {
		if err := t.startSingle(nil); err != nil {
			return nil, err
		}
		turn := client.Turn{Session: newSession(), Want: mock.Tokens(historyReplyBytes).Whole()}
		length := 0
		grow := func(n int) error {
			length += n
			return t.each(n, 1, func(int) error {
				_, err := t.play(turn, 0)
				return err
			})
		}

		s := report.Sample{}
		for _, at := range lengths {
			if err := grow(at - length); err != nil {
				return nil, err
			}
			u, err := t.meter(time.Second, func() error { return grow(measured) })
			if err != nil {
				return nil, err
			}
			s[cpuAtHistory(at)] = per(u.cpu, measured, time.Millisecond)
		}
		return s, nil
	}
}
