package sanitize

import (
	"encoding/json"
	"strconv"
)

// WriteMarkdown is Write for a token of Markdown, in which no message is looked for. The
// tokens up to the next Break form one text message.
func (t *Turn) WriteMarkdown(token string) (changed bool) {
	return t.write(token, true)
}

// AddMessage adds one whole message, `{"type": …, "payload": …}`, after a Break. It is
// checked like a model's, so it may be dropped or converted. A plain turn drops it.
func (t *Turn) AddMessage(message []byte) {
	if t.ended {
		return
	}
	t.Break()

	var item struct {
		Type    string          `json:"type"`
		Payload json.RawMessage `json:"payload"`
	}
	err := json.Unmarshal(message, &item)
	switch at := messagePath(0); {
	case err != nil || len(item.Payload) == 0:
		t.b.drop(wrongShape, at)
	case !t.b.Knows(item.Type):
		t.b.drop(unknownType, at)
	case t.filter != nil:
		t.b.drop(notOnChannel, at)
	default:
		// In this form the reader cannot take it for prose.
		t.Write(`[{"type":` + strconv.Quote(item.Type) + `,"payload":` + string(item.Payload) + `}]`)
		t.Break()
	}
}

func (t *Turn) writeMarkdownMessage(text string) {
	if text != "" {
		t.b.Text(proseIndex, text)
	}
}

func (t *Turn) endMarkdownMessage() {
	t.writeMarkdownMessage(t.plain.Close())
	if t.b.text != nil {
		t.b.End(proseIndex)
	}
}
