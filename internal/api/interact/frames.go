package interact

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/sanitize"
)

func (x *exchange) sendHistory() {
	frame := session.AppendHistory([]byte(`{"type":"sync_chat_history","turns":`), x.window)
	frame = strconv.AppendInt(append(frame, `,"seq":`...), x.seq(), 10)
	x.peer.Send(append(frame, '}'))
}

// seq is where a client that has this exchange's turns can resume on /watch.
func (x *exchange) seq() int64 {
	if len(x.window) == 0 || x.editor.unrecorded {
		return x.session.Head.Seq
	}
	return x.window[len(x.window)-1].Seq
}

type metadata struct {
	Sources        []session.Source        `json:"sources"`
	InputTokens    int                     `json:"inputTokens"`
	OutputTokens   int                     `json:"outputTokens"`
	CachedTokens   int                     `json:"cachedTokens"`
	LLMUsed        string                  `json:"llmUsed"`
	State          string                  `json:"state"`
	Seq            int64                   `json:"seq"`
	SessionID      string                  `json:"sessionId"`
	HandledBy      string                  `json:"handledBy"`
	PendingReviews []session.ReviewRequest `json:"pendingReviews"`
	Preview        bool                    `json:"preview,omitempty"`
	TurnID         string                  `json:"turnId,omitempty"`
	Outcome        string                  `json:"outcome,omitempty"`
	Nodes          []string                `json:"nodes,omitempty"`
}

// finish sends the last frames and closes normally.
func (x *exchange) finish() {
	x.ended = true
	for _, review := range x.reviews {
		x.sendAction(action{
			Type: "review_request", CallID: review.CallID, Tool: review.Tool, Args: x.unlessVisitor(review.Args),
			OwnerMayConfirm: review.OwnerMayConfirm, ExpiresAt: review.ExpiresAt,
		})
	}
	m := metadata{
		Sources: []session.Source{}, InputTokens: x.report.InputTokens, OutputTokens: x.report.OutputTokens,
		CachedTokens: x.report.CachedTokens, LLMUsed: x.report.Model,
		State: x.state.Status(), Seq: x.seq(), SessionID: x.session.Head.Session, HandledBy: x.state.HandledBy(),
		PendingReviews: x.state.OpenReviews(), Preview: x.state.Kind == session.KindPreview, TurnID: x.turnID, Outcome: x.report.Outcome,
	}
	for _, source := range x.sources {
		source.URLs = nil
		m.Sources = append(m.Sources, source)
	}
	if x.rights.View != session.VisitorView {
		m.Nodes = x.report.Nodes
	}
	// The stored turns are spliced in as they are, not encoded again.
	frame := session.AppendHistory(append(x.chunks.frame[:0], `{"type":"metadata","metadata":{"turns":`...), x.window)
	frame = append(append(frame, ','), jsonx.Must(&m)[1:]...)
	x.peer.Send(append(frame, '}'))
	x.peer.Finish(nil)
}

type action struct {
	Type            string          `json:"type"`
	CallID          string          `json:"callId,omitempty"`
	Tool            string          `json:"tool,omitempty"`
	Name            string          `json:"name,omitempty"`
	Args            json.RawMessage `json:"args,omitempty"`
	OwnerMayConfirm bool            `json:"ownerMayConfirm,omitempty"`
	ExpiresAt       time.Time       `json:"expiresAt,omitzero"`
	ToolMetadata    *toolMetadata   `json:"toolMetadata,omitempty"`
}

type toolMetadata struct {
	ToolName string          `json:"toolName"`
	Status   string          `json:"status,omitempty"`
	Input    json.RawMessage `json:"input,omitempty"`
	Output   json.RawMessage `json:"output,omitempty"`
}

func (x *exchange) sendAction(a action) {
	x.peer.Send(jsonx.Must(struct {
		Type   string `json:"type"`
		Action action `json:"action"`
	}{"action", a}))
}

func (x *exchange) sendToolCall(result *session.ToolResult) {
	m := &toolMetadata{ToolName: result.Tool}
	if x.rights.View != session.VisitorView {
		m.Status = result.Status
		m.Output = result.Output
		for _, e := range slices.Backward(x.window) {
			if call, ok := e.Payload.(*session.ToolCall); ok && call.CallID == result.CallID {
				m.Input = call.Args
				break
			}
		}
	}
	x.sendAction(action{Type: "tool_call", CallID: result.CallID, ToolMetadata: m})
}

func (x *exchange) unlessVisitor(value json.RawMessage) json.RawMessage {
	if x.rights.View == session.VisitorView {
		return nil
	}
	return value
}

func (x *exchange) sendDebug(dropped []sanitize.Drop, notes []string) {
	if x.rights.View != session.EditorView {
		return
	}
	send := func(debug map[string]string) {
		x.peer.Send(append(append([]byte(`{"type":"debug","debug":`), jsonx.Must(debug)...), '}'))
	}
	for _, drop := range dropped {
		send(map[string]string{"kind": "dropped", "rule": drop.Rule, "path": drop.Path})
	}
	for _, note := range notes {
		send(map[string]string{"kind": "note", "message": note})
	}
}
