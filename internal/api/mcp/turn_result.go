package mcp

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/interact"
)

const (
	// maxRawBytes bounds the frames that a result holds.
	maxRawBytes = 8 << 20
	// normalClose is the code with which a socket would close after a turn.
	normalClose = 1000
)

// A turnResult is the result of the tools that run a real turn.
type turnResult struct {
	AssistantText    string            `json:"assistantText"`
	UIEngineEnabled  bool              `json:"uiEngineEnabled"`
	UIEngineSnapshot json.RawMessage   `json:"uiEngineSnapshot"`
	UIEngineSummary  []messageSummary  `json:"uiEngineSummary"`
	Actions          []json.RawMessage `json:"actions"`
	Metadata         json.RawMessage   `json:"metadata"`
	Turns            json.RawMessage   `json:"turns"`
	// CloseCode is nil if the turn outlasted the wait.
	CloseCode       *int              `json:"closeCode"`
	DurationMs      int64             `json:"durationMs"`
	TimedOut        bool              `json:"timedOut"`
	ChunkCount      int               `json:"chunkCount"`
	Chunks          []json.RawMessage `json:"chunks,omitzero"`
	ChunksTruncated bool              `json:"chunksTruncated,omitempty"`
	Debug           []json.RawMessage `json:"debug,omitempty"`
}

// A resultEncoder is the follow.Encoder of MCP. It collects a turn into a turnResult.
type resultEncoder struct {
	result turnResult
	// text is that of a plain turn.
	text strings.Builder
}

func newResultEncoder() *resultEncoder {
	return &resultEncoder{result: turnResult{Actions: []json.RawMessage{}, UIEngineSummary: []messageSummary{}}}
}

func (e *resultEncoder) Begin(history follow.History) {
	e.result.Turns = history.AppendJSON(nil)
}

func (e *resultEncoder) Snapshot(snapshot follow.Snapshot) {
	e.result.ChunkCount++
	e.result.UIEngineEnabled = true
	e.result.UIEngineSnapshot = snapshot.JSON
}

func (e *resultEncoder) Text(text follow.Text) {
	e.result.ChunkCount++
	e.result.UIEngineEnabled = false
	e.text.WriteString(text.Delta)
}

func (e *resultEncoder) Event(event follow.Event) {
	action := interact.EncodeAction(event)
	if action != nil {
		e.result.Actions = append(e.result.Actions, action)
	}
	debug := interact.EncodeDebug(event)
	if debug != nil {
		e.result.Debug = append(e.result.Debug, debug)
	}
}

func (e *resultEncoder) End(result follow.Result) {
	e.result.Turns = result.History.AppendJSON(nil)
	e.result.Metadata = interact.AppendMetadata(nil, result)
	e.result.CloseCode = new(normalClose)
}

// finish completes the result, once the turn has ended or the wait has.
func (e *resultEncoder) finish(duration time.Duration) (_ *turnResult, err error) {
	result := &e.result
	result.DurationMs = duration.Milliseconds()
	result.TimedOut = result.CloseCode == nil
	result.AssistantText = e.text.String()
	if result.UIEngineEnabled {
		result.AssistantText, result.UIEngineSummary, err = summarize(result.UIEngineSnapshot)
	}
	return result, err
}

// withFrames returns an Encoder that also keeps the frames which /interact would send.
func (e *resultEncoder) withFrames() follow.Encoder {
	frames := &interact.Encoder{To: &frameRecorder{result: &e.result}}
	return teeEncoder{e, frames}
}

// A frameRecorder adds frames to a result's Chunks, up to maxRawBytes.
type frameRecorder struct {
	result *turnResult
	bytes  int
}

func (r *frameRecorder) Send(frame []byte) {
	r.bytes += len(frame)
	if r.bytes > maxRawBytes {
		r.result.ChunksTruncated = true
		return
	}
	r.result.Chunks = append(r.result.Chunks, slices.Clone(frame))
}

// A teeEncoder passes each call on to two Encoders.
type teeEncoder struct{ first, second follow.Encoder }

func (t teeEncoder) Begin(history follow.History) {
	t.first.Begin(history)
	t.second.Begin(history)
}

func (t teeEncoder) Snapshot(snapshot follow.Snapshot) {
	t.first.Snapshot(snapshot)
	t.second.Snapshot(snapshot)
}

func (t teeEncoder) Text(text follow.Text) {
	t.first.Text(text)
	t.second.Text(text)
}

func (t teeEncoder) Event(event follow.Event) {
	t.first.Event(event)
	t.second.Event(event)
}

func (t teeEncoder) End(result follow.Result) {
	t.first.End(result)
	t.second.End(result)
}
