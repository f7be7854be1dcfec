package sanitize

import (
	"bytes"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/base/richtext"
	"github.com/turnway/turnway/sanitize/internal/markdown"
	"github.com/turnway/turnway/sanitize/internal/replyparse"
	"github.com/turnway/turnway/uiengine"
)

// A builder checks what a replyparse.Reader finds, and adds it to the turn's messages.
type builder struct {
	checker
	list   messageList
	output position // where the current output's messages start
	start  position // where the streaming message starts
	undone bool     // messages were taken back or rewritten

	text  *markdown.Filter
	blank []byte // the text so far, while it is only white space

	cards     []placedCard // of the carousel, while the channel can show it whole
	unbundled bool         // the carousel has become single cards

	// hiddenLabels holds the labels of fields that the channel cannot show.
	hiddenLabels []string
	// earlierLabels is how many of them came before the current output.
	earlierLabels int
}

type placedCard struct {
	*uiengine.Card
	at *path
}

// payloadCheckers covers the types that are always one message or none.
var payloadCheckers = map[string]func(*checker, *replyparse.Value, *path) uiengine.Payload{
	uiengine.TypeChoice: (*checker).choice,
	uiengine.TypeVisual: (*checker).visual,
	uiengine.TypeIFrame: (*checker).iFrame,
	uiengine.TypeForm:   (*checker).form,
	uiengine.TypeInput:  (*checker).input,
}

func (b *builder) Knows(messageType string) bool { return slices.Contains(allTypes, messageType) }

func (b *builder) Unfinished(index int) { b.drop(unfinished, messagePath(index)) }

func (b *builder) Discard() {
	b.undone = b.undone || b.list.end() != b.output
	b.list.truncate(b.output)
	b.text = nil
	b.blank = nil
	b.hiddenLabels = b.hiddenLabels[:b.earlierLabels]
}

func (b *builder) Message(index int, message *replyparse.Value) {
	at := messagePath(index)
	kind := message.Get("type").Str()
	payload := message.Get("payload")
	switch {
	case message.Kind() == replyparse.Object && !b.Knows(kind):
		b.drop(unknownType, at)
	case payload.Kind() != replyparse.Object,
		kind == uiengine.TypeText && payload.Get("message").Kind() != replyparse.String:
		b.drop(wrongShape, at)
	case kind == uiengine.TypeText:
		b.Text(index, payload.Get("message").Str())
		b.End(index)
	case kind == uiengine.TypeCarousel:
		for n, card := range payload.Get("cards").Items() {
			b.Card(index, n, card)
		}
		b.endCarousel(at)
	case kind == uiengine.TypeCard:
		card := b.card(payload, at.member("payload"))
		if card != nil {
			b.addSingleCard(placedCard{Card: card, at: at})
		}
	default:
		b.addPayload(kind, payloadCheckers[kind](&b.checker, payload, at.member("payload")), at)
	}
}

func (b *builder) addPayload(kind string, payload uiengine.Payload, at *path) {
	if payload == nil {
		return
	}
	if b.Channel.shows(kind) {
		b.list.add(kind, payload)
		return
	}

	b.drop(notOnChannel, at)
	switch p := payload.(type) {
	case *uiengine.Input:
		b.hiddenLabels = append(b.hiddenLabels, p.Field.Label)
	case *uiengine.Form:
		for _, field := range p.Fields {
			b.hiddenLabels = append(b.hiddenLabels, field.Label)
		}
	}
}

func (b *builder) Text(index int, piece string) {
	if b.text == nil {
		at := messagePath(index)
		if index >= 0 {
			at = at.member("payload").member("message")
		}
		b.text = markdown.New(textJudge{checker: &b.checker, at: at})
		b.start = b.list.end()
	}
	b.text.Write(piece)
	b.showText(b.text.Take())
}

// showText adds sanitized text. A message starts only once it is not blank.
func (b *builder) showText(text []byte) {
	if !b.list.isOpen() {
		b.blank = append(b.blank, text...)
		if len(bytes.TrimSpace(text)) == 0 {
			return
		}
		text = b.blank
		b.blank = b.blank[:0]
	}
	b.list.addText(text)
}

func (b *builder) End(index int) {
	if b.text == nil {
		b.endCarousel(messagePath(index))
		return
	}

	b.text.Flush()
	if revised, ok := b.text.Revised(); ok {
		b.list.truncate(b.start)
		b.blank = nil
		b.undone = true
		b.showText([]byte(revised))
	} else {
		b.showText(b.text.Take())
	}
	if !b.list.isOpen() {
		b.drop(blankText, messagePath(index))
	}
	b.list.close()
	b.text = nil
	b.blank = b.blank[:0]
}

// addWholeText adds a text that did not come from the model as such.
func (b *builder) addWholeText(text string, at *path) {
	text = b.markdown(text, at)
	if !isBlank(text) {
		b.list.addText([]byte(text))
		b.list.close()
	}
}

func (b *builder) Card(index, n int, v *replyparse.Value) {
	at := messagePath(index).member("payload").element("cards", n)
	card := placedCard{Card: b.card(v, at), at: at}
	switch {
	case card.Card == nil:
	case b.unbundled:
		b.addSingleCard(card)
	case b.Channel.showsCard(card.Card):
		if b.cards == nil {
			b.start = b.list.end()
		}
		b.cards = append(b.cards, card)
		b.list.addCard(card.Card)
	default:
		if b.cards != nil {
			b.list.truncate(b.start)
		}
		for _, single := range append(b.cards, card) {
			b.addSingleCard(single)
		}
		b.cards = nil
		b.unbundled = true
		b.undone = true
	}
}

func (b *builder) endCarousel(at *path) {
	if b.cards == nil && !b.unbundled {
		b.drop(noCards, at)
	}
	b.list.close()
	b.cards = nil
	b.unbundled = false
}

func (b *builder) addSingleCard(card placedCard) {
	if b.Channel.showsCard(card.Card) {
		b.list.add(uiengine.TypeCard, card.Card)
		return
	}
	b.drop(cardAsText, card.at)
	text := richtext.Strong(strings.Join(strings.Fields(card.Title), " "))
	if card.Description != nil {
		text += "\n\n" + card.Description.Text
	}
	b.addWholeText(text, card.at)
	if card.Buttons != nil {
		b.list.add(uiengine.TypeChoice, &uiengine.Choice{Buttons: card.Buttons})
	}
}
