package follow

import (
	"bytes"

	"github.com/bytedance/sonic"

	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/stream"
)

// The functions here make the Encoder's arguments, and leave out what the caller may not see.

func (f *Follower) hasVisitorView() bool { return f.rights.View == session.VisitorView }

func (f *Follower) history() History {
	history := History{Seq: f.session.Head.Seq, entries: f.window, rights: f.rights}
	if len(f.window) > 0 && !f.editor.Unrecorded {
		history.Seq = f.window[len(f.window)-1].Seq
	}
	return history
}

func (f *Follower) appends() bool { return f.delivery != Replacing }

// sendFrame gives the Encoder what is new in a live frame.
func (f *Follower) sendFrame(frame *stream.Frame) error {
	turnID, plain := turn.Describe(frame)
	switch {
	case turnID != f.turnID:
	case f.delivery == Replacing:
		f.sendOutput(frame.Data, plain)
	case f.delivery == Appending && turn.Settled(frame) > 0:
		f.awaitRoom(len(frame.Data))
		return f.appended.advance(f.encoder, f.turnID, frame.Data, turn.Settled(frame))
	}
	return nil
}

// sendStored gives the Encoder the rest of the reply.
func (f *Follower) sendStored(message *session.AgentMessage) error {
	if !f.appends() {
		f.sendOutput(message.Turn, !message.UIEngine)
		return nil
	}
	f.awaitRoom(len(message.Turn))
	return f.appended.finish(f.encoder, f.turnID, message.Turn)
}

// sendOutput gives the Encoder what is new in a snapshot of the turn.
func (f *Follower) sendOutput(snapshot []byte, plain bool) {
	if bytes.Equal(snapshot, f.snapshot) {
		return
	}
	f.awaitRoom(len(snapshot))
	if plain {
		text := plainText(snapshot)
		if len(text) <= f.textBytes {
			return
		}
		f.encoder.Text(Text{TurnID: f.turnID, Delta: text[f.textBytes:]})
		f.textBytes = len(text)
	} else {
		f.encoder.Snapshot(Snapshot{TurnID: f.turnID, JSON: snapshot, Previous: f.snapshot})
	}
	f.snapshot = snapshot
}

// plainText returns the one message of a plain turn's snapshot.
func plainText(snapshot []byte) string {
	node, _ := sonic.Get(snapshot, "messages", 0, "item", "payload", "message")
	text, _ := node.StrictString() // "" if the turn is still empty
	return text
}

func (f *Follower) sendDiagnostics(dropped []sanitize.Drop, notes []string) {
	if f.rights.View != session.EditorView {
		return
	}
	for _, drop := range dropped {
		f.encoder.Event(Dropped{Rule: drop.Rule, Path: drop.Path})
	}
	for _, note := range notes {
		f.encoder.Event(Note{Message: note})
	}
}

// endTurn is end for a request that has followed the log. It fails if the client holds
// a part of a reply that was not stored.
func (f *Follower) endTurn() error {
	if err := f.appended.checkStored(f.state.TakenBy != ""); err != nil {
		return err
	}
	f.end()
	return nil
}

// end gives the Encoder the turn's reviews, and then the Result.
func (f *Follower) end() {
	f.ended = true
	for _, request := range f.reviews {
		f.sendReview(request)
	}

	result := Result{
		History: f.history(),
		TurnID:  f.turnID,
		Outcome: f.report.Outcome,
		Usage: Usage{
			Model:        f.report.Model,
			InputTokens:  f.report.InputTokens,
			OutputTokens: f.report.OutputTokens,
			CachedTokens: f.report.CachedTokens,
		},
		Sources:        withoutURLs(f.sources),
		SessionID:      f.session.Head.Session,
		State:          f.state.Status(),
		HandledBy:      f.state.HandledBy(),
		PendingReviews: f.state.OpenReviews(),
		Preview:        f.state.Kind == session.KindPreview,
	}
	if !f.hasVisitorView() {
		result.Nodes = f.report.Nodes
	}
	if f.appends() {
		result.Decidable = f.decidableIn(&f.state)
	}
	f.awaitRoom(sizeOf(f.window))
	f.encoder.End(result)
}

// withoutURLs copies sources without the URLs in their passages, which serve only grounding.
func withoutURLs(sources []session.Source) []session.Source {
	copies := make([]session.Source, len(sources))
	for i, source := range sources {
		source.URLs = nil
		copies[i] = source
	}
	return copies
}
