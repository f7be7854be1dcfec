package termchat

import (
	"fmt"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/builtin"

	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

// target is nil unless the origin is a channel that Turnway itself sends to.
func (o Options) target() *render.Target {
	target, ok := builtin.Previews(o.ImagesAsLinks)[sanitize.ChannelOf(o.Origin).Name()]
	if !ok {
		return nil
	}
	return &target
}

// layOutReply shows a reply as the console's channel would get it, if it has one.
func (c *console) layOutReply(messages []uiengine.Message, texts textMode) *layout {
	if c.target == nil {
		return layOutMessages(messages, texts)
	}
	l := &layout{sent: c.target.Render(uiengine.TurnProps{Messages: messages})}
	for _, option := range l.sent.Numbered {
		l.addOption(option)
	}
	for _, m := range l.sent.Messages {
		l.addSent("", m)
	}
	return l
}

func (l *layout) addOption(o channel.Option) (number int) {
	var button uiengine.Button
	button.Request.Payload.Message = o.Message
	l.buttons = append(l.buttons, button)
	return len(l.buttons)
}

// addSent draws one of a channel's messages in a box.
func (l *layout) addSent(margin string, m channel.Message) {
	heading := m.Kind
	switch {
	case m.Segments == 1:
		heading = m.Encoding + ", 1 segment"
	case m.Segments > 1:
		heading = fmt.Sprintf("%s, %d segments", m.Encoding, m.Segments)
	case m.ListButton != "":
		heading += ": " + m.ListButton
	}
	l.add(margin+"┌ ", dim, heading)

	inner := margin + "│ "
	if m.Image != "" {
		l.add(inner, dim, "Image: "+m.Image)
	}
	if m.Text != "" {
		l.add(inner, plain, m.Text)
	}
	for _, option := range m.Options {
		if option.Number == 0 {
			option.Number = l.addOption(option)
		}
		l.addNumbered(inner, option.Number, option.Title, option.Description)
	}
	if m.Link != nil {
		l.add(inner, accent, fmt.Sprintf("[%s]  %s", m.Link.Label, m.Link.URL))
	}
	for _, card := range m.Cards {
		l.addSent(inner, card)
	}
	l.add(margin+"└", plain, "")
}

// requestFor reads a line as the channel would: literally, or as an option's label.
func (c *chat) requestFor(line string) request {
	target := c.console.target
	if target == nil {
		return request{Prompt: line}
	}
	if target.KeywordOf(line) != "" {
		c.console.note("On the real channel %q is a keyword, and the agent would not see it.", line)
	} else if message, ok := render.Select(c.sent, line); ok {
		line = message
	}
	return request{Prompt: line, Literal: true}
}
