package termchat

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/turnway/turnway/gateway/channel"

	"github.com/rivo/uniseg"

	"github.com/turnway/turnway/internal/base/richtext"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

// Terminal styles, each for a whole row.
const (
	plain  = ""
	bold   = "\x1b[1m"
	dim    = "\x1b[2m"
	accent = "\x1b[36m"
	reset  = "\x1b[0m"
)

// A textMode says how the text of a message is shown.
type textMode int

const (
	asPlainText textMode = iota // without Markdown's marks, for a terminal
	asMarkdown                  // with them, for a pipe
	asTyped                     // for a user's own message, which is not Markdown
)

// A row is one line of printable text, before wrapping.
type row struct {
	margin string
	text   string
	style  string
}

// A layout is a reply as rows, with its buttons in the order of their numbers.
type layout struct {
	rows    []row
	buttons []uiengine.Button
	sent    channel.Reply // if the rows show a channel's messages
	texts   textMode
}

func layOutMessages(messages []uiengine.Message, texts textMode) *layout {
	l := &layout{texts: texts}
	for i, message := range messages {
		if i > 0 {
			l.add("", plain, "")
		}
		switch payload := message.Item.Payload.(type) {
		case *uiengine.Text:
			l.add("", plain, l.markdown(payload.Message))
		case *uiengine.Choice:
			l.addButtons("", payload.Buttons)
		case *uiengine.Card:
			l.addCard(*payload)
		case *uiengine.Carousel:
			for _, card := range payload.Cards {
				l.addCard(card)
			}
		case *uiengine.Visual:
			l.add("", dim, "Image: "+payload.Image)
		case *uiengine.IFrame:
			l.add("", dim, "Page: "+payload.URL)
		case *uiengine.Form:
			l.addForm(cmp.Or(payload.Title, "Form"), payload.Description, payload.Fields)
		case *uiengine.Input:
			l.addForm("Your answer", "", []uiengine.Field{payload.Field})
		}
	}
	return l
}

func (l *layout) add(margin, style, text string) {
	for line := range strings.SplitSeq(strings.TrimRight(printable(text), "\n"), "\n") {
		l.rows = append(l.rows, row{margin, line, style})
	}
}

func (l *layout) addButtons(margin string, buttons []uiengine.Button) {
	for _, button := range buttons {
		l.buttons = append(l.buttons, button)
		l.addNumbered(margin, len(l.buttons), button.Name, button.Request.Payload.URL)
	}
}

func (l *layout) addNumbered(margin string, number int, title, detail string) {
	l.add(margin, accent, strings.TrimSpace(fmt.Sprintf("[%d] %s  %s", number, title, detail)))
}

func (l *layout) addCard(card uiengine.Card) {
	l.add("┌ ", bold, card.Title)
	if card.Description != nil {
		l.add("│ ", plain, l.markdown(card.Description.Text))
	}
	if card.ImageURL != "" {
		l.add("│ ", dim, "Image: "+card.ImageURL)
	}
	l.addButtons("│ ", card.Buttons)
	l.add("└", plain, "")
}

func (l *layout) addForm(title, description string, fields []uiengine.Field) {
	l.add("┌ ", bold, title)
	if description != "" {
		l.add("│ ", plain, description)
	}
	for _, field := range fields {
		l.add("│ ", plain, "· "+label(field))
	}
	l.add("└", plain, "")
}

func (l *layout) markdown(text string) string {
	switch l.texts {
	case asPlainText:
		return sanitize.PlainText(text)
	case asMarkdown:
		return richtext.ResolveEscapedBreaks(text)
	}
	return text
}

func (l *layout) text() string {
	var text strings.Builder
	for _, r := range l.rows {
		text.WriteString(strings.TrimRight(r.margin+r.text, " ") + "\n")
	}
	return text.String()
}

// lines wraps the rows so that each line takes exactly one of the screen's.
func (l *layout) lines(width int, styled bool) []string {
	var lines []string
	for _, r := range l.rows {
		margin := r.margin
		room := max(2, width-1-uniseg.StringWidth(margin))
		for _, piece := range wrap(strings.ReplaceAll(r.text, "\t", "    "), room) {
			if styled && r.style != plain {
				piece = r.style + piece + reset
			}
			lines = append(lines, margin+piece)
			margin = strings.Replace(margin, "┌", "│", 1)
		}
	}
	return lines
}
