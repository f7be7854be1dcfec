package interact

import (
	"fmt"
	"strconv"

	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/patch"
	"github.com/turnway/turnway/internal/base/jsonx"
)

// maxKeptBuffer bounds what a socket holds between two chunks.
const maxKeptBuffer = 64 << 10

// A Sender takes frames. It must not keep one, as the Encoder reuses the bytes.
type Sender interface {
	Send(frame []byte)
}

// An Encoder writes one turn as the frames of /interact. It implements follow.Encoder.
type Encoder struct {
	To Sender
	// Patches sends each snapshot as a patch of the one before it.
	Patches bool

	chunkIndex int64
	// buffer is reused for each chunk.
	buffer []byte
}

// Begin sends the sync_chat_history frame.
func (e *Encoder) Begin(history follow.History) {
	frame := []byte(`{"type":"sync_chat_history","turns":`)
	frame = history.AppendJSON(frame)
	frame = append(frame, `,"seq":`...)
	frame = strconv.AppendInt(frame, history.Seq, 10)
	e.To.Send(append(frame, '}'))
}

// Snapshot sends a chunk or patch frame.
func (e *Encoder) Snapshot(snapshot follow.Snapshot) {
	frame := e.buffer[:0]
	if e.Patches {
		frame = append(frame, `{"type":"patch",`...)
		frame = patch.AppendFields(frame, snapshot.Previous, snapshot.JSON)
	} else {
		frame = append(frame, `{"type":"chunk","ui_engine":true,"chunk":`...)
		frame = jsonx.AppendString(frame, snapshot.JSON)
	}
	e.sendChunk(frame, snapshot.TurnID)
}

// Text sends a chunk frame of plain text.
func (e *Encoder) Text(text follow.Text) {
	frame := append(e.buffer[:0], `{"type":"chunk","ui_engine":false,"chunk":`...)
	frame = jsonx.AppendString(frame, text.Delta)
	e.sendChunk(frame, text.TurnID)
}

// sendChunk adds the members that every chunk and patch ends with, and sends the frame.
func (e *Encoder) sendChunk(frame []byte, turnID string) {
	frame = append(frame, `,"chunkIndex":`...)
	frame = strconv.AppendInt(frame, e.chunkIndex, 10)
	frame = append(frame, `,"turnId":`...)
	frame = jsonx.AppendString(frame, turnID)
	frame = append(frame, '}')

	e.chunkIndex++
	if cap(frame) <= maxKeptBuffer {
		e.buffer = frame
	}
	e.To.Send(frame)
}

// Event sends an action or debug frame, if the protocol has one for the event.
func (e *Encoder) Event(event follow.Event) {
	action := EncodeAction(event)
	if action != nil {
		e.To.Send(fmt.Appendf(nil, `{"type":"action","action":%s}`, action))
	}
	debug := EncodeDebug(event)
	if debug != nil {
		e.To.Send(fmt.Appendf(nil, `{"type":"debug","debug":%s}`, debug))
	}
}

// End sends the metadata frame.
func (e *Encoder) End(result follow.Result) {
	frame := append(e.buffer[:0], `{"type":"metadata","metadata":`...)
	frame = AppendMetadata(frame, result)
	e.To.Send(append(frame, '}'))
}
