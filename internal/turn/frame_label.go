package turn

import (
	"math"
	"strconv"
	"strings"

	"github.com/turnway/turnway/internal/base/settled"
	"github.com/turnway/turnway/stream"
)

// A live frame's label is one of these prefixes, followed by its turn's id.
const (
	uiLabel    = "u"
	plainLabel = "p"
	// settledLabel replaces uiLabel on a snapshot that is settled. If only its first
	// messages are, the label ends with a space and their number.
	settledLabel = "s"
)

// Describe returns the turn whose snapshot a live frame is, and whether that turn is
// plain Markdown: one text message that only grows.
func Describe(f *stream.Frame) (turnID string, plain bool) {
	turnID, _, _ = strings.Cut(f.Label[1:], " ")
	return turnID, f.Label[:1] == plainLabel
}

// Settled returns how many of a live frame's messages are settled, or math.MaxInt for all. Later
// snapshots of the same attempt will only add to those. Package settled has the exact promise.
func Settled(f *stream.Frame) (messages int) {
	_, count, isPartial := strings.Cut(f.Label, " ")
	switch {
	case f.Label[:1] == uiLabel:
		return 0
	case isPartial:
		messages, _ = strconv.Atoi(count)
		return messages
	}
	return math.MaxInt
}

// frameLabels holds the labels of a turn of UI messages, so that a snapshot does not build its own.
type frameLabels struct{ ui, settled string }

func newFrameLabels(turnID string) frameLabels {
	return frameLabels{ui: uiLabel + turnID, settled: settledLabel + turnID}
}

// of returns the label of the output's snapshot. It needs that output's lock.
func (l frameLabels) of(o *output) string {
	switch {
	case o.held != nil:
		return l.settled + " " + strconv.Itoa(*o.held)
	case settled.Turn(o.turn):
		return l.settled
	}
	return l.ui
}
