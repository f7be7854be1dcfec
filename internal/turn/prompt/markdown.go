package prompt

import (
	"slices"
	"strings"

	"github.com/turnway/turnway/uiengine"
)

// Markdown renders messages as text, for a reader who cannot be shown them.
func Markdown(items []uiengine.Item) string { return markdown(items, buttonsText) }

// MarkdownWithLinks is Markdown for a reader who must be able to follow the buttons that open URLs.
func MarkdownWithLinks(items []uiengine.Item) string { return markdown(items, buttonsWithLinks) }

func markdown(items []uiengine.Item, buttons func([]uiengine.Button) string) string {
	var parts []string
	for _, item := range items {
		switch p := item.Payload.(type) {
		case *uiengine.Text:
			parts = append(parts, p.Message)
		case *uiengine.Choice:
			parts = append(parts, buttons(p.Buttons))
		case *uiengine.Visual:
			parts = append(parts, p.Image)
		case *uiengine.IFrame:
			parts = append(parts, p.URL)
		case *uiengine.Card:
			parts = append(parts, cardText(*p, buttons(p.Buttons)))
		case *uiengine.Carousel:
			for _, c := range p.Cards {
				parts = append(parts, cardText(c, buttons(c.Buttons)))
			}
		case *uiengine.Form:
			parts = append(parts, strings.TrimSpace(p.Title+"\n"+fieldsText(p.Fields...)))
		case *uiengine.Input:
			parts = append(parts, fieldsText(p.Field))
		}
	}
	return strings.Join(parts, "\n\n")
}

func cardText(c uiengine.Card, buttons string) string {
	text := "**" + c.Title + "**"
	if c.Description != nil {
		text += "\n" + c.Description.Text
	}
	return strings.TrimSpace(text + "\n" + buttons)
}

func buttonsText(buttons []uiengine.Button) string {
	lines := make([]string, len(buttons))
	for i, button := range buttons {
		lines[i] = "- " + button.Name
	}
	return strings.Join(lines, "\n")
}

func buttonsWithLinks(buttons []uiengine.Button) string {
	named := slices.Clone(buttons)
	for i, button := range buttons {
		if url := button.Request.Payload.URL; url != "" {
			named[i].Name += ": " + url
		}
	}
	return buttonsText(named)
}

func fieldsText(fields ...uiengine.Field) string {
	labels := make([]string, len(fields))
	for i, field := range fields {
		labels[i] = field.Label
	}
	return "Please give: " + strings.Join(labels, ", ")
}
