//go:build unix

package fault

import (
	"fmt"
	"strings"
)

// What a tally counts, besides the faults of each kind. A write is counted under its result's status.
const (
	seedsRun             = "seeds"
	seedsFailed          = "seeds that failed"
	faultsInjected       = "faults"
	messagesAcknowledged = "messages acknowledged"
	messagesLost         = "messages lost"
	messagesDuplicated   = "messages stored twice"
	messagesUnanswered   = "messages left with no answer or error"
	turnsEnded           = "turns"
	turnsResumed         = "turns resumed after a lost lease"
	turnsGivenUp         = "turns given up"
	writesOK             = "writes ok"
	writesUnknown        = "writes unknown"
	writesCancelled      = "writes cancelled"
	writesRepeated       = "writes sent twice"
	writesNotInLog       = "writes sent that no log has"
	eventsWatched        = "events seen by watchers"
	eventsNotInLog       = "events seen that no log has"
)

// A tally says what a run exercised, and what went wrong.
type tally map[string]int

func (t tally) add(other tally) {
	for name, count := range other {
		t[name] += count
	}
}

// String has a line for each count, even one of 0.
func (t tally) String() string {
	var text strings.Builder
	lines := func(indent string, names ...string) {
		for _, name := range names {
			fmt.Fprintf(&text, "%8d %s%s\n", t[name], indent, name)
		}
	}

	lines("", seedsRun, seedsFailed, faultsInjected)
	for _, kind := range faultKinds {
		lines("  ", kind.name)
	}
	lines("", messagesAcknowledged, messagesLost, messagesDuplicated, messagesUnanswered)
	lines("", turnsEnded, turnsResumed, turnsGivenUp)
	lines("", writesOK, writesUnknown, writesCancelled, writesRepeated, writesNotInLog)
	lines("", eventsWatched, eventsNotInLog)
	return text.String()
}
