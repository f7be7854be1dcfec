// Package render turns a sanitized turn into a channel's messages. It has the default
// plain-text renderer, and the pieces that the services' own renderers share.
// Its functions are pure, so a preview is exactly what would go out.
//
// Lengths are counted in UTF-16 units, which is never fewer than a service counts.
package render

import (
	"cmp"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/uiengine"
)

const (
	// defaultMaxText is the limit of SMS, the smallest among common services.
	defaultMaxText = 1600
	// minMaxText holds any one code point, so that splitting always advances.
	minMaxText = 2
)

// A Target is what a turn is rendered for.
type Target struct {
	// Origin names the channel as a session's origin does.
	Origin string

	keywords Keywords
	renderer channel.Renderer
}

// NewTarget returns the Target of a channel with these traits. It renders plain
// text unless the channel has a renderer of its own.
func NewTarget(adapter channel.Channel, traits channel.Traits) Target {
	renderer, ok := adapter.(channel.Renderer)
	if !ok {
		renderer = defaultRenderer(traits)
	}
	return Target{Origin: traits.Origin, keywords: traits.Keywords, renderer: renderer}
}

func defaultRenderer(traits channel.Traits) Plain {
	limit := defaultMaxText
	if traits.MaxText > 0 {
		limit = max(traits.MaxText, minMaxText)
	}
	return Plain{
		Keywords: traits.Keywords,
		Split:    func(text string) []string { return UTF16Units.Split(text, limit) },
	}
}

// Render returns the messages that carry a turn. Its Messages are never nil.
func (t Target) Render(turn uiengine.TurnProps) channel.Reply {
	reply := t.renderer.Render(turn)
	if reply.Messages == nil {
		reply.Messages = []channel.Message{}
	}
	return reply
}

// KeywordOf returns the keyword that a user's text is on this channel, or "".
func (t Target) KeywordOf(text string) channel.Keyword {
	return t.keywords.Of(text)
}

// TraitsOf returns a channel's traits, with the defaults filled in. kind is the name of its type.
func TraitsOf(kind string, adapter channel.Channel) channel.Traits {
	var traits channel.Traits
	if describer, ok := adapter.(channel.Describer); ok {
		traits = describer.Traits()
	}
	traits.Origin = cmp.Or(traits.Origin, kind)
	traits.UserIDInput = cmp.Or(traits.UserIDInput, "channelUserId")
	return traits
}
