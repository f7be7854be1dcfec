package whatsapp

import (
	"crypto/sha256"
	"fmt"
	"regexp"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/channels/render"
)

// maxOptionID is the smaller of WhatsApp's two limits, that of a list's rows.
const maxOptionID = 200

// optionIDPrefix matches the start of what optionID returns, and captures its separator.
var optionIDPrefix = regexp.MustCompile(`^\d+([:#]).`)

// optionID holds the message itself if it can, so that a tap needs no look-up
// however old its button is. Otherwise it holds the message's hash.
func optionID(index int, message string) string {
	id := fmt.Sprintf("%d:%s", index, message)
	if len(id) <= maxOptionID && message == render.OneLine(message) {
		return id
	}
	return fmt.Sprintf("%d#%.12x", index, sha256.Sum256([]byte(message)))
}

// optionOf reads an id that optionID made. It returns nil for any other, such as
// that of a template's button, whose text then counts as typed.
func optionOf(id string) *channel.Option {
	match := optionIDPrefix.FindStringSubmatchIndex(id)
	if match == nil {
		return nil
	}
	option := &channel.Option{ID: id}
	if separator := match[2]; id[separator] == ':' {
		option.Message = id[separator+1:]
	}
	return option
}
