package whatsapp

import "github.com/turnway/turnway/gateway/channel"

// An interactive is a message with something to tap, or one card of a carousel.
type interactive struct {
	Type      string       `json:"type"`
	CardIndex *int         `json:"card_index,omitempty"`
	Header    *imageHeader `json:"header,omitempty"`
	Body      *textBody    `json:"body,omitempty"`
	Action    action       `json:"action"`
}

type imageHeader struct {
	Type  string       `json:"type"`
	Image imageContent `json:"image"`
}

type textBody struct {
	Text string `json:"text"`
}

// An action has the members for one type of interactive.
type action struct {
	Buttons []button `json:"buttons,omitempty"`

	ListButton string    `json:"button,omitempty"`
	Sections   []section `json:"sections,omitempty"`

	Name       string          `json:"name,omitempty"`
	Parameters *linkParameters `json:"parameters,omitempty"`

	Cards []*interactive `json:"cards,omitempty"`
}

type button struct {
	Type       string  `json:"type"`
	Reply      *choice `json:"reply,omitempty"`
	QuickReply *choice `json:"quick_reply,omitempty"`
}

type section struct {
	Title string   `json:"title"`
	Rows  []choice `json:"rows"`
}

// A choice is the content of a button, or a row of a list.
type choice struct {
	ID          string `json:"id"`
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
}

type linkParameters struct {
	Label string `json:"display_text"`
	URL   string `json:"url"`
}

// replyButton makes a message's button.
func replyButton(option channel.Option) button {
	return button{Type: "reply", Reply: &choice{ID: option.ID, Title: option.Title}}
}

// quickReplyButton makes a card's button.
func quickReplyButton(option channel.Option) button {
	return button{Type: "quick_reply", QuickReply: &choice{ID: option.ID, Title: option.Title}}
}

func interactiveOf(message channel.Message, newButton func(channel.Option) button) *interactive {
	result := &interactive{}
	if message.Text != "" {
		result.Body = &textBody{Text: message.Text}
	}
	if message.Image != "" {
		result.Header = &imageHeader{Type: "image", Image: imageContent{Link: message.Image}}
	}

	switch message.Kind {
	case channel.KindButtons:
		result.Type = "button"
		for _, option := range message.Options {
			result.Action.Buttons = append(result.Action.Buttons, newButton(option))
		}
	case channel.KindList:
		result.Type = "list"
		result.Action = listAction(message)
	case channel.KindLink:
		result.Type = "cta_url"
		result.Action = action{Name: "cta_url", Parameters: &linkParameters{Label: message.Link.Label, URL: message.Link.URL}}
	case channel.KindCarousel:
		result.Type = "carousel"
		result.Action = carouselAction(message)
	}
	return result
}

func listAction(message channel.Message) action {
	var rows []choice
	for _, option := range message.Options {
		rows = append(rows, choice{ID: option.ID, Title: option.Title, Description: option.Description})
	}
	return action{ListButton: message.ListButton, Sections: []section{{Title: message.ListButton, Rows: rows}}}
}

func carouselAction(message channel.Message) action {
	var cards []*interactive
	for i, content := range message.Cards {
		card := interactiveOf(content, quickReplyButton)
		card.CardIndex = new(i)
		card.Type = "cta_url" // Meta wants this type even on a card with buttons.
		cards = append(cards, card)
	}
	return action{Cards: cards}
}
