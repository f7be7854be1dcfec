package render

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/uiengine"
)

// ReplyWithNumber ends a text that lists numbered options.
const ReplyWithNumber = "Reply with a number."

// SortButtons separates the buttons that send a message from those that open a URL.
// Each option has its whole label as its title.
func SortButtons(buttons []uiengine.Button) (options []channel.Option, links []channel.Link) {
	for _, button := range buttons {
		label := cmp.Or(OneLine(button.Name), "?")
		payload := button.Request.Payload
		if payload.URL != "" {
			links = append(links, channel.Link{Label: label, URL: payload.URL})
		} else {
			options = append(options, channel.Option{Title: label, Message: cmp.Or(payload.Message, label)})
		}
	}
	return options, links
}

// Number gives options the next numbers, which run through the whole reply.
func Number(reply *channel.Reply, options []channel.Option) {
	for i := range options {
		options[i].Number = len(reply.Numbered) + 1
		reply.Numbered = append(reply.Numbered, options[i])
	}
}

// NumberedTitle returns an option's title after its number, as in "2. Cancel".
func NumberedTitle(option channel.Option) string {
	return strconv.Itoa(option.Number) + ". " + option.Title
}

// OptionLines writes numbered options, one to a line. escape prepares a label for the text around it.
//
// Typing a label that is a keyword would not select it, and might end all
// messages, so that option's line says what to type.
func OptionLines(options []channel.Option, keywords Keywords, escape func(string) string) string {
	lines := make([]string, len(options))
	for i, option := range options {
		lines[i] = NumberedTitle(channel.Option{Number: option.Number, Title: escape(option.Title)})
		if keywords.Of(option.Title) != "" {
			lines[i] += " (send the number, not the word)"
		}
	}
	return strings.Join(lines, "\n")
}

// LinkLines writes links, one to a line. escape prepares a label for the text around it.
func LinkLines(links []channel.Link, escape func(string) string) string {
	lines := make([]string, len(links))
	for i, link := range links {
		address := strings.TrimPrefix(link.URL, "mailto:")
		address = strings.TrimPrefix(address, "tel:")
		lines[i] = escape(link.Label) + ": " + address
	}
	return strings.Join(lines, "\n")
}

// Select returns the message of the option that a typed number or label names.
func Select(reply channel.Reply, typed string) (message string, ok bool) {
	typed = normalize(typed)
	if typed == "" {
		return "", false
	}
	number, _ := strconv.Atoi(strings.Trim(typed, "#()"))
	if number >= 1 && number <= len(reply.Numbered) {
		return reply.Numbered[number-1].Message, true
	}

	for _, option := range reply.Numbered {
		if typed != normalize(option.Title) && typed != normalize(NumberedTitle(option)) {
			continue
		}
		if ok && message != option.Message {
			return "", false // Two options have this label.
		}
		message = option.Message
		ok = true
	}
	return message, ok
}

// normalize removes the differences that a user cannot be expected to type.
func normalize(text string) string {
	text = OneLine(PlainPunctuation(text))
	return strings.ToLower(strings.TrimRight(text, ".!?"))
}

// FindOption returns the message of the option with this ID, if the messages or their cards have one.
func FindOption(messages []channel.Message, id string) (message string, ok bool) {
	hasID := func(option channel.Option) bool { return option.ID == id }
	for _, m := range messages {
		if i := slices.IndexFunc(m.Options, hasID); i >= 0 {
			return m.Options[i].Message, true
		}
		if message, ok := FindOption(m.Cards, id); ok {
			return message, true
		}
	}
	return "", false
}
