package sanitize

import (
	"slices"
	"strings"

	"github.com/turnway/turnway/uiengine"
)

// A Channel is where a turn is shown. The zero value is web chat.
type Channel struct{ index int }

type channelRules struct {
	name            string
	types           []string
	cardsNeedImages bool
	// advice ends the prompt.
	advice string
}

var (
	allTypes = []string{
		uiengine.TypeText, uiengine.TypeChoice, uiengine.TypeVisual, uiengine.TypeCard,
		uiengine.TypeCarousel, uiengine.TypeIFrame, uiengine.TypeForm, uiengine.TypeInput,
	}
	spokenTypes  = allTypes[:2]
	withoutForms = allTypes[:6]
)

const smsAdvice = "\nThe user reads this by SMS, so be brief. Never ask them to reply with CANCEL, END, QUIT, " +
	"REVOKE or STOP: " +
	"each of these words unsubscribes them."

// The first row is for no origin, and the last for any that is not listed.
var channels = []channelRules{
	{name: "web-chat", types: allTypes},
	{name: "text", types: allTypes},
	{name: "whatsapp", types: withoutForms, cardsNeedImages: true},
	{name: "sms", types: withoutForms, cardsNeedImages: true, advice: smsAdvice},
	{name: "telephony", types: spokenTypes},
	{name: "voice", types: withoutForms},
	{name: "messenger", types: withoutForms},
	{name: "instagram", types: withoutForms},
	{name: "discord", types: withoutForms},
	{name: "other", types: withoutForms},
}

var prompts = func() []string {
	prompts := make([]string, len(channels))
	for i, c := range channels {
		prompts[i] = uiengine.Prompt(c.types) + c.advice
	}
	return prompts
}()

// ChannelOf returns the channel for an origin in any letter case. No origin is
// web chat, and an unknown one is the channel named "other".
func ChannelOf(origin string) Channel {
	origin = strings.TrimSpace(origin)
	for i, c := range channels {
		if origin == "" || strings.EqualFold(origin, c.name) {
			return Channel{index: i}
		}
	}
	return Channel{index: len(channels) - 1}
}

// Channels returns every channel.
func Channels() []Channel {
	all := make([]Channel, len(channels))
	for i := range all {
		all[i].index = i
	}
	return all
}

// Name returns the channel's origin, in lower case.
func (c Channel) Name() string { return channels[c.index].name }

// Types returns the message types that the channel shows.
func (c Channel) Types() []string { return slices.Clone(channels[c.index].types) }

// Prompt returns the instructions that make a model write for the channel.
func (c Channel) Prompt() string { return prompts[c.index] }

func (c Channel) shows(messageType string) bool {
	return slices.Contains(channels[c.index].types, messageType)
}

func (c Channel) showsCard(card *uiengine.Card) bool {
	return c.shows(uiengine.TypeCard) && (card.ImageURL != "" || !channels[c.index].cardsNeedImages)
}
