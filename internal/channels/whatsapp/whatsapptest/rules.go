package whatsapptest

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnway/turnway/internal/channels/channeltest"
)

var (
	userID    = regexp.MustCompile(`^[A-Z]{2}\.[A-Za-z0-9]{1,128}$`)
	jpegOrPNG = regexp.MustCompile(`(?i)^https?://[^?#\s]+\.(jpe?g|png)([?#]\S*)?$`)
)

// Check returns why Meta would refuse a request to /messages.
func Check(body []byte) error {
	var c checker
	request := gjson.ParseBytes(body)
	c.Require(gjson.ValidBytes(body), "the body must be JSON")
	c.Require(request.Get("messaging_product").Str == "whatsapp", "messaging_product must be whatsapp")
	if request.Get("status").Str == "read" {
		c.text(request, "message_id", 256)
		return c.Err()
	}

	hasPhone := channeltest.E164.MatchString(request.Get("to").Str)
	hasUserID := userID.MatchString(request.Get("recipient").Str)
	c.Require(hasPhone != hasUserID, "give `to` with its plus, or `recipient`")

	switch kind := request.Get("type").Str; kind {
	case "text":
		c.text(request, "text.body", 4096)
	case "image":
		c.image(request)
		c.optionalText(request, "image.caption", 1024)
	case "interactive":
		c.interactive(request.Get("interactive"))
	case "template":
		c.template(request)
	default:
		c.Require(false, "unknown type %q", kind)
	}
	return c.Err()
}

type checker struct {
	channeltest.Checker
}

func (c *checker) text(parent gjson.Result, path string, limit int) {
	text := parent.Get(path).Str
	length := channeltest.Length(text)
	c.Require(strings.TrimSpace(text) != "" && length <= limit, "%s has %d characters, not 1 to %d", path, length, limit)
}

func (c *checker) optionalText(parent gjson.Result, path string, limit int) {
	if parent.Get(path).Exists() {
		c.text(parent, path, limit)
	}
}

func (c *checker) uniqueTexts(items []gjson.Result, path string, limit int) {
	seen := map[string]bool{}
	for _, item := range items {
		c.text(item, path, limit)
		text := item.Get(path).Str
		c.Require(!seen[text], "%s %q is repeated", path, text)
		seen[text] = true
	}
}

func (c *checker) count(items []gjson.Result, name string, least, most int) {
	c.Require(len(items) >= least && len(items) <= most, "%d %s, not %d to %d", len(items), name, least, most)
}

func (c *checker) image(parent gjson.Result) {
	link := parent.Get("image.link").Str
	c.Require(jpegOrPNG.MatchString(link), "%q is not a JPEG or PNG", link)
}

func (c *checker) template(request gjson.Result) {
	c.text(request, "template.name", 512)
	c.text(request, "template.language.code", 10)
	for _, parameter := range request.Get("template.components.0.parameters").Array() {
		c.text(parameter, "text", 1024)
		c.Require(!strings.ContainsAny(parameter.Get("text").Str, "\n\t"), "a parameter has no line breaks or tabs")
	}
}

func (c *checker) interactive(message gjson.Result) {
	c.text(message, "body.text", 1024)
	kind := message.Get("type").Str
	if header := message.Get("header"); header.Exists() {
		c.Require(kind == "button" || kind == "cta_url", "a %s has no media header", kind)
		c.image(header)
	}

	switch kind {
	case "button":
		c.buttons(message, "reply", 3)
	case "cta_url":
		c.link(message)
	case "list":
		c.list(message)
	case "carousel":
		c.carousel(message)
	default:
		c.Require(false, "unknown interactive type %q", kind)
	}
}

func (c *checker) buttons(message gjson.Result, kind string, most int) {
	buttons := message.Get("action.buttons").Array()
	c.count(buttons, "buttons", 1, most)
	for _, button := range buttons {
		c.Require(button.Get("type").Str == kind, "a button's type must be %s", kind)
	}
	c.uniqueTexts(buttons, kind+".title", 20)
	c.uniqueTexts(buttons, kind+".id", 256)
}

func (c *checker) link(message gjson.Result) {
	c.Require(message.Get("action.name").Str == "cta_url", "a link button's name must be cta_url")
	c.Require(channeltest.WebURL.MatchString(message.Get("action.parameters.url").Str), "a link button needs a web URL")
	c.text(message, "action.parameters.display_text", 20)
}

func (c *checker) list(message gjson.Result) {
	c.text(message, "action.button", 20)

	sections := message.Get("action.sections").Array()
	c.count(sections, "sections", 1, 10)
	var rows []gjson.Result
	for _, section := range sections {
		c.optionalText(section, "title", 24)
		rows = append(rows, section.Get("rows").Array()...)
	}

	c.count(rows, "rows", 1, 10)
	for _, row := range rows {
		c.text(row, "title", 24)
		c.optionalText(row, "description", 72)
	}
	c.uniqueTexts(rows, "id", 200)
}

func (c *checker) carousel(message gjson.Result) {
	cards := message.Get("action.cards").Array()
	c.count(cards, "cards", 2, 10)
	for i, card := range cards {
		c.Require(card.Get("card_index").Raw == strconv.Itoa(i), "card %d has a wrong index", i)
		c.Require(card.Get("type").Str == "cta_url", "card %d has a wrong type", i)
		c.image(card.Get("header"))
		c.optionalText(card, "body.text", 160)
		c.Require(strings.Count(card.Get("body.text").Str, "\n") <= 2, "card %d has over two line breaks", i)

		sameButtonCount := card.Get("action.buttons.#").Int() == cards[0].Get("action.buttons.#").Int()
		c.Require(sameButtonCount, "card %d has other buttons than the first", i)
		if card.Get("action.buttons").Exists() {
			c.buttons(card, "quick_reply", 2)
		} else {
			c.link(card)
		}
	}
}
