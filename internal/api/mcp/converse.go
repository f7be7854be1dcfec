package mcp

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/api/sandbox"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
)

const (
	recheckInterval = 2 * time.Second
	maxRawBytes     = 8 << 20
	normalClose     = 1000
)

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

// A transcript is a socket.Peer that gathers an exchange's frames into a turnResult.
type transcript struct {
	turnResult
	text     []byte // of a plain turn
	raw      bool
	rawBytes int
	woken    chan struct{}
	finished bool
	err      error
}

func (t *transcript) Wake() {
	select {
	case t.woken <- struct{}{}:
	default:
	}
}

func (t *transcript) Finish(err error) {
	if !t.finished {
		t.finished = true
		t.err = err
	}
}

func (t *transcript) Send(data []byte) {
	if t.finished {
		return
	}
	var frame struct {
		Type     string                     `json:"type"`
		Chunk    string                     `json:"chunk"`
		UIEngine bool                       `json:"ui_engine"`
		Turns    json.RawMessage            `json:"turns"`
		Action   json.RawMessage            `json:"action"`
		Debug    json.RawMessage            `json:"debug"`
		Metadata map[string]json.RawMessage `json:"metadata"`
	}
	data = slices.Clone(data)
	if err := jsonx.Unmarshal(data, &frame); err != nil {
		t.Finish(err)
		return
	}
	if t.raw {
		t.rawBytes += len(data)
		t.ChunksTruncated = t.rawBytes > maxRawBytes
		if !t.ChunksTruncated {
			t.Chunks = append(t.Chunks, data)
		}
	}
	switch frame.Type {
	case "sync_chat_history":
		t.Turns = frame.Turns
	case "chunk":
		t.ChunkCount++
		t.UIEngineEnabled = frame.UIEngine
		if frame.UIEngine {
			t.UIEngineSnapshot = []byte(frame.Chunk)
		} else {
			t.text = append(t.text, frame.Chunk...)
		}
	case "action":
		t.Actions = append(t.Actions, frame.Action)
	case "debug":
		t.Debug = append(t.Debug, frame.Debug)
	case "metadata":
		t.Turns = frame.Metadata["turns"]
		t.Metadata = jsonx.Must(frame.Metadata)
	}
}

// converse gives a request to the handler of /interact, as a socket would.
func (s *Service) converse(ctx context.Context, caller *access.Caller, request []byte, o clientOptions) (*turnResult, error) {
	patience, err := sandbox.Patience("timeoutMs", o.TimeoutMs)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	timeout := time.After(patience)
	recheck := time.Tick(recheckInterval)
	t := &transcript{raw: o.Raw, woken: make(chan struct{}, 1), turnResult: turnResult{Actions: []json.RawMessage{}, UIEngineSummary: []messageSummary{}}}
	exchange := s.Interact.Open(t, access.Credentials{User: caller})
	defer exchange.Close()
	exchange.Receive(ctx, request)
	for t.Wake(); !t.finished && !t.TimedOut; {
		select {
		case <-t.woken:
			exchange.Pull(ctx)
		case <-recheck:
			exchange.Recheck(ctx, s.Guard)
		case <-timeout:
			t.TimedOut = true
		case <-ctx.Done():
			t.Finish(context.Cause(ctx))
		}
	}
	if t.err != nil {
		e := *fault.From(t.err)
		e.Details = maps.Clone(e.Details)
		return nil, e.With("closeCode", e.Code.CloseCode())
	}
	t.AssistantText = string(t.text)
	t.DurationMs = time.Since(began).Milliseconds()
	if t.finished {
		t.CloseCode = new(normalClose)
	}
	if t.UIEngineEnabled {
		t.AssistantText, t.UIEngineSummary, err = summarize(t.UIEngineSnapshot)
	}
	return &t.turnResult, err
}
