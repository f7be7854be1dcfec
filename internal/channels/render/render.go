// Package render turns a sanitized turn into the messages that WhatsApp or SMS
// is sent. Its functions are pure, so a preview is exactly what would go out.
//
// Every message is within its service's limits, and no option is lost. Lengths
// are counted in UTF-16 units, which is never fewer than either service counts.
package render

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/turnway/turnway/internal/base/richtext"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

// The channels, named as origins are.
const (
	WhatsApp = "whatsapp"
	SMS      = "sms"
)

// The kinds of Message. SMS has the first two.
const (
	KindText     = "text"
	KindImage    = "image"
	KindButtons  = "buttons"
	KindList     = "list"
	KindLink     = "link"
	KindCarousel = "carousel"
)

// A Target is what a turn is rendered for.
type Target struct {
	Channel string
	// ImagesAsLinks is for an SMS number that cannot send MMS.
	ImagesAsLinks bool
}

// A Reply is a rendered turn.
type Reply struct {
	Channel  string    `json:"channel"`
	Messages []Message `json:"messages"`
	// Numbered holds the options that a typed number selects.
	Numbered []Option `json:"numbered,omitempty"`
}

// A Message is one send, or one card of a carousel.
type Message struct {
	Kind       string    `json:"kind"`
	Text       string    `json:"text,omitempty"`
	Image      string    `json:"image,omitempty"`
	Options    []Option  `json:"options,omitempty"`
	ListButton string    `json:"listButton,omitempty"`
	Link       *Link     `json:"link,omitempty"`
	Cards      []Message `json:"cards,omitempty"`
	Encoding   string    `json:"encoding,omitempty"`
	Segments   int       `json:"segments,omitempty"`
}

// An Option says its Message when it is tapped or selected.
type Option struct {
	ID          string `json:"id,omitempty"`
	Number      int    `json:"number,omitempty"`
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
	Message     string `json:"message"`
}

// A Link is a button that opens a page.
type Link struct {
	Label string `json:"label"`
	URL   string `json:"url"`
}

// Known reports whether this package renders for a channel.
func Known(channel string) bool { return channel == WhatsApp || channel == SMS }

// Render renders for a Known channel. Forms, which neither has, are left out.
func (t Target) Render(messages []uiengine.Message) Reply {
	if t.Channel == SMS {
		return renderSMS(messages, t.ImagesAsLinks)
	}
	return renderWhatsApp(messages)
}

// Select returns the message of the option that a typed number or label names.
func (r Reply) Select(typed string) (message string, ok bool) {
	typed = folded(typed)
	number, _ := strconv.Atoi(strings.Trim(typed, "#()"))
	if number >= 1 && number <= len(r.Numbered) {
		return r.Numbered[number-1].Message, true
	}
	for _, option := range r.Numbered {
		if typed == "" || typed != folded(option.Title) && typed != folded(option.line()) {
			continue
		}
		if ok && message != option.Message {
			return "", false // two options have this label
		}
		message = option.Message
		ok = true
	}
	return message, ok
}

func folded(text string) string {
	return strings.ToLower(strings.TrimRight(oneLine(plainPunctuation(text)), ".!?"))
}

// number gives options the next numbers, which run through the whole reply.
func (r *Reply) number(options []Option) {
	for i := range options {
		options[i].Number = len(r.Numbered) + 1
		r.Numbered = append(r.Numbered, options[i])
	}
}

func (o Option) line() string { return strconv.Itoa(o.Number) + ". " + o.Title }

const replyWithNumber = "Reply with a number."

// sortButtons gives each option its whole label as its title.
func sortButtons(buttons []uiengine.Button) (options []Option, links []Link) {
	for _, b := range buttons {
		label := cmp.Or(oneLine(b.Name), "?")
		if payload := b.Request.Payload; payload.URL != "" {
			links = append(links, Link{label, payload.URL})
		} else {
			options = append(options, Option{Title: label, Message: cmp.Or(payload.Message, label)})
		}
	}
	return options, links
}

// inBody writes a label, which is plain text, for a message's body, where WhatsApp reads markup.
func inBody(channel, label string) string {
	if channel != WhatsApp || !strings.ContainsAny(label, "*_~") {
		return label
	}
	return sanitize.WhatsAppText(richtext.Escape(label))
}

func linkLines(channel string, links []Link) string {
	lines := make([]string, len(links))
	for i, link := range links {
		lines[i] = inBody(channel, link.Label) + ": " + strings.TrimPrefix(strings.TrimPrefix(link.URL, "mailto:"), "tel:")
	}
	return strings.Join(lines, "\n")
}

func hasExtension(image string, extensions ...string) bool {
	u, err := url.Parse(image)
	return err == nil && slices.Contains(extensions, strings.ToLower(path.Ext(u.Path)))
}

func description(card uiengine.Card) string {
	if card.Description == nil {
		return ""
	}
	return card.Description.Text
}

// maxID is the smaller of WhatsApp's limits, that of a list's rows.
const maxID = 200

// optionID holds the message itself if it can, so that a tap needs no look-up
// however old its button is.
func optionID(index int, message string) string {
	if id := strconv.Itoa(index) + ":" + message; len(id) <= maxID && message == oneLine(message) {
		return id
	}
	return strconv.Itoa(index) + "#" + digest(message)
}

func digest(message string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(message))) }

// Tapped returns the message that an option's ID holds, if it holds one.
func Tapped(id string) (message string, ok bool) {
	message, ok = strings.CutPrefix(strings.TrimLeft(id, "0123456789"), ":")
	return message, ok && message != ""
}

// TappedIn returns the message of the option with this ID, if the turn offers it.
func TappedIn(messages []uiengine.Message, id string) (message string, ok bool) {
	_, sum, _ := strings.Cut(id, "#")
	for _, m := range messages {
		var buttons []uiengine.Button
		switch p := m.Item.Payload.(type) {
		case *uiengine.Choice:
			buttons = p.Buttons
		case *uiengine.Card:
			buttons = p.Buttons
		case *uiengine.Carousel:
			for _, card := range p.Cards {
				buttons = append(buttons, card.Buttons...)
			}
		}
		for _, b := range buttons {
			if digest(b.Request.Payload.Message) == sum {
				return b.Request.Payload.Message, true
			}
		}
	}
	return "", false
}
