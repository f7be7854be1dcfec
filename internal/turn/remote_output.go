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

	// pieces holds the whole reply, since the sanitizer must start again when a UI message is
	// replaced. It has been given the first `shown` of them. The rest wait for the last of
	// those to end, so that a text stays whole whatever the agent sends between its deltas.
	pieces      []*replyPiece
	shown       int
	size        int
	redoneBytes int
	// outdated means that a replacement has not been shown yet.
	outdated bool

	// These are of the current run.
	byPart    map[int]*replyPiece
	reasoning remoterun.ReasoningFilter
	// plainUI holds the UI messages of a plain reply. That can take nothing back, so they wait for the run's end.
	plainUI []*replyPiece
}

// A replyPiece is a text, or else a UI message.
type replyPiece struct {
	text strings.Builder
	// open means that the text may go on.
	open bool

	ui          json.RawMessage
	replaceable bool
}

func (p *replyPiece) addTo(t *sanitize.Turn) {
	t.Break()
	if p.ui != nil {
		t.AddMessage(p.ui)
	} else {
		t.WriteMarkdown(p.text.String())
	}
	if !p.open {
		t.Break()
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
				o.endText(i)
			case session.PartUI:
				o.showUI(remoterun.UI{Part: i, Message: part.Data})
			}
		}
		o.endRun()
	}
}

func (o *remoteOutput) beginRun() {
	o.byPart = map[int]*replyPiece{}
	o.reasoning = remoterun.ReasoningFilter{}
	o.plainUI = nil
	for _, said := range o.writer.takeUncommitted() { // Turnway's tools have shown it since the last run
		piece := &replyPiece{}
		piece.text.WriteString(said.Text)
		o.pieces = append(o.pieces, piece)
		o.shown++
	}
}

func (o *remoteOutput) write(text remoterun.Text) {
	o.addText(text.Part, o.reasoning.Write(text))
}

func (o *remoteOutput) addText(part int, text string) {
	if text == "" {
		return
	}
	piece := o.byPart[part]
	if piece == nil || !piece.open {
		piece = &replyPiece{open: true}
		o.byPart[part] = piece
		o.pieces = append(o.pieces, piece)
	}
	piece.text.WriteString(text)
	o.size += len(text)
	if piece == o.lastShown() {
		o.writer.output.writeMarkdown(text)
	}
	o.showWaiting()
}

func (o *remoteOutput) endText(part int) {
	o.addText(part, o.reasoning.End(part))
	piece := o.byPart[part]
	if piece == nil || !piece.open {
		return
	}
	piece.open = false
	if piece == o.lastShown() {
		o.writer.output.endModelText()
	}
	o.showWaiting()
}

// endTexts ends those that are open, as a call or the run's end does.
func (o *remoteOutput) endTexts() {
	for _, part := range o.reasoning.Parts() {
		o.endText(part)
	}
}

func (o *remoteOutput) lastShown() *replyPiece {
	if o.shown == 0 {
		return &replyPiece{}
	}
	return o.pieces[o.shown-1]
}

func (o *remoteOutput) showWaiting() {
	for o.shown < len(o.pieces) && !o.lastShown().open {
		piece := o.pieces[o.shown]
		o.shown++
		if piece.replaceable {
			o.writer.output.holdFromHere()
		}
		o.writer.output.edit(piece.addTo)
	}
}

// showUI shows a message, or replaces one.
func (o *remoteOutput) showUI(ui remoterun.UI) {
	piece, replaces := o.byPart[ui.Part]
	if !replaces {
		piece = &replyPiece{replaceable: ui.Replaceable}
		o.byPart[ui.Part] = piece
	}
	o.size += len(ui.Message) - len(piece.ui)
	piece.ui = ui.Message

	switch {
	case o.setup.plain && replaces:
	case o.setup.plain:
		o.plainUI = append(o.plainUI, piece)
	case !replaces:
		o.pieces = append(o.pieces, piece)
		o.showWaiting()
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
		for _, piece := range o.pieces[:o.shown] {
			piece.addTo(t)
		}
	})
}

func (o *remoteOutput) endRun() {
	o.endTexts()
	if o.outdated {
		o.redo()
	}
	o.writer.output.release()
	for _, piece := range o.plainUI {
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
	return prompt.MarkdownWithLinks(prompt.ItemsOf(turn))
}
