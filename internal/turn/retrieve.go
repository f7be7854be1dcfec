package turn

import (
	"context"
	"slices"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/knowledge"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn/prompt"
	"github.com/turnway/turnway/sanitize"
)

// A retriever searches the agent's knowledge, at most once in a turn.
type retriever struct {
	knowledge *knowledge.Base
	telemetry *telemetry.Telemetry
	setup     *setup
	recorder  *recorder
	report    *report
	urls      *groundedURLs

	searched bool
	passages []knowledge.Passage
}

// retrieve returns the passages that match what the user has just said. A search that
// fails is noted, and the turn goes on without it.
func (r *retriever) retrieve(ctx context.Context) []knowledge.Passage {
	if r.searched || r.setup.overrides.Whole || r.setup.turn.Input.Trigger != "" {
		return r.passages
	}
	r.searched = true

	question, firstSeq := latestQuestion(r.recorder.window, r.setup.turn.Through)
	traced, span := r.telemetry.Retrieval(ctx)
	passages, err := r.knowledge.Search(traced, knowledge.Query{
		AgentID:   r.setup.agent.ID,
		Text:      question,
		Documents: r.recorder.session.Retrieval.Documents,
		Dialogue: func(yield func(knowledge.Remark) bool) {
			yieldDialogue(r.setup.history(r.recorder.window), firstSeq, yield)
		},
	})
	span.End(spanErrorType(ctx, err))
	if err != nil {
		r.report.note(err)
	}

	r.passages = passages
	for _, source := range r.sources() {
		r.urls.add(source.URLs)
	}
	return passages
}

// sources describes the passages that were found, for the turn's message.
func (r *retriever) sources() []session.Source {
	var sources []session.Source
	for _, p := range r.passages {
		sources = append(sources, session.Source{
			DocumentID: p.DocumentID,
			Document:   p.Document,
			Library:    p.Library,
			Title:      p.Title,
			URL:        p.URL,
			Score:      p.Score,
			URLs:       sanitize.URLs(p.URL + "\n" + p.Text),
		})
	}
	return sources
}

// latestQuestion joins the user's messages that a turn answers, and returns the seq of
// the first. through is the seq of the last event that the turn answers.
func latestQuestion(window []session.Entry, through int64) (text string, firstSeq int64) {
	for _, entry := range slices.Backward(window) {
		switch event := entry.Payload.(type) {
		case *session.UserMessage:
			if entry.Seq <= through {
				text = event.Text + "\n" + text
				firstSeq = entry.Seq
			}
		case *session.TurnStarted:
			if text != "" {
				return text, firstSeq
			}
		}
	}
	return text, firstSeq
}

// yieldDialogue yields what was said before the user's message at seq, the latest first.
func yieldDialogue(history prompt.History, seq int64, yield func(knowledge.Remark) bool) {
	sawReply := false // only the latest reply is worth decoding
	for _, entry := range slices.Backward(history.Window) {
		var remark knowledge.Remark
		switch event := entry.Payload.(type) {
		case *session.UserMessage:
			if entry.Seq < seq {
				remark = knowledge.Remark{Text: event.Text, FromUser: true}
			}
		case *session.HumanMessage:
			remark.Text = event.Text
		case *session.AgentMessage:
			if !sawReply {
				remark.Text = prompt.Markdown(prompt.ItemsOf(event.Props()))
			}
			sawReply = true
		}
		if remark.Text != "" && !yield(remark) {
			return
		}
	}
	for _, message := range slices.Backward(history.Earlier) {
		if !yield(knowledge.Remark{Text: message.Text, FromUser: message.Role == model.RoleUser}) {
			return
		}
	}
}
