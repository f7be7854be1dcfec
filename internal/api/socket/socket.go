// Package socket serves connections that stay open on fasthttp: WebSockets and
// server-sent events.
//
// A connection has one reading goroutine, and borrows a writing one while there is
// something to write. Nothing is queued for it: the writer asks the Handler for
// what is due, so a slow reader holds up no one and costs no memory.
package socket

import (
	"context"
	"encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
)

// A Peer is a client as its Handler sees it.
type Peer interface {
	// Send writes a frame, and does not keep it. Only Receive and Pull may call it.
	Send(frame []byte)
	// Finish closes the connection once Receive or Pull returns: normally, or after
	// telling the client of err. Nothing more is sent.
	Finish(err error)
	// Wake has Pull called soon. It never blocks, and anyone may call it.
	Wake()
}

// A Handler speaks one protocol to one Peer. Receive, Pull and Close never run
// at the same time.
type Handler interface {
	// Receive takes a message of valid UTF-8, and may keep it. Pull follows.
	Receive(ctx context.Context, message []byte)
	// Pull sends what is due.
	Pull(ctx context.Context)
	// Recheck ends what the client has lost the right to. It runs at any time.
	Recheck(ctx context.Context, guard *access.Guard)
	// Close is called once, when the connection has ended.
	Close()
}

// Pong answers a client's {"type":"ping"}, as browsers cannot see protocol pings.
var Pong = []byte(`{"type":"pong"}`)

// ErrorFrame tells a client of a failure.
func ErrorFrame(e *fault.Error) []byte {
	return jsonx.Must(struct {
		Type  string       `json:"type"`
		Error *fault.Error `json:"error"`
	}{"error", e})
}

// Decode reads a client's JSON, and names the fault where it has one. path
// locates it within the request, and is empty for the whole.
func Decode(path string, data []byte, into any) error {
	if jsonx.Unmarshal(data, into) == nil {
		return nil
	}
	// The standard decoder says more exactly what is wrong.
	err := json.Unmarshal(data, into)
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case ok && path+mismatch.Field == "":
		return fault.New(fault.InvalidRequest, "the request must be a JSON object, not %s", mismatch.Value)
	case ok && path != "" && mismatch.Field != "":
		path += "."
		fallthrough
	case ok:
		return fault.At(path+mismatch.Field, "must be %s, not %s", jsonx.KindOf(mismatch.Type), mismatch.Value)
	case path != "":
		return fault.At(path, "%v", err)
	case err == nil:
		return fault.New(fault.InvalidRequest, "the request is not strict JSON, or is nested too deeply")
	}
	return fault.New(fault.InvalidRequest, "the request is not valid JSON: %v", err)
}

func checkText(message []byte) error {
	if !utf8.Valid(message) {
		return fault.New(fault.InvalidRequest, "the request is not valid UTF-8; encode it so")
	}
	return nil
}
