package whatsapp

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/base/richtext"
	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

// WhatsApp's limits.
const (
	maxText           = 4096
	maxBody           = 1024 // This is for an interactive message, or a caption.
	maxButtons        = 3
	maxButtonTitle    = 20
	maxRows           = 10
	maxRowTitle       = 24
	maxRowDescription = 72
)

// An interactive message needs a body, and a list needs a button that opens it.
const (
	defaultOptionsBody  = "Choose an option:"
	defaultCarouselBody = "Take a look:"
	listButton          = "Options"
)

// Render implements channel.Renderer. No option is lost, and forms are left out.
func (a *adapter) Render(turn uiengine.TurnProps) channel.Reply {
	var w writer
	for _, message := range turn.Messages {
		switch payload := message.Item.Payload.(type) {
		case *uiengine.Text:
			w.addText(w.takePending())
			w.pending = sanitize.WhatsAppText(payload.Message)
		case *uiengine.Choice:
			w.add(w.takePending(), "", payload.Buttons)
		case *uiengine.Visual:
			w.add(w.takePending(), payload.Image, nil)
		case *uiengine.Card:
			w.addCards(w.takePending(), []uiengine.Card{*payload})
		case *uiengine.Carousel:
			for cards := range slices.Chunk(payload.Cards, maxCards) {
				w.addCards(w.takePending(), cards)
			}
		case *uiengine.IFrame:
			w.pending = render.Paragraphs(w.pending, payload.URL)
		}
	}
	w.addText(w.takePending())
	return w.reply
}

// A writer builds a reply.
type writer struct {
	reply channel.Reply
	// pending is a text that waits to become the body of whatever follows it.
	pending string
}

func (w *writer) takePending() string {
	text := w.pending
	w.pending = ""
	return text
}

func (w *writer) addMessage(message channel.Message) {
	w.reply.Messages = append(w.reply.Messages, message)
}

func (w *writer) addText(text string) {
	for _, part := range render.UTF16Units.Split(text, maxText) {
		w.addMessage(channel.Message{Kind: channel.KindText, Text: part})
	}
}

// add writes a text, an image and buttons, any of which may be empty. They make
// one message if WhatsApp has a kind of message for them.
func (w *writer) add(text, image string, buttons []uiengine.Button) {
	if !canShow(image) {
		text = render.Paragraphs(text, image)
		image = ""
	}
	options, links := render.SortButtons(buttons)
	if link := soleLink(options, links); link != nil {
		w.addLink(text, image, *link)
		return
	}

	text = render.Paragraphs(text, render.LinkLines(links, escapeLabel))
	switch {
	case len(options) == 0:
		w.addWithoutButtons(text, image)
	case len(options) <= maxButtons:
		w.addButtons(text, image, options)
	case len(options) <= maxRows:
		w.addList(text, image, options)
	default:
		render.Number(&w.reply, options)
		w.addWithoutButtons(render.Paragraphs(text, optionLines(options), render.ReplyWithNumber), image)
	}
}

func (w *writer) addWithoutButtons(text, image string) {
	if image == "" || !render.Fits(text, maxBody) {
		w.addText(text)
		text = ""
	}
	if image != "" {
		w.addMessage(channel.Message{Kind: channel.KindImage, Image: image, Text: text})
	}
}

// addLink repeats a label in the text if its button cannot hold all of it.
func (w *writer) addLink(text, image string, link channel.Link) {
	label := link.Label
	link.Label = render.Shorten(label, maxButtonTitle)
	if link.Label != label {
		text = render.Paragraphs(text, escapeLabel(label))
	}
	message := channel.Message{Kind: channel.KindLink, Image: image, Link: &link}
	w.addInteractive(message, text, "", render.Shorten(label, maxBody))
}

func (w *writer) addButtons(text, image string, options []channel.Option) {
	legend := w.fitOptions(options, maxButtonTitle, 0)
	message := channel.Message{Kind: channel.KindButtons, Image: image, Options: options}
	w.addInteractive(message, text, legend, defaultOptionsBody)
}

func (w *writer) addList(text, image string, options []channel.Option) {
	if image != "" { // A list has no header for an image.
		w.addWithoutButtons(text, image)
		text = ""
	}
	legend := w.fitOptions(options, maxRowTitle, maxRowDescription)
	message := channel.Message{Kind: channel.KindList, ListButton: listButton, Options: options}
	w.addInteractive(message, text, legend, defaultOptionsBody)
}

// addInteractive makes the text and the legend the message's body. What does not fit is sent ahead of it.
func (w *writer) addInteractive(message channel.Message, text, legend, defaultBody string) {
	var body string
	whole := render.Paragraphs(text, legend)
	switch {
	case render.Fits(whole, maxBody):
		body = whole
	case render.Fits(legend, maxBody):
		w.addText(text)
		body = legend
	default:
		w.addText(whole)
	}
	message.Text = cmp.Or(body, defaultBody)
	w.addMessage(message)
}

// fitOptions makes options ready to tap. If their labels are too long or alike, it
// numbers and shortens them. It then returns a legend of the whole labels, unless
// a row's description has room for each.
func (w *writer) fitOptions(options []channel.Option, titleLimit, descriptionLimit int) (legend string) {
	numbered := !titlesFit(options, titleLimit)
	if numbered {
		render.Number(&w.reply, options)
		needsLegend := func(option channel.Option) bool { return !render.Fits(option.Title, descriptionLimit) }
		if slices.ContainsFunc(options, needsLegend) {
			legend = optionLines(options)
		}
	}

	for i := range options {
		option := &options[i]
		option.ID = optionID(i+1, option.Message)
		if !numbered {
			continue
		}
		title := render.NumberedTitle(*option)
		if legend == "" && !render.Fits(title, titleLimit) {
			option.Description = option.Title
		}
		option.Title = render.Shorten(title, titleLimit)
	}
	return legend
}

// titlesFit reports whether the titles are all within the limit, and all different.
func titlesFit(options []channel.Option, limit int) bool {
	seen := map[string]bool{}
	for _, option := range options {
		if seen[option.Title] || !render.Fits(option.Title, limit) {
			return false
		}
		seen[option.Title] = true
	}
	return true
}

func canShow(imageURL string) bool {
	return render.HasExtension(imageURL, ".jpg", ".jpeg", ".png")
}

// soleLink returns the link to a web page that is the only button, or nil.
func soleLink(options []channel.Option, links []channel.Link) *channel.Link {
	if len(options) == 0 && len(links) == 1 && strings.HasPrefix(strings.ToLower(links[0].URL), "http") {
		return &links[0]
	}
	return nil
}

func optionLines(options []channel.Option) string {
	return render.OptionLines(options, nil, escapeLabel)
}

// escapeLabel writes a label, which is plain text, for a message's body, where WhatsApp reads markup.
func escapeLabel(label string) string {
	if !strings.ContainsAny(label, "*_~") {
		return label
	}
	return sanitize.WhatsAppText(richtext.Escape(label))
}
