package render

import (
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

const maxSMS = 1600

// smsUnits counts a character as the dearer of the two encodings would.
var smsUnits measure = func(r rune) int { return max(septets(r), utf16Units(r)) }

// An smsWriter gathers a turn into as few messages as it can. Each has at most
// one image, since the limit on their size is for a whole message.
type smsWriter struct {
	Reply
	imagesAsLinks bool

	texts []string
	image string
}

func renderSMS(messages []uiengine.Message, imagesAsLinks bool) Reply {
	w := smsWriter{Reply: Reply{Channel: SMS, Messages: []Message{}}, imagesAsLinks: imagesAsLinks}
	for _, message := range messages {
		switch p := message.Item.Payload.(type) {
		case *uiengine.Text:
			w.add(sanitize.PlainText(p.Message))
		case *uiengine.Choice:
			w.addButtons(p.Buttons)
		case *uiengine.Visual:
			w.add(w.attach(p.Image))
		case *uiengine.Card:
			w.addCards(*p)
		case *uiengine.Carousel:
			w.addCards(p.Cards...)
		case *uiengine.IFrame:
			w.add(p.URL)
		}
	}
	if len(w.Numbered) > 0 {
		w.add(replyWithNumber)
	}
	w.flush()
	return w.Reply
}

func (w *smsWriter) add(texts ...string) { w.texts = append(w.texts, texts...) }

// attach returns the image's URL if it must go as a link.
func (w *smsWriter) attach(image string) (link string) {
	if w.imagesAsLinks || !hasExtension(image, ".jpg", ".jpeg", ".png", ".gif") {
		return image
	}
	if w.image != "" {
		w.flush()
	}
	w.image = image
	return ""
}

func (w *smsWriter) addCards(cards ...uiengine.Card) {
	for _, card := range cards {
		link := w.attach(card.ImageURL)
		w.add(oneLine(card.Title), sanitize.PlainText(description(card)), link)
		w.addButtons(card.Buttons)
	}
}

func (w *smsWriter) addButtons(buttons []uiengine.Button) {
	options, links := sortButtons(buttons)
	w.number(options)
	w.add(linkLines(SMS, links), listing(SMS, options))
}

func (w *smsWriter) flush() {
	parts := smsUnits.split(plainPunctuation(paragraphs(w.texts...)), maxSMS)
	if w.image != "" {
		m := Message{Kind: KindImage, Image: w.image}
		if len(parts) > 0 {
			m.Text = parts[0]
			parts = parts[1:]
		}
		w.Messages = append(w.Messages, m)
	}
	for _, part := range parts {
		m := Message{Kind: KindText, Text: part}
		m.Encoding, m.Segments = segments(part)
		w.Messages = append(w.Messages, m)
	}
	w.texts = nil
	w.image = ""
}
