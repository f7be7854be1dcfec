package whatsapp

import (
	"strings"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/base/richtext"
	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

// The limits of a carousel.
const (
	minCards          = 2
	maxCards          = 10
	maxCardText       = 160
	maxCardLineBreaks = 2
	maxCardButtons    = 2
)

// addCards writes cards as a carousel if it can, and otherwise one by one.
func (w *writer) addCards(text string, cards []uiengine.Card) {
	if carousel := asCarousel(cards); carousel != nil {
		w.addInteractive(channel.Message{Kind: channel.KindCarousel, Cards: carousel}, text, "", defaultCarouselBody)
		return
	}

	w.addText(text)
	for _, card := range cards {
		w.add(cardText(card), card.ImageURL, card.Buttons)
	}
}

func cardText(card uiengine.Card) string {
	title := render.OneLine(card.Title)
	if title != "" {
		title = sanitize.WhatsAppText(richtext.Strong(title))
	}
	return strings.TrimSpace(title + "\n" + sanitize.WhatsAppText(render.Description(card)))
}

// asCarousel returns nil unless the cards make a carousel with nothing cut.
func asCarousel(cards []uiengine.Card) []channel.Message {
	if len(cards) < minCards {
		return nil
	}

	var carousel []channel.Message
	for i, card := range cards {
		message, fits := asCarouselCard(card)
		differsFromFirst := i > 0 && len(message.Options) != len(carousel[0].Options)
		if !fits || differsFromFirst {
			return nil
		}
		for j, option := range message.Options {
			message.Options[j].ID = optionID(i*maxCardButtons+j+1, option.Message)
		}
		carousel = append(carousel, message)
	}
	return carousel
}

func asCarouselCard(card uiengine.Card) (message channel.Message, fits bool) {
	options, links := render.SortButtons(card.Buttons)
	message = channel.Message{
		Kind:    channel.KindButtons,
		Text:    cardText(card),
		Image:   card.ImageURL,
		Options: options,
		Link:    soleLink(options, links),
	}

	var buttonsFit bool
	if message.Link != nil {
		message.Kind = channel.KindLink
		buttonsFit = render.Fits(message.Link.Label, maxButtonTitle)
	} else {
		countFits := len(options) > 0 && len(options) <= maxCardButtons
		buttonsFit = len(links) == 0 && countFits && titlesFit(options, maxButtonTitle)
	}
	textFits := render.Fits(message.Text, maxCardText) && strings.Count(message.Text, "\n") <= maxCardLineBreaks
	return message, buttonsFit && textFits && canShow(message.Image)
}
