package whatsapp

import (
	"cmp"
	"strings"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/channels/render"
)

const product = "whatsapp"

// maxTemplateText leaves room in a template's 1,024 characters for its own words.
const maxTemplateText = 700

// A request is the body of a POST to /messages: a message, or a read receipt.
type request struct {
	Product string `json:"messaging_product"`

	Phone       string           `json:"to,omitempty"`
	UserID      string           `json:"recipient,omitempty"`
	Type        string           `json:"type,omitempty"`
	Text        *textContent     `json:"text,omitempty"`
	Image       *imageContent    `json:"image,omitempty"`
	Interactive *interactive     `json:"interactive,omitempty"`
	Template    *templateContent `json:"template,omitempty"`

	Status          string           `json:"status,omitempty"`
	MessageID       string           `json:"message_id,omitempty"`
	TypingIndicator *typingIndicator `json:"typing_indicator,omitempty"`
}

type textContent struct {
	Body string `json:"body"`
}

type imageContent struct {
	Link    string `json:"link"`
	Caption string `json:"caption,omitempty"`
}

type templateContent struct {
	Name       string              `json:"name"`
	Language   templateLanguage    `json:"language"`
	Components []templateComponent `json:"components,omitempty"`
}

type templateLanguage struct {
	Code string `json:"code"`
}

type templateComponent struct {
	Type       string              `json:"type"`
	Parameters []templateParameter `json:"parameters"`
}

type templateParameter struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type typingIndicator struct {
	Type string `json:"type"`
}

// requestTo addresses a request by phone number if there is one.
func requestTo(to channel.Address) request {
	if to.Phone != "" {
		return request{Product: product, Phone: to.Phone}
	}
	return request{Product: product, UserID: to.UserID}
}

func messageRequest(to channel.Address, message channel.Message) request {
	r := requestTo(to)
	switch message.Kind {
	case channel.KindText:
		r.Type = "text"
		r.Text = &textContent{Body: message.Text}
	case channel.KindImage:
		r.Type = "image"
		r.Image = &imageContent{Link: message.Image, Caption: message.Text}
	default:
		r.Type = "interactive"
		r.Interactive = interactiveOf(message, replyButton)
	}
	return r
}

func templateRequest(to channel.Address, template *Template, reply channel.Reply) request {
	r := requestTo(to)
	r.Type = "template"
	r.Template = &templateContent{Name: template.Name, Language: templateLanguage{Code: template.Language}}
	if template.WithText {
		parameter := templateParameter{Type: "text", Text: templateText(reply)}
		r.Template.Components = []templateComponent{{Type: "body", Parameters: []templateParameter{parameter}}}
	}
	return r
}

// templateText is the start of a reply on one line, since a parameter has no line breaks.
func templateText(reply channel.Reply) string {
	var words []string
	for _, message := range reply.Messages {
		words = append(words, strings.Fields(cmp.Or(message.Text, message.Image))...)
	}
	return render.Shorten(strings.Join(words, " "), maxTemplateText)
}

func readRequest(receipt channel.ReadReceipt) request {
	r := request{Product: product, Status: "read", MessageID: receipt.Message.ID}
	if receipt.Typing {
		r.TypingIndicator = &typingIndicator{Type: "text"}
	}
	return r
}
