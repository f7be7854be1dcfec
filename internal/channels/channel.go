// Package channels runs the channels of the config file. It does what is the same for every
// messaging service: webhooks, senders and their sessions, consent, and the outbox.
//
// A webhook's message is in the log before the service is answered. What goes out is put
// in an outbox by the commit that logs it, and any node sends it, in order for each
// recipient. A message that may have left is never sent again.
//
// The built-in services are in the packages below this one. Like any extension, each is a
// [channel.Factory], and this package imports none of them.
package channels

import (
	"maps"
	"strings"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/internal/session"
)

// Path and a channel's id make its webhook's path.
const Path = "/channels/"

// phoneInput is the session input that holds a sender's number. Only a webhook sets it.
const phoneInput = "userPhone"

// A Channel is one entry of the config file, with the adapter that speaks to its service.
type Channel struct {
	Config
	// Target is what its turns are rendered for.
	Target render.Target

	adapter channel.Channel
	traits  channel.Traits
}

// sessionOf returns the id of a sender's session.
func (c *Channel) sessionOf(senderID string) string {
	return session.ChannelPrefix + c.ID + ":" + senderID
}

// parseSession is the inverse of sessionOf.
func parseSession(id string) (channelID, senderID string) {
	channelID, senderID, _ = strings.Cut(strings.TrimPrefix(id, session.ChannelPrefix), ":")
	return channelID, senderID
}

// inputsOf returns the session inputs that say who a sender is.
func (c *Channel) inputsOf(name string, from channel.Address) map[string]any {
	inputs := map[string]any{"userName": name, phoneInput: from.Phone}
	inputs[c.traits.UserIDInput] = from.UserID
	maps.DeleteFunc(inputs, func(_ string, value any) bool { return value == "" })
	return inputs
}

// addressOf reads back the address that inputsOf stored.
func (c *Channel) addressOf(s *session.Session) (to channel.Address) {
	to.Phone, _ = s.Inputs[phoneInput].(string)
	to.UserID, _ = s.Inputs[c.traits.UserIDInput].(string)
	return to
}
