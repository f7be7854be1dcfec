package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/base/richtext"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

// WhatsApp's limits.
const (
	maxText        = 4096
	maxBody        = 1024 // of an interactive message, or a caption
	maxButtons     = 3
	maxButtonTitle = 20
	maxRows        = 10
	maxRowTitle    = 24
	maxRowDetail   = 72
	maxCards       = 10
	maxCardText    = 160
	maxCardBreaks  = 2
	maxCardButtons = 2
)

// An interactive message needs a body, and a list a button that opens it.
const (
	chooseBody = "Choose an option:"
	listButton = "Options"
	cardsBody  = "Take a look:"
)

type whatsAppWriter struct{ Reply }

func renderWhatsApp(messages []uiengine.Message) Reply {
	w := whatsAppWriter{Reply{Channel: WhatsApp, Messages: []Message{}}}
	held := "" // a text waits to be the body of what follows it
	for _, message := range messages {
		text := held
		held = ""
		switch p := message.Item.Payload.(type) {
		case *uiengine.Text:
			w.addText(text)
			held = sanitize.WhatsAppText(p.Message)
		case *uiengine.Choice:
			w.add(text, "", p.Buttons)
		case *uiengine.Visual:
			w.add(text, p.Image, nil)
		case *uiengine.Card:
			w.addCards(text, []uiengine.Card{*p})
		case *uiengine.Carousel:
			for cards := range slices.Chunk(p.Cards, maxCards) {
				w.addCards(text, cards)
				text = ""
			}
			held = text
		case *uiengine.IFrame:
			held = paragraphs(text, p.URL)
		default:
			held = text
		}
	}
	w.addText(held)
	return w.Reply
}

func (w *whatsAppWriter) addText(text string) {
	for _, part := range utf16Units.split(text, maxText) {
		w.Messages = append(w.Messages, Message{Kind: KindText, Text: part})
	}
}

// add sends a text, an image and buttons, any of them empty, as one message if
// WhatsApp has one for them.
func (w *whatsAppWriter) add(text, image string, buttons []uiengine.Button) {
	if !showsImage(image) {
		text = paragraphs(text, image)
		image = ""
	}
	options, links := sortButtons(buttons)
	if link := soleLink(options, links); link != nil {
		label := link.Label
		link.Label = Shorten(label, maxButtonTitle)
		if link.Label != label {
			text = paragraphs(text, inBody(WhatsApp, label))
		}
		w.addWithBody(Message{Kind: KindLink, Image: image, Link: link}, text, "", Shorten(label, maxBody))
		return
	}
	text = paragraphs(text, linkLines(WhatsApp, links))
	switch {
	case len(options) == 0:
		w.addPlain(text, image)
	case len(options) <= maxButtons:
		legend := w.fit(options, maxButtonTitle, 0)
		w.addWithBody(Message{Kind: KindButtons, Image: image, Options: options}, text, legend, chooseBody)
	case len(options) <= maxRows:
		if image != "" { // a list has no header for it
			w.addPlain(text, image)
			text = ""
		}
		legend := w.fit(options, maxRowTitle, maxRowDetail)
		w.addWithBody(Message{Kind: KindList, ListButton: listButton, Options: options}, text, legend, chooseBody)
	default:
		w.number(options)
		w.addPlain(paragraphs(text, listing(WhatsApp, options), replyWithNumber), image)
	}
}

func showsImage(url string) bool { return hasExtension(url, ".jpg", ".jpeg", ".png") }

func soleLink(options []Option, links []Link) *Link {
	if len(options) == 0 && len(links) == 1 && strings.HasPrefix(strings.ToLower(links[0].URL), "http") {
		return &links[0]
	}
	return nil
}

func (w *whatsAppWriter) addPlain(text, image string) {
	if image == "" || !fits(text, maxBody) {
		w.addText(text)
		text = ""
	}
	if image != "" {
		w.Messages = append(w.Messages, Message{Kind: KindImage, Image: image, Text: text})
	}
}

// addWithBody sends what does not fit m's body ahead of it.
func (w *whatsAppWriter) addWithBody(m Message, text, legend, otherwise string) {
	m.Text = paragraphs(text, legend)
	switch {
	case fits(m.Text, maxBody):
	case fits(legend, maxBody):
		w.addText(text)
		m.Text = legend
	default:
		w.addText(m.Text)
		m.Text = ""
	}
	m.Text = cmp.Or(m.Text, otherwise)
	w.Messages = append(w.Messages, m)
}

// fit makes options ready to tap. If their labels are too long or alike, it
// numbers and shortens them; then it returns a legend of the whole labels, unless
// a row's description has room for each.
func (w *whatsAppWriter) fit(options []Option, titleLimit, detailLimit int) (legend string) {
	numbered := !titlesFit(options, titleLimit)
	if numbered {
		w.number(options)
		if slices.ContainsFunc(options, func(o Option) bool { return !fits(o.Title, detailLimit) }) {
			legend = listing(WhatsApp, options)
		}
	}
	for i := range options {
		o := &options[i]
		o.ID = optionID(i+1, o.Message)
		if !numbered {
			continue
		}
		if legend == "" && !fits(o.line(), titleLimit) {
			o.Description = o.Title
		}
		o.Title = Shorten(o.line(), titleLimit)
	}
	return legend
}

func titlesFit(options []Option, limit int) bool {
	for i, o := range options {
		if !fits(o.Title, limit) || slices.ContainsFunc(options[:i], func(earlier Option) bool { return earlier.Title == o.Title }) {
			return false
		}
	}
	return true
}

func (w *whatsAppWriter) addCards(text string, cards []uiengine.Card) {
	if carousel := asCarousel(cards); carousel != nil {
		w.addWithBody(Message{Kind: KindCarousel, Cards: carousel}, text, "", cardsBody)
		return
	}
	w.addText(text)
	for _, card := range cards {
		w.add(cardText(card), card.ImageURL, card.Buttons)
	}
}

func cardText(card uiengine.Card) string {
	title := oneLine(card.Title)
	if title != "" {
		title = sanitize.WhatsAppText(richtext.Strong(title))
	}
	return strings.TrimSpace(title + "\n" + sanitize.WhatsAppText(description(card)))
}

// asCarousel returns nil unless the cards make one with nothing cut.
func asCarousel(cards []uiengine.Card) (carousel []Message) {
	if len(cards) < 2 {
		return nil
	}
	for i, card := range cards {
		options, links := sortButtons(card.Buttons)
		m := Message{Kind: KindButtons, Text: cardText(card), Image: card.ImageURL, Options: options, Link: soleLink(options, links)}
		buttonsFit := len(links) == 0 && len(options) > 0 && len(options) <= maxCardButtons && titlesFit(options, maxButtonTitle)
		if m.Link != nil {
			m.Kind = KindLink
			buttonsFit = fits(m.Link.Label, maxButtonTitle)
		}
		if !buttonsFit || !showsImage(m.Image) || !fits(m.Text, maxCardText) || strings.Count(m.Text, "\n") > maxCardBreaks ||
			i > 0 && len(options) != len(carousel[0].Options) {
			return nil
		}
		for j := range options {
			options[j].ID = optionID(i*maxCardButtons+j+1, options[j].Message)
		}
		carousel = append(carousel, m)
	}
	return carousel
}
