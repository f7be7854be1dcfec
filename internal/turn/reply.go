package turn

import (
	"context"
	"time"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/sanitize"
)

// A replyWriter builds the turn's reply from the model's tokens and from fixed texts.
type replyWriter struct {
	journal       journal
	interval      time.Duration
	maxModelBytes int
	setup         *setup
	recorder      *recorder
	urls          *groundedURLs

	// output is nil until open is called.
	output    *output
	modelName string
	// uncommitted is what has been said since the last tool call. It is stored with the
	// next one, so that another attempt at the turn can show it again.
	uncommitted []session.Utterance
	// answered means that the model has been asked for the turn's reply.
	answered   bool
	modelBytes int
}

// open starts the reply. A later attempt at a turn begins with what the earlier ones committed.
func (w *replyWriter) open(modelName string, abort context.CancelCauseFunc) {
	w.modelName = modelName
	w.output = &output{
		interval: w.interval,
		abort:    abort,
		publish:  w.publisher(),
		turn:     w.newTurn(),
	}

	s := w.setup
	if s.turn.Attempt == 1 {
		return
	}
	for _, entry := range w.recorder.window {
		call, isCall := entry.Payload.(*session.ToolCall)
		if !isCall || call.TurnID != s.turn.ID {
			continue
		}
		for _, utterance := range call.Said {
			w.show(utterance)
		}
	}
}

func (w *replyWriter) policy() sanitize.Policy {
	s := w.setup
	return sanitize.Policy{
		Channel:     s.channel,
		Grounded:    w.urls.contains,
		AllowedURLs: s.agent.AllowedURLs,
		AnyURL:      s.agent.URLPolicy != agent.URLsGrounded,
		Fallback:    s.agent.FallbackMessage,
	}
}

func (w *replyWriter) newTurn() *sanitize.Turn {
	s := w.setup
	return sanitize.NewTurn(w.policy(), sanitize.TurnOptions{
		ID:      s.turn.ID,
		ModelID: w.modelName,
		TS:      s.began.Unix(),
		Plain:   s.plain,
	})
}

// publisher returns the function that sends a snapshot to the session's clients.
func (w *replyWriter) publisher() func(snapshot []byte) {
	if w.recorder.session.TakenBy != "" {
		return func([]byte) {} // a person has the chat, so the bot shows nothing
	}
	if w.setup.plain {
		label := plainLabel + w.setup.turn.ID
		return func(snapshot []byte) { w.journal.publish(label, snapshot) }
	}
	labels := newFrameLabels(w.setup.turn.ID)
	// The output calls this under its lock, so it may be read.
	return func(snapshot []byte) { w.journal.publish(labels.of(w.output), snapshot) }
}

// show adds a whole utterance to the output.
func (w *replyWriter) show(utterance session.Utterance) {
	if utterance.Fixed {
		w.output.edit(func(t *sanitize.Turn) { t.Say(utterance.Text) })
		return
	}
	w.answered = true
	w.output.write(utterance.Text)
	w.output.endModelText()
}

// say adds a text that no model wrote.
func (w *replyWriter) say(text string) {
	if text == "" {
		return
	}
	utterance := session.Utterance{Text: text, Fixed: true}
	w.uncommitted = append(w.uncommitted, utterance)
	w.show(utterance)
}

// writeToken adds a token from the model. Past the limit, it aborts the run and returns false.
func (w *replyWriter) writeToken(token string) bool {
	w.modelBytes += len(token)
	if w.overLimit() {
		w.output.abort(fault.New(fault.ModelError, "the model wrote more than limits.modelOutputBytes (%d bytes)", w.maxModelBytes))
		return false
	}
	w.output.write(token)
	return true
}

func (w *replyWriter) overLimit() bool {
	return w.maxModelBytes > 0 && w.modelBytes > w.maxModelBytes
}

// keepModelText keeps the text of one model reply, which writeToken has already shown.
func (w *replyWriter) keepModelText(text string) {
	if text != "" {
		w.uncommitted = append(w.uncommitted, session.Utterance{Text: text})
	}
}

// takeUncommitted returns what has been said since the last call of it.
func (w *replyWriter) takeUncommitted() []session.Utterance {
	said := w.uncommitted
	w.uncommitted = nil
	return said
}

// close ends the reply. It returns the final snapshot, or nil if there is nothing to
// show, and what the sanitizer dropped.
func (w *replyWriter) close(failed, awaitsReview bool) ([]byte, []sanitize.Drop) {
	return w.output.close(func(t *sanitize.Turn) {
		switch {
		case failed:
			t.Abort()
		case awaitsReview:
			t.Break()
			if t.Empty() {
				t.Say(w.setup.agent.ReviewNotice)
			}
			t.Finish()
		case w.answered:
			t.Finish()
		default:
			t.Abort() // Finish would add the fallback message to an empty reply
		}
	})
}

// timeToFirstSnapshot returns false if no snapshot was published.
func (w *replyWriter) timeToFirstSnapshot() (time.Duration, bool) {
	if w.output == nil || w.output.firstAt.IsZero() {
		return 0, false
	}
	return w.output.firstAt.Sub(w.setup.began), true
}
