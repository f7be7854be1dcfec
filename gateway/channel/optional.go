package channel

import (
	"context"
	"io"

	"github.com/turnway/turnway/uiengine"
)

// A Describer is a Channel that differs from the defaults in [Traits].
type Describer interface {
	// Traits must always return the same value.
	Traits() Traits
}

// Traits tell the gateway about a service. The zero value of each field is a safe default.
type Traits struct {
	// Origin is the channel that the sessions are listed under, and it chooses the
	// sanitizer's rules: see sanitize.ChannelOf. It defaults to the name of the channel's
	// type. An origin that the sanitizer does not know gets every message type but forms.
	Origin string

	// MaxText is the longest text that the service takes, in UTF-16 units. Longer text is
	// split into several messages. It defaults to 1,600, and a [Renderer] has no use for it.
	MaxText int

	// UserIDInput names the session input that holds Address.UserID, and defaults to
	// channelUserId. Replies are addressed from it, so keep it once the channel is live.
	UserIDInput string

	// Keywords adds words, in upper case, to those that every channel has: STOP,
	// STOPALL, UNSUBSCRIBE, OPTOUT, START, UNSTOP and HELP.
	Keywords map[string]Keyword

	// ConfirmsConsent says that the service itself confirms an opt-out or an opt-in,
	// so the gateway does not.
	ConfirmsConsent bool

	// Number is for a service that posts the messages of several channels to one webhook.
	Number Number
}

// A Number is a channel's own phone number or account at its service.
type Number struct {
	// ID is the service's id for it. The gateway refuses two channels of one type with the same ID.
	ID string

	// ConfigKey is the key that ID comes from, for error messages.
	ConfigKey string

	// Group says which numbers share a webhook. A webhook may carry messages for any channel
	// of the same type and Group, so use the secret that signs it. It is never shown or stored.
	// With an empty Group, a webhook carries messages for its own channel only.
	Group string
}

// A Renderer is a Channel that has its own markup, images or buttons.
type Renderer interface {
	// Render turns a turn into messages that are within the service's limits.
	//
	// What models and people wrote has been sanitized. The channel's `texts` and the
	// agent's fallbackMessage come as they were configured. Texts and descriptions are Markdown, which
	// sanitize.PlainText converts. Titles and labels are plain text.
	//
	// Render is called many times for one turn, and on any node. It must return the same
	// Reply each time, change nothing, and not block. If it panics, the reply has [Failed].
	Render(turn uiengine.TurnProps) Reply
}

// A Challenger is a Channel whose service checks the webhook with a GET.
type Challenger interface {
	// Challenge returns the plain text that answers the GET. Its errors are treated as Receive's are.
	Challenge(ctx context.Context, webhook Webhook) (string, error)
}

// A Downloader is a Channel that can fetch what users attach.
type Downloader interface {
	// Download opens an attachment that Receive returned. The gateway reads it up to
	// its own size limit, checks its type and closes it. All of that must be done before
	// ctx ends. After an error, the attachment counts as one that cannot be read.
	Download(ctx context.Context, attachment Attachment) (io.ReadCloser, error)
}

// A ReadMarker is a Channel that can show users that their message was read.
type ReadMarker interface {
	// MarkRead is called in the background once a message is stored. Nothing depends
	// on it: it is skipped under load, and its error is only logged, at debug level.
	MarkRead(ctx context.Context, receipt ReadReceipt) error
}

// A ReadReceipt says that a message has been stored.
type ReadReceipt struct {
	// Message is the message, as Receive returned it.
	Message Inbound

	// Typing says that the agent is going to answer.
	Typing bool
}
