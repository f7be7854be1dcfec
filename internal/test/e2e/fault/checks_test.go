//go:build unix

package fault

import (
	"slices"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

func endsTurn(event gt.JSON) bool {
	switch event.Type() {
	case "error", "turn_ended":
		return true
	case "agent_message":
		return event.Text("data.outcome") != "failed"
	}
	return false
}

// crashesBefore counts the attempts before a turn_started that ended with no handover.
func crashesBefore(started gt.JSON) int {
	return started.Int("data.attempt") - 1 - started.Int("data.handovers")
}

// checkMessages holds that each acknowledged message is in the log once, that
// turns run one at a time, and that each message got an answer or an error.
func (u *user) checkMessages(log []gt.JSON, total tally) {
	stored := map[string]int{}
	var running gt.JSON
	lastMessage := 0
	answered := 0
	for i, event := range log {
		fail := func(why string) { u.t.Errorf("%s: %s: %s", u.session, why, event) }
		if event.Int("seq") != i+1 {
			fail("a gap")
		}
		switch attempt := event.Int("data.attempt"); {
		case event.Type() == "user_message":
			lastMessage = i + 1
			stored[event.Text("data.mid")]++
			if stored[event.Text("data.mid")] > 1 {
				total[messagesDuplicated]++
				fail("stored twice")
			}
		case event.Type() == "turn_started":
			isNextAttempt := attempt == running.Int("data.attempt")+1
			changedTurn := attempt > 1 && event.Text("data.turnId") != running.Text("data.turnId")
			if crashesBefore(event) >= 3 || !isNextAttempt || changedTurn {
				fail("started during " + string(running))
			}
			running = event
			if attempt > 1 {
				total[turnsResumed]++
			}
		case endsTurn(event):
			if event.Text("data.turnId") != running.Text("data.turnId") || event.Type() == "turn_ended" && running.Int("data.through") > 0 {
				fail("no answer to " + string(running))
			}
			if event.Type() == "error" {
				total[turnsGivenUp]++
				if crashesBefore(running) < 2 {
					fail("failed before its third crash")
				}
			}
			total[turnsEnded]++
			answered = max(answered, running.Int("data.through"))
			running = ""
		}
	}
	total[messagesUnanswered] += len(gt.OfType(log[min(answered, len(log)):], "user_message"))
	if answered < lastMessage || running != "" {
		u.t.Errorf("%s: the last message is event %d, the answers reach %d, and %q is running", u.session, lastMessage, answered, running)
	}
	for _, mid := range u.sent {
		total[messagesAcknowledged]++
		if stored[mid] == 0 {
			total[messagesLost]++
			u.t.Errorf("%s: %s was acknowledged and is lost", u.session, mid)
		}
	}
}

// checkWrites holds that each call has one result, that only confirmed ones were
// sent, and none twice. It removes the session's calls from u.refunds.
func (u *user) checkWrites(log []gt.JSON, total tally) {
	byCall := map[string][]gt.JSON{}
	for _, event := range log {
		if id := event.Text("data.callId"); id != "" {
			byCall[id] = append(byCall[id], event)
		}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	for id, events := range byCall {
		sent := u.refunds[id]
		status := events[len(events)-1].Text("data.status")
		delete(u.refunds, id)
		total["writes "+status]++
		if sent > 1 {
			total[writesRepeated]++
		}
		_, confirmed := u.confirmed.Load(id)
		ran := slices.Equal(gt.Types(events), []string{"tool_call", "review_request", "review_decision", "tool_started", "tool_result"})
		switch {
		case ran && status == "ok" && sent == 1:
		case ran && status == "unknown" && sent <= 1:
		case len(events) == 2 && status == "cancelled" && sent == 0 && !confirmed: // its node died before the review
		default:
			u.t.Errorf("%s: sent %d times: %v", u.session, sent, events)
		}
	}
}

// check holds that each event the watcher saw is the log's own. Their order was
// checked as they came.
func (w *watcher) check(logs map[string][]gt.JSON, total tally) {
	total[eventsWatched] += len(w.seen)
	for _, frame := range w.seen {
		log := logs[frame.Text("sessionId")]
		seq := frame.Int("event.seq")
		if seq > len(log) || log[seq-1] != frame.Get("event") {
			total[eventsNotInLog]++
			w.t.Errorf("the watcher of %q saw what the log lacks: %s", w.session, frame)
		}
	}
	if w.session != "" && len(w.seen) != len(logs[w.session]) {
		w.t.Errorf("the watcher of %s saw %d events, of %d", w.session, len(w.seen), len(logs[w.session]))
	}
}
