package turn

import (
	"slices"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/knowledge"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn/prompt"
	"github.com/turnway/turnway/sanitize"
)

// retrieve searches the agent's knowledge, once in a turn, for what the user has just said.
func (r *run) retrieve() []knowledge.Passage {
	if r.searched || r.overrides.Whole || r.turn.Input.Trigger != "" {
		return r.passages
	}
	r.searched = true
	question, from := r.question()
	ctx, span := r.Telemetry.Retrieval(r.ctx)
	passages, err := r.Knowledge.Search(ctx, knowledge.Query{
		AgentID:   r.agent.ID,
		Text:      question,
		Dialogue:  func(yield func(knowledge.Remark) bool) { r.remarksBefore(from, yield) },
		Documents: r.session.Retrieval.Documents,
	})
	span.End(r.failureOf(err))
	if err != nil {
		r.note(err)
	}
	r.passages = passages
	for _, source := range r.sources() {
		r.grounds.add(source.URLs)
	}
	return r.passages
}

// question returns the user's messages that the turn answers, and the seq of the first.
func (r *run) question() (text string, from int64) {
	for _, e := range slices.Backward(r.window) {
		switch p := e.Payload.(type) {
		case *session.UserMessage:
			if e.Seq <= r.turn.Through {
				text = p.Text + "\n" + text
				from = e.Seq
			}
		case *session.TurnStarted:
			if text != "" {
				return text, from
			}
		}
	}
	return text, from
}

// remarksBefore yields the dialogue before a user's message, the latest first.
func (r *run) remarksBefore(seq int64, yield func(knowledge.Remark) bool) {
	history := r.history()
	replied := false // only the latest reply is worth decoding
	for _, e := range slices.Backward(history.Window) {
		var remark knowledge.Remark
		switch p := e.Payload.(type) {
		case *session.UserMessage:
			if e.Seq < seq {
				remark = knowledge.Remark{Text: p.Text, FromUser: true}
			}
		case *session.HumanMessage:
			remark.Text = p.Text
		case *session.AgentMessage:
			if !replied {
				remark.Text = prompt.Markdown(prompt.ItemsOf(p.Props()))
			}
			replied = true
		}
		if remark.Text != "" && !yield(remark) {
			return
		}
	}
	for _, m := range slices.Backward(history.Earlier) {
		if !yield(knowledge.Remark{Text: m.Text, FromUser: m.Role == model.RoleUser}) {
			return
		}
	}
}

func (r *run) sources() (sources []session.Source) {
	for _, p := range r.passages {
		sources = append(sources, session.Source{
			DocumentID: p.DocumentID, Document: p.Document, Library: p.Library, Title: p.Title, URL: p.URL, Score: p.Score,
			URLs: sanitize.URLs(p.URL + "\n" + p.Text),
		})
	}
	return sources
}
