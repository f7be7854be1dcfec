package session

// The statuses of a Delivery.
const (
	DeliveryRetrying   = "retrying"
	DeliveryUnknown    = "unknown" // it may have gone, and is never sent again
	DeliveryAccepted   = "accepted"
	DeliverySent       = "sent"
	DeliverySuppressed = "suppressed" // the recipient has opted out
	DeliveryFailed     = "failed"
	DeliveryDelivered  = "delivered"
	DeliveryRead       = "read"
)

// Delivery says how far one of the messages that carry an event has come. A
// message's last Delivery is its state.
type Delivery struct {
	// Of is the event's seq, and Part counts its messages from 1.
	Of     int64  `json:"of"`
	Part   int    `json:"part"`
	Parts  int    `json:"parts"`
	Status string `json:"status"`
	// MessageID and Code are the service's own.
	MessageID string `json:"messageId,omitempty"`
	Code      int    `json:"code,omitempty"`
	Reason    string `json:"reason,omitempty"`
	Segments  int    `json:"segments,omitempty"`
	// Template names the one that went in place of the event's messages.
	Template string `json:"template,omitempty"`
}

// Consent is a sender's opting out of a channel, or back in.
type Consent struct {
	OptedOut bool `json:"optedOut"`
	// Keyword is empty where the service reported the opt-out.
	Keyword string `json:"keyword,omitempty"`
}

// The kinds of ChannelNotice.
const (
	NoticeHelp        = "help"
	NoticeUnsupported = "unsupported"
	NoticeStopped     = "stopped"
	NoticeStarted     = "started"
	NoticeOptedOut    = "opted_out"
)

// ChannelNotice is a message that no model sees, with its automatic answer, if any.
type ChannelNotice struct {
	Kind     string `json:"kind"`
	Received string `json:"received,omitempty"`
	Text     string `json:"text,omitempty"`
}
