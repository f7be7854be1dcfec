package render

import (
	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

// Plain renders a turn as plain text with numbered options, in as few messages as it
// can. No option is lost, and forms are left out.
type Plain struct {
	// Keywords are the service's own.
	Keywords Keywords
	// Split cuts a text into the parts that the service takes.
	Split func(text string) []string
	// CanAttach reports whether an image can be attached. The others go as links, and so do all if it is nil.
	CanAttach func(imageURL string) bool
}

// Render implements channel.Renderer.
func (p Plain) Render(turn uiengine.TurnProps) channel.Reply {
	w := plainWriter{Plain: p}
	for _, message := range turn.Messages {
		switch payload := message.Item.Payload.(type) {
		case *uiengine.Text:
			w.add(sanitize.PlainText(payload.Message))
		case *uiengine.Choice:
			w.addButtons(payload.Buttons)
		case *uiengine.Visual:
			w.add(w.attach(payload.Image))
		case *uiengine.Card:
			w.addCards(*payload)
		case *uiengine.Carousel:
			w.addCards(payload.Cards...)
		case *uiengine.IFrame:
			w.add(payload.URL)
		}
	}
	if len(w.reply.Numbered) > 0 {
		w.add(ReplyWithNumber)
	}
	w.flush()
	return w.reply
}

// A plainWriter gathers the content of the next message. Each message has at most
// one image, since a service's limit on their size is for a whole message.
type plainWriter struct {
	Plain
	reply channel.Reply

	paragraphs []string
	image      string
}

func (w *plainWriter) add(paragraphs ...string) {
	w.paragraphs = append(w.paragraphs, paragraphs...)
}

// attach returns the image's URL if it must go as a link.
func (w *plainWriter) attach(image string) (link string) {
	if w.CanAttach == nil || !w.CanAttach(image) {
		return image
	}
	if w.image != "" {
		w.flush()
	}
	w.image = image
	return ""
}

func (w *plainWriter) addCards(cards ...uiengine.Card) {
	for _, card := range cards {
		link := w.attach(card.ImageURL)
		w.add(OneLine(card.Title), sanitize.PlainText(Description(card)), link)
		w.addButtons(card.Buttons)
	}
}

func (w *plainWriter) addButtons(buttons []uiengine.Button) {
	unescaped := func(label string) string { return label }
	options, links := SortButtons(buttons)
	Number(&w.reply, options)
	w.add(LinkLines(links, unescaped), OptionLines(options, w.Keywords, unescaped))
}

// flush turns what has been gathered into messages.
func (w *plainWriter) flush() {
	parts := w.Split(Paragraphs(w.paragraphs...))
	if w.image != "" {
		message := channel.Message{Kind: channel.KindImage, Image: w.image}
		if len(parts) > 0 {
			message.Text = parts[0]
			parts = parts[1:]
		}
		w.reply.Messages = append(w.reply.Messages, message)
	}
	for _, part := range parts {
		w.reply.Messages = append(w.reply.Messages, channel.Message{Kind: channel.KindText, Text: part})
	}

	w.paragraphs = nil
	w.image = ""
}
