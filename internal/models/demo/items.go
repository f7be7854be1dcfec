package demo

import (
	"fmt"
	"strings"

	"github.com/turnway/turnway/uiengine"
)

func text(format string, args ...any) uiengine.Item {
	return uiengine.TextItem(fmt.Sprintf(format, args...))
}

func sayButton(name, message string) uiengine.Button {
	return uiengine.Button{
		Name:    name,
		Request: uiengine.Request{Type: "text", Payload: uiengine.RequestPayload{Message: message}},
	}
}

func choice(buttons ...uiengine.Button) uiengine.Item {
	return uiengine.Item{Type: uiengine.TypeChoice, Payload: &uiengine.Choice{Buttons: buttons}}
}

var (
	browseButton  = sayButton("Browse products", "Show me your products")
	trackButton   = sayButton("Track an order", "Where is my order?")
	returnsButton = sayButton("Return policy", "What is your return policy?")
	messageButton = sayButton("Leave a message", "I want to leave a message")
	personButton  = sayButton("Talk to a person", "I want to talk to a person")

	menu = choice(browseButton, trackButton, messageButton)
)

func (p product) card() uiengine.Card {
	open := uiengine.Request{Type: "open_url", Payload: uiengine.RequestPayload{URL: p.URL}}
	return uiengine.Card{
		Title:       p.Name + " · " + p.Price,
		ImageURL:    p.PNG,
		Description: &uiengine.Description{Text: p.Summary},
		Buttons:     []uiengine.Button{{Name: "View product", Request: open}},
	}
}

// cards makes one card an item of its own, and more a carousel.
func cards(list ...uiengine.Card) uiengine.Item {
	if len(list) == 1 {
		return uiengine.Item{Type: uiengine.TypeCard, Payload: &list[0]}
	}
	return uiengine.Item{Type: uiengine.TypeCarousel, Payload: &uiengine.Carousel{Cards: list}}
}

var contactForm = uiengine.Item{Type: uiengine.TypeForm, Payload: &uiengine.Form{
	Title: "Leave a message",
	Fields: []uiengine.Field{
		{ID: "name", Type: "text", Label: "Name", Required: true},
		{ID: "email", Type: "email", Label: "Email", Placeholder: "you@example.com", Required: true},
		{ID: "topic", Type: "select", Label: "Topic", Options: []uiengine.Option{
			{Value: "order", Label: "An order"},
			{Value: "product", Label: "A product"},
			{Value: "other", Label: "Something else"},
		}},
		{ID: "message", Type: "textarea", Label: "Message"},
	},
	SubmitButton: &uiengine.SubmitButton{Label: "Send", Style: "primary"},
	OnSubmit:     uiengine.OnSubmit{Type: "submit_form"},
}}

// markdown says in words what an item shows.
func markdown(item uiengine.Item) string {
	var parts []string
	switch p := item.Payload.(type) {
	case *uiengine.Text:
		return p.Message
	case *uiengine.Choice:
		for _, b := range p.Buttons {
			parts = append(parts, "“"+b.Request.Payload.Message+"”")
		}
		return "You can say " + strings.Join(parts, " or ") + "."
	case *uiengine.Card:
		title := "**" + p.Title + "**"
		if len(p.Buttons) > 0 {
			title = "[" + p.Title + "](" + p.Buttons[0].Request.Payload.URL + ")"
		}
		return title + ": " + p.Description.Text
	case *uiengine.Carousel:
		for _, card := range p.Cards {
			parts = append(parts, "- "+markdown(cards(card)))
		}
		return strings.Join(parts, "\n")
	case *uiengine.Form:
		for _, f := range p.Fields {
			parts = append(parts, strings.ToLower(f.Label))
		}
		return "Please send these in one message: " + strings.Join(parts, ", ") + "."
	}
	return ""
}
