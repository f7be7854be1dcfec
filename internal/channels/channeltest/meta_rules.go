package channeltest

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	e164      = regexp.MustCompile(`^\+\d{5,15}$`)
	userID    = regexp.MustCompile(`^[A-Z]{2}\.[A-Za-z0-9]{1,128}$`)
	webURL    = regexp.MustCompile(`(?i)^https?://\S+$`)
	jpegOrPNG = regexp.MustCompile(`(?i)^https?://[^?#\s]+\.(jpe?g|png)([?#]\S*)?$`)
)

// CheckMeta returns why Meta would refuse a request to /messages.
func CheckMeta(body []byte) error {
	var c checker
	r := gjson.ParseBytes(body)
	c.require(gjson.ValidBytes(body) && r.Get("messaging_product").Str == "whatsapp", "messaging_product must be whatsapp")
	if r.Get("status").Str == "read" {
		c.text(r, "message_id", 256)
		return errors.Join(c.faults...)
	}
	c.require(e164.MatchString(r.Get("to").Str) != userID.MatchString(r.Get("recipient").Str), "give `to` with its plus, or `recipient`")
	switch kind := r.Get("type").Str; kind {
	case "text":
		c.text(r, "text.body", 4096)
	case "image":
		c.image(r)
		c.optional(r, "image.caption", 1024)
	case "interactive":
		c.interactive(r.Get("interactive"))
	case "template":
		c.text(r, "template.name", 512)
		c.text(r, "template.language.code", 10)
		for _, parameter := range r.Get("template.components.0.parameters").Array() {
			c.text(parameter, "text", 1024)
			c.require(!strings.ContainsAny(parameter.Get("text").Str, "\n\t"), "a parameter has no line breaks or tabs")
		}
	default:
		c.require(false, "unknown type %q", kind)
	}
	return errors.Join(c.faults...)
}

type checker struct{ faults []error }

func (c *checker) require(ok bool, format string, args ...any) {
	if !ok {
		c.faults = append(c.faults, fmt.Errorf(format, args...))
	}
}

func (c *checker) text(r gjson.Result, path string, limit int) {
	text := r.Get(path).Str
	c.require(strings.TrimSpace(text) != "" && length(text) <= limit, "%s has %d characters, not 1 to %d", path, length(text), limit)
}

func (c *checker) optional(r gjson.Result, path string, limit int) {
	if r.Get(path).Exists() {
		c.text(r, path, limit)
	}
}

func (c *checker) image(r gjson.Result) {
	c.require(jpegOrPNG.MatchString(r.Get("image.link").Str), "%q is not a JPEG or PNG", r.Get("image.link").Str)
}

func (c *checker) count(items []gjson.Result, name string, least, most int) []gjson.Result {
	c.require(len(items) >= least && len(items) <= most, "%d %s, not %d to %d", len(items), name, least, most)
	return items
}

func (c *checker) unique(items []gjson.Result, path string, limit int) {
	seen := map[string]bool{}
	for _, item := range items {
		c.text(item, path, limit)
		c.require(!seen[item.Get(path).Str], "%s %q is repeated", path, item.Get(path).Str)
		seen[item.Get(path).Str] = true
	}
}

func (c *checker) interactive(r gjson.Result) {
	c.text(r, "body.text", 1024)
	kind := r.Get("type").Str
	header := r.Get("header")
	if header.Exists() {
		c.require(kind == "button" || kind == "cta_url", "a %s has no media header", kind)
		c.image(header)
	}
	switch kind {
	case "button":
		c.buttons(r, "reply", 3)
	case "cta_url":
		c.link(r)
	case "list":
		c.text(r, "action.button", 20)
		var rows []gjson.Result
		for _, section := range c.count(r.Get("action.sections").Array(), "sections", 1, 10) {
			c.optional(section, "title", 24)
			rows = append(rows, section.Get("rows").Array()...)
		}
		for _, row := range c.count(rows, "rows", 1, 10) {
			c.text(row, "title", 24)
			c.optional(row, "description", 72)
		}
		c.unique(rows, "id", 200)
	case "carousel":
		c.cards(c.count(r.Get("action.cards").Array(), "cards", 2, 10))
	default:
		c.require(false, "unknown interactive type %q", kind)
	}
}

func (c *checker) buttons(r gjson.Result, kind string, most int) {
	buttons := c.count(r.Get("action.buttons").Array(), "buttons", 1, most)
	for _, button := range buttons {
		c.require(button.Get("type").Str == kind, "a button's type must be %s", kind)
	}
	c.unique(buttons, kind+".title", 20)
	c.unique(buttons, kind+".id", 256)
}

func (c *checker) link(r gjson.Result) {
	c.require(r.Get("action.name").Str == "cta_url" && webURL.MatchString(r.Get("action.parameters.url").Str), "a link button needs a web URL")
	c.text(r, "action.parameters.display_text", 20)
}

func (c *checker) cards(cards []gjson.Result) {
	for i, card := range cards {
		c.require(card.Get("card_index").Raw == fmt.Sprint(i) && card.Get("type").Str == "cta_url", "card %d has a wrong index or type", i)
		c.image(card.Get("header"))
		c.optional(card, "body.text", 160)
		c.require(strings.Count(card.Get("body.text").Str, "\n") <= 2, "card %d has over two line breaks", i)
		c.require(card.Get("action.buttons.#").Int() == cards[0].Get("action.buttons.#").Int(), "card %d has other buttons than the first", i)
		if card.Get("action.buttons").Exists() {
			c.buttons(card, "quick_reply", 2)
		} else {
			c.link(card)
		}
	}
}
