package interact

import (
	"bytes"
	"strconv"

	"github.com/bytedance/sonic"

	"github.com/turnway/turnway/internal/api/patch"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/jsonx"
)

// A chunker turns a turn's snapshots into one socket's chunks.
type chunker struct {
	peer    socket.Peer
	patches bool

	index int64
	last  []byte // the snapshot last sent
	// appended is how many bytes of a plain turn's text have been sent.
	appended int
	frame    []byte
}

func (c *chunker) send(turnID string, snapshot []byte, plain bool) {
	if bytes.Equal(snapshot, c.last) {
		return
	}
	frame := c.frame[:0]
	switch {
	case plain:
		text := plainText(snapshot)
		if len(text) <= c.appended {
			return
		}
		frame = jsonx.AppendString(append(frame, `{"type":"chunk","ui_engine":false,"chunk":`...), text[c.appended:])
		c.appended = len(text)
	case c.patches:
		frame = patch.AppendFields(append(frame, `{"type":"patch",`...), c.last, snapshot)
	default:
		frame = jsonx.AppendString(append(frame, `{"type":"chunk","ui_engine":true,"chunk":`...), snapshot)
	}
	frame = strconv.AppendInt(append(frame, `,"chunkIndex":`...), c.index, 10)
	frame = jsonx.AppendString(append(frame, `,"turnId":`...), turnID)
	c.index = c.index + 1
	c.last = snapshot
	c.frame = append(frame, '}')
	c.peer.Send(c.frame)
}

// plainText is the one message of a plain turn's snapshot.
func plainText(snapshot []byte) string {
	node, _ := sonic.Get(snapshot, "messages", 0, "item", "payload", "message")
	text, _ := node.StrictString() // "" if the turn is still empty
	return text
}
