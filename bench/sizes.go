package main

import "time"

// The work that is the same at every size.
const (
	replyBytes     = 2000
	tokenGap       = 10 * time.Millisecond
	replyTime      = replyBytes / 4 * tokenGap
	longReplyBytes = 20_000
	longReplyTime  = 10 * time.Second
	// A watched reply has about the same length, in pieces that each make one frame.
	watchedPieces     = 16
	watchedPieceBytes = 128
	burstEvents       = 50
)

// sizes bound every load, in count and in time.
type sizes struct {
	streams int
	// steady is how long the latency row holds its load, once that has built up.
	steady    time.Duration
	wholeTime time.Duration
	// wide is one session with many watchers, and many the reverse.
	wide          audience
	many          audience
	burstWatchers int
	bursts        int
	idle          int
	// history lists the lengths at which historyTurns turns are measured.
	history      []int
	historyTurns int
}

var full = sizes{
	streams:       100,
	steady:        5 * time.Second,
	wholeTime:     4 * time.Second,
	wide:          audience{sessions: 1, watchers: 5000, gap: 200 * time.Millisecond},
	many:          audience{sessions: 2000, watchers: 2, gap: 400 * time.Millisecond},
	burstWatchers: 1000,
	bursts:        8,
	idle:          10_000,
	history:       []int{200, 2000, 10_000},
	historyTurns:  200,
}

var quick = sizes{
	streams:       30,
	steady:        time.Second,
	wholeTime:     time.Second,
	wide:          audience{sessions: 1, watchers: 1000, gap: 100 * time.Millisecond},
	many:          audience{sessions: 200, watchers: 2, gap: 100 * time.Millisecond},
	burstWatchers: 300,
	bursts:        3,
	idle:          1500,
	history:       []int{200, 600},
	historyTurns:  100,
}
