package channel

import "time"

// An Outbound is one message on its way to a user.
type Outbound struct {
	// To is the recipient.
	To Address

	// Message is what to send. Unless the channel is a [Renderer], only its Text
	// matters. That is plain text: escape it if the service reads markup.
	Message Message

	// Reply is the whole reply that Message is a part of.
	Reply Reply

	// Part is Message's position in Reply, counting from 1.
	Part int

	// LastHeard is when the recipient last wrote.
	LastHeard time.Time
}

// A Delivery says how far a message has come. The zero Delivery means that the service accepted it.
type Delivery struct {
	// Status defaults to [Accepted].
	Status Status

	// MessageID is the service's id for the message, by which reports and quotes find it.
	// If Send returns one, the recipient's next message waits for a [Report] that this
	// one is delivered or has failed, but for no longer than the channel's orderWait.
	MessageID string

	// Code is the service's own code for a refusal.
	Code int

	// Reason explains a refusal to the agent's editors, so it must not quote a secret.
	Reason string

	// Alert marks a failure that the operator must mend, such as a revoked token.
	// It becomes an error in the server's log.
	Alert bool

	// OptedOut says that the recipient has opted out at the service. The gateway
	// then sends them nothing until they opt in again.
	OptedOut bool

	// Template names a template that Send sent in place of the message and the rest of its reply.
	Template string
}

// A Status is a stage of a message's delivery.
type Status string

// The statuses.
const (
	// Accepted means that the service has taken the message.
	Accepted Status = "accepted"
	// Sent means that the service has passed the message on.
	Sent Status = "sent"
	// Delivered means that the message is on the recipient's device.
	Delivered Status = "delivered"
	// Read means that the recipient has seen the message.
	Read Status = "read"
	// Retrying means that the service certainly did not take the message, and may take
	// it later. The outbox tries seven more times, over 25 minutes.
	Retrying Status = "retrying"
	// Failed means that the message will not arrive. It is not sent again.
	Failed Status = "failed"
	// Unknown means that the message may have left. It is not sent again.
	Unknown Status = "unknown"
)

// A Reply is a turn as the messages that carry it.
type Reply struct {
	// Messages are sent one by one, in order.
	Messages []Message `json:"messages"`

	// Numbered has the options that the user can select by typing their number or
	// their title. The first is number 1, the second is number 2, and so on.
	Numbered []Option `json:"numbered,omitempty"`
}

// The kinds of Message.
const (
	KindText     = "text"     // Text alone.
	KindImage    = "image"    // Image, with Text as its caption.
	KindButtons  = "buttons"  // Text, with Options as buttons.
	KindList     = "list"     // Text, with Options in a list that ListButton opens.
	KindLink     = "link"     // Text, with Link as a button.
	KindCarousel = "carousel" // Text, with Cards.
)

// A Message is one send, or one card of a carousel.
type Message struct {
	// Kind says which of the other fields matter.
	Kind string `json:"kind"`

	// Text is the body or the caption.
	Text string `json:"text,omitempty"`

	// Image is a URL. With buttons or a link, the image goes above the text.
	Image string `json:"image,omitempty"`

	// Options are the buttons, or the rows of a list.
	Options []Option `json:"options,omitempty"`

	// ListButton is the label of the button that opens a list.
	ListButton string `json:"listButton,omitempty"`

	// Link is the button of a link message.
	Link *Link `json:"link,omitempty"`

	// Cards are the cards of a carousel.
	Cards []Message `json:"cards,omitempty"`

	// Encoding is the character set that the message is billed in, such as GSM-7.
	Encoding string `json:"encoding,omitempty"`

	// Segments is the number of units that the message is billed as. Its delivery records it.
	Segments int `json:"segments,omitempty"`
}

// An Option is an answer that the user can tap or select.
type Option struct {
	// ID is what the service sends back after a tap. Options with different messages
	// should have different IDs, even in different turns: a hash of Message will do.
	ID string `json:"id,omitempty"`

	// Number selects the option when the user types it. It is 0 if there is none.
	Number int `json:"number,omitempty"`

	// Title is the option's label.
	Title string `json:"title"`

	// Description is a second line under the title.
	Description string `json:"description,omitempty"`

	// Message is what the agent is told that the user said.
	Message string `json:"message"`
}

// A Link is a button that opens a page.
type Link struct {
	// Label is the button's text.
	Label string `json:"label"`

	// URL is the page's address.
	URL string `json:"url"`
}
