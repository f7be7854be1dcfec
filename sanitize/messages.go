package sanitize

import (
	"strings"

	"golang.org/x/net/html"

	"github.com/turnway/turnway/sanitize/internal/replyparse"
	"github.com/turnway/turnway/uiengine"
)

// Each method here returns nil for something that it has dropped.

func (c *checker) choice(v *replyparse.Value, at *path) uiengine.Payload {
	buttons := c.buttons(v, at)
	if buttons == nil {
		c.drop(noButtons, at.parent)
		return nil
	}
	return &uiengine.Choice{Buttons: buttons}
}

func (c *checker) buttons(owner *replyparse.Value, at *path) []uiengine.Button {
	var buttons []uiengine.Button
	for i, v := range owner.Get("buttons").Items() {
		button, why := c.button(v)
		if why != "" {
			c.drop(why, at.element("buttons", i))
		} else {
			buttons = append(buttons, button)
		}
	}
	return buttons
}

func (c *checker) button(v *replyparse.Value) (uiengine.Button, reason) {
	request := v.Get("request")
	b := uiengine.Button{Name: v.Get("name").Str(), Request: uiengine.Request{Type: request.Get("type").Str()}}
	message := request.Get("payload").Get("message").Str()
	var why reason
	switch {
	case isBlank(b.Name):
		why = buttonNoName
	case b.Request.Type == "open_url":
		b.Request.Payload.URL = strings.TrimSpace(request.Get("payload").Get("url").Str())
		why = c.checkURL(b.Request.Payload.URL, forLink)
	case b.Request.Type == "text" && !isBlank(message):
		b.Request.Payload.Message = message
	default:
		why = buttonNoReply
	}
	return b, why
}

// goodURL returns url if it is good for the use, and otherwise drops it and returns "".
func (c *checker) goodURL(url string, use urlUse, at *path) string {
	url = strings.TrimSpace(url)
	why := c.checkURL(url, use)
	if why != "" {
		c.drop(why, at)
		return ""
	}
	return url
}

func (c *checker) visual(v *replyparse.Value, at *path) uiengine.Payload {
	image := c.goodURL(v.Get("image").Str(), forImage, at.member("image"))
	if image != "" {
		return &uiengine.Visual{Image: image}
	}
	return nil
}

func (c *checker) card(v *replyparse.Value, at *path) *uiengine.Card {
	card := &uiengine.Card{Title: v.Get("title").Str()}
	if isBlank(card.Title) {
		c.drop(cardNoTitle, at)
		return nil
	}
	image := v.Get("imageUrl")
	if image.Kind() != replyparse.Null {
		card.ImageURL = c.goodURL(image.Str(), forImage, at.member("imageUrl"))
	}

	description := v.Get("description")
	if description.Kind() == replyparse.Object {
		description = description.Get("text")
	}

	text := description.Str()
	if text != "" {
		text = c.markdown(text, at.member("description"))
		if !isBlank(text) {
			card.Description = &uiengine.Description{Text: text}
		}
	}
	card.Buttons = c.buttons(v, at)
	return card
}

func (c *checker) iFrame(v *replyparse.Value, at *path) uiengine.Payload {
	url := v.Get("url").Str()
	if strings.Contains(url, "<") {
		url = frameSource(url)
	}
	url = c.goodURL(url, forFrame, at.member("url"))
	if url == "" {
		return nil
	}
	layout := v.Get("layout").Str()
	if layout != "vertical" {
		layout = "horizontal"
	}
	return &uiengine.IFrame{Layout: layout, URL: url}
}

// frameSource returns the src of the first iframe in markup, or "".
func frameSource(markup string) string {
	tokens := html.NewTokenizer(strings.NewReader(markup))
	for tokens.Next() != html.ErrorToken {
		name, more := tokens.TagName()
		for string(name) == "iframe" && more {
			var key, value []byte
			key, value, more = tokens.TagAttr()
			if string(key) == "src" {
				return string(value)
			}
		}
	}
	return ""
}
