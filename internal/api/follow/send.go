package follow

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/bytedance/sonic"

	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/sanitize"
)

// The functions here make the Encoder's arguments, and leave out what the caller may not see.

func (f *Follower) hasVisitorView() bool { return f.rights.View == session.VisitorView }

func (f *Follower) history() History {
	history := History{Seq: f.session.Head.Seq, entries: f.window}
	if len(f.window) > 0 && !f.editor.Unrecorded {
		history.Seq = f.window[len(f.window)-1].Seq
	}
	return history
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

func (f *Follower) sendToolCall(call *session.ToolCall) {
	if !f.hasVisitorView() {
		f.encoder.Event(ToolCall{CallID: call.CallID, Tool: call.Tool, Args: call.Args})
	}
}

func (f *Follower) sendToolResult(result *session.ToolResult) {
	event := ToolResult{CallID: result.CallID, Tool: result.Tool}
	if !f.hasVisitorView() {
		event.Status = result.Status
		event.Args = f.argsOf(result.CallID)
		event.Output = result.Output
	}
	f.encoder.Event(event)
}

// argsOf returns a call's arguments, or nil if the call is older than the window.
func (f *Follower) argsOf(callID string) json.RawMessage {
	for _, entry := range slices.Backward(f.window) {
		call, ok := entry.Payload.(*session.ToolCall)
		if ok && call.CallID == callID {
			return call.Args
		}
	}
	return nil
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

func (f *Follower) sendReview(request *session.ReviewRequest) {
	review := Review{
		CallID:          request.CallID,
		Tool:            request.Tool,
		OwnerMayConfirm: request.OwnerMayConfirm,
		ExpiresAt:       request.ExpiresAt,
		MayDecide:       f.rights.MayDecide(request) == nil,
	}
	if !f.hasVisitorView() {
		review.Args = request.Args
	}
	f.encoder.Event(review)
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
