package turn

import (
	"encoding/json"
	"strings"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn/prompt"
	"github.com/turnway/turnway/internal/turn/remoterun"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

// maxRedoneBytes bounds what a turn sanitizes again to show replaced UI messages at once.
// Past it, a replacement is shown at its run's end.
const maxRedoneBytes = 8 << 20

// A remoteOutput writes a remote agent's Markdown and UI messages into the turn's reply.
type remoteOutput struct {
	setup  *setup
	writer *replyWriter

	// pieces holds the whole reply, since the sanitizer must start again when a UI message is replaced.
	pieces      []*replyPiece
	size        int
	redoneBytes int
	// outdated means that a replacement has not been shown yet.
	outdated bool

	// These are of the current run. text is nil unless the last piece is a text that may go on.
	text      *replyPiece
	textPart  int
	uiByPart  map[int]*replyPiece
	uiInOrder []*replyPiece
}

// A replyPiece is a text, or else a UI message.
type replyPiece struct {
	text strings.Builder
	ui   json.RawMessage
}

func (p *replyPiece) addTo(t *sanitize.Turn) {
	t.Break()
	if p.ui != nil {
		t.AddMessage(p.ui)
	} else {
		t.WriteMarkdown(p.text.String())
	}
}

// showEarlierAttempts shows again what runs said before another node took the turn over.
func (o *remoteOutput) showEarlierAttempts(window []session.Entry) {
	o.writer.answered = true
	if o.setup.turn.Attempt == 1 {
		return
	}
	for _, entry := range window {
		end, ok := entry.Payload.(*session.RemoteEnded)
		if !ok || end.TurnID != o.setup.turn.ID {
			continue
		}
		o.beginRun()
		for i, part := range end.Parts {
			switch part.Kind {
			case session.PartText:
				o.write(remoterun.Text{Part: i, Delta: part.Text})
			case session.PartUI:
				o.showUI(remoterun.UI{Part: i, Message: part.Data})
			}
		}
		o.endRun()
	}
}

func (o *remoteOutput) beginRun() {
	o.uiByPart = map[int]*replyPiece{}
	o.uiInOrder = nil
	for _, said := range o.writer.takeUncommitted() { // by Turnway's tools, since the last run
		o.addPiece().text.WriteString(said.Text)
	}
}

func (o *remoteOutput) addPiece() *replyPiece {
	piece := &replyPiece{}
	o.pieces = append(o.pieces, piece)
	return piece
}

func (o *remoteOutput) write(text remoterun.Text) {
	if o.text == nil || o.textPart != text.Part {
		o.endAnyText()
		o.text = o.addPiece()
		o.textPart = text.Part
	}
	o.text.text.WriteString(text.Delta)
	o.size += len(text.Delta)
	o.writer.output.writeMarkdown(text.Delta)
}

func (o *remoteOutput) endText(part int) {
	if o.textPart == part {
		o.endAnyText()
	}
}

func (o *remoteOutput) endAnyText() {
	if o.text != nil {
		o.text = nil
		o.writer.output.endModelText()
	}
}

// showUI shows a message, or replaces one. A plain reply can take nothing back, so there
// the messages wait for the run's end.
func (o *remoteOutput) showUI(ui remoterun.UI) {
	piece, replaces := o.uiByPart[ui.Part]
	if !replaces {
		piece = o.addPiece()
		o.uiByPart[ui.Part] = piece
		o.uiInOrder = append(o.uiInOrder, piece)
	}
	o.size += len(ui.Message) - len(piece.ui)
	piece.ui = ui.Message

	switch {
	case o.setup.plain:
	case !replaces:
		o.text = nil
		o.writer.output.edit(piece.addTo)
	case o.redoneBytes < maxRedoneBytes:
		o.redo()
	default:
		o.outdated = true
	}
}

func (o *remoteOutput) redo() {
	o.outdated = false
	o.redoneBytes += o.size
	o.writer.output.restart(o.writer.newTurn(), func(t *sanitize.Turn) {
		for _, piece := range o.pieces {
			piece.addTo(t)
		}
		if o.text == nil {
			t.Break()
		}
	})
}

func (o *remoteOutput) endRun() {
	o.endAnyText()
	if o.outdated {
		o.redo()
	}
	if !o.setup.plain {
		return
	}
	for _, piece := range o.uiInOrder {
		text := o.asMarkdown(piece.ui)
		o.writer.output.edit(func(t *sanitize.Turn) { t.Say(text) })
	}
}

// asMarkdown checks a UI message, and returns what it says for a reader of text alone.
func (o *remoteOutput) asMarkdown(message json.RawMessage) string {
	checked := sanitize.NewTurn(o.writer.policy(), sanitize.TurnOptions{})
	checked.AddMessage(message)
	var turn uiengine.TurnProps
	_ = jsonx.Unmarshal(checked.AppendSnapshot(nil), &turn) // a snapshot always decodes
	return prompt.Markdown(prompt.ItemsOf(turn))
}
