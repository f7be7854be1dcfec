package channel

import (
	"net/http"
	"time"
)

// A Webhook is one request to a channel's webhook. It is valid only during the call that gets it.
type Webhook struct {
	// Request has the URL and the headers. Its body has already been read.
	Request *http.Request

	// Body is the whole body.
	Body []byte
}

// A WebhookError refuses a request to the webhook.
type WebhookError struct {
	// Forbidden says that the request is not the service's, and answers it with 403.
	// Otherwise the request is malformed, and the answer is 400.
	Forbidden bool

	// Reason is shown to whoever made the request, so it must not quote a secret.
	Reason string
}

func (e *WebhookError) Error() string { return e.Reason }

// A Batch is what one webhook holds. It may be empty.
//
// The gateway stores it before it answers 200. If that fails it answers 5xx, and
// the service may send the whole webhook again.
type Batch struct {
	// Messages are stored in the order of their times.
	Messages []Inbound

	// Reports are stored in the order given, ahead of the messages.
	Reports []Report

	// Response is the body of the 200, for a service that expects one.
	Response []byte

	// ResponseType is the Content-Type of Response.
	ResponseType string
}

// An Inbound is a message from a user. It needs an ID and a sender. The gateway logs
// and drops one that lacks either, stores the rest of the Batch, and answers 400.
type Inbound struct {
	// ID is the service's id for the message. A message is ignored
	// if its sender's session already has one with this ID.
	ID string

	// From is the sender. Replies go to this address.
	From Address

	// Name is the sender's display name. It becomes the session's input userName.
	Name string

	// Text is what the user wrote, or a caption, or the title of the option that they
	// tapped. It is never read as a command.
	Text string

	// Time is when the user sent the message. Zero, or a time in the future, means now.
	Time time.Time

	// Tapped is set if the user tapped an option that the channel's [Renderer] made.
	// The agent gets its Message. If that is empty, the gateway looks for its ID in the
	// session's recent replies, newest first, and failing that uses Text.
	Tapped *Option

	// QuotedID is the service's id for the message that this one replies to.
	QuotedID string

	// Attachments are whatever came with the message that is not text.
	Attachments []Attachment

	// Answered is set if the message is a keyword that the service has itself answered.
	Answered Keyword

	// NumberID is the ID of the [Number] that the message came to.
	// Empty means the channel whose webhook was called.
	NumberID string
}

// An Attachment is a file, or other content that is not text. The agent sees an image
// if the channel is a [Downloader]. For anything else, the user gets `texts.unsupported`.
type Attachment struct {
	// Kind is [KindImage], or the service's own word for something else, such as "audio".
	Kind string

	// ID is whatever the channel's Download needs to find the content.
	ID string
}

// A Keyword is what a message of one word asks of the channel itself. No model sees such a message.
type Keyword string

// The keywords.
const (
	Stop  Keyword = "stop"  // Send me nothing more.
	Start Keyword = "start" // Take back my Stop.
	Help  Keyword = "help"  // Tell me how this works.
)

// A Report says what has become of a message since Send returned. Reports may come in
// any order and more than once. One for a message that the gateway did not send is ignored.
type Report struct {
	// Delivery needs the MessageID that Send returned, and one of the statuses
	// [Sent], [Delivered], [Read] and [Failed].
	Delivery Delivery

	// To is the message's recipient. With it, a report that overtakes Send's return is not lost.
	To Address

	// NumberID is as in [Inbound].
	NumberID string
}
