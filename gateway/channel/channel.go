// Package channel is the interface between a gateway and a messaging service.
// WhatsApp and SMS are built on it, and a program adds its own services through
// gateway.Extensions.
//
// A [Channel] has two methods: one reads the service's webhook, and one sends a
// message. The gateway does the rest, so a Channel cannot forget any of it:
//
//   - It serves the webhook at /channels/{id}, and bounds the body's size.
//   - It stores each message once, in a session for its sender that has the agent's markings.
//   - It answers STOP, START and HELP, and sends nothing to a user who has opted out.
//   - It sanitizes every reply, and by default renders it as plain text with numbered options.
//   - It keeps replies in an outbox, sends them in order, and retries only where that is safe.
//   - It recovers from a Channel's panics.
//
// A Channel can do more by implementing [Describer], [Renderer], [Challenger],
// [Downloader] or [ReadMarker].
//
// The structs here may gain fields, so write their literals with field names.
package channel

import "context"

// A Factory checks one entry of the config file's `channels`, and returns its Channel.
//
// It is called once to check the file and again to start the gateway, so it should be
// quick and open no connection. Return a [*ConfigError] for a wrong value, so that
// the message names its key and line.
type Factory func(Config) (Channel, error)

// A Config is what a Factory is told about one channel.
type Config struct {
	// ID is the entry's id.
	ID string

	// PublicURL is the config's publicUrl, without a final slash. It is empty if that is not set.
	PublicURL string

	// WebhookURL is where the service must post. It is empty if PublicURL is.
	WebhookURL string

	// Decode fills the struct that into points to from the entry, by the `json` tags of
	// its fields and with ${VAR} expanded. Fields without a key keep their values.
	// It refuses a value of the wrong type, and a key that neither the struct nor the
	// gateway has a use for. Return its error as it is. A Factory that does not call
	// Decode takes no keys of its own. A time.Duration is written as in "30s".
	//
	// The gateway's keys are id, type, agent, burstWindow, orderWait and texts.
	Decode func(into any) error
}

// A ConfigError is a Factory's objection to one key of its entry.
type ConfigError struct {
	// Key is a path inside the entry, such as "token" or "template.name".
	Key string

	// Reason follows the key in the message: "is required". It should not quote a secret.
	Reason string
}

func (e *ConfigError) Error() string { return e.Key + ": " + e.Reason }

// A Channel speaks one service's protocol. It must be safe for concurrent use. It
// should keep no state about users, since each call may come on another node.
type Channel interface {
	// Receive reads one POST to the channel's webhook. Anyone can make that request,
	// so Receive must check that the service did, by its signature or token.
	//
	// Return a [*WebhookError] to refuse the request. Any other error, or a panic, is
	// logged and answered with 500. After an error, nothing is stored.
	Receive(ctx context.Context, webhook Webhook) (Batch, error)

	// Send makes one attempt to send one message, and returns what came of it.
	// It never retries: the outbox does, and only after the status [Retrying].
	//
	// An error means that the message may have left. It is recorded as [Unknown], with
	// the error's text as its reason, and the message is never sent again. So is a
	// panic, and so is a Send that does not return soon after ctx ends, which is
	// after 15 seconds. To say that the message did not leave, return a Delivery
	// that is [Failed] or [Retrying], and no error.
	//
	// Calls for one recipient come one at a time, in order.
	Send(ctx context.Context, out Outbound) (Delivery, error)
}

// An Address identifies a user on a service, by either field or both. A user who
// comes with both keeps their session when they later come with only one.
type Address struct {
	// Phone is a number in E.164, such as +15550100. It becomes the session's input userPhone.
	Phone string

	// UserID is the service's id for the user, or for their private chat.
	UserID string
}
