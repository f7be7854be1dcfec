package prompt

import (
	"strings"

	"github.com/turnway/turnway/uiengine"
)

// Markdown retells messages as text, for a reader who cannot be shown them.
func Markdown(items []uiengine.Item) string {
	var parts []string
	for _, item := range items {
		switch p := item.Payload.(type) {
		case *uiengine.Text:
			parts = append(parts, p.Message)
		case *uiengine.Choice:
			parts = append(parts, options(p.Buttons))
		case *uiengine.Visual:
			parts = append(parts, p.Image)
		case *uiengine.IFrame:
			parts = append(parts, p.URL)
		case *uiengine.Card:
			parts = append(parts, card(*p))
		case *uiengine.Carousel:
			for _, c := range p.Cards {
				parts = append(parts, card(c))
			}
		case *uiengine.Form:
			parts = append(parts, strings.TrimSpace(p.Title+"\n"+asksFor(p.Fields...)))
		case *uiengine.Input:
			parts = append(parts, asksFor(p.Field))
		}
	}
	return strings.Join(parts, "\n\n")
}

func card(c uiengine.Card) string {
	text := "**" + c.Title + "**"
	if c.Description != nil {
		text += "\n" + c.Description.Text
	}
	return strings.TrimSpace(text + "\n" + options(c.Buttons))
}

func options(buttons []uiengine.Button) string {
	lines := make([]string, len(buttons))
	for i, button := range buttons {
		lines[i] = "- " + button.Name
	}
	return strings.Join(lines, "\n")
}

func asksFor(fields ...uiengine.Field) string {
	labels := make([]string, len(fields))
	for i, field := range fields {
		labels[i] = field.Label
	}
	return "Please give: " + strings.Join(labels, ", ")
}
